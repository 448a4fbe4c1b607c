"""Parts in photos. Start at `outlining`."""
