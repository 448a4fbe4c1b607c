"""Photos, and what was recognised in them."""
