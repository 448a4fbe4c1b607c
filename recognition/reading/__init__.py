"""Image and drawing files to pixels and outlines."""
