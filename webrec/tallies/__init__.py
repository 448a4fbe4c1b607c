"""Pieces counted in a video or before a camera, each once."""
