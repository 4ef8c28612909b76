"""The `game` draws `moves`. Its `stage` plays them, and its `witness` writes the trace."""
