"""Files and rows: how they are written, marked as deleted and copied."""
