"""A generated catalogue and scenes, so that a newcomer sees results at once."""
