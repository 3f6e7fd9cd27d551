"""Where hosts run. A provider only starts a host and opens a stream to it."""
