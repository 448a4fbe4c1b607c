"""Deleting that can be undone. It finds what belongs to a row in the model registry."""
