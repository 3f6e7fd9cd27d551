"""All that needs git: a session's own worktree, and what has changed since the session began."""
