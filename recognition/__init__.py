"""Find flat parts in photos."""
