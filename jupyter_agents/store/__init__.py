"""Sessions on disk. The format is in docs/storage.md."""
