"""Outlines, transforms and overlaps. Nothing here knows of pixels or of an index."""
