"""Is an order complete? Reading what is wanted, and counting it in photos."""
