"""A terminal with no window: the PTY, a model of its screen, a journal, and its processes."""
