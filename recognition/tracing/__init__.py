"""Pixels to sub-pixel edges, curves and outlines."""
