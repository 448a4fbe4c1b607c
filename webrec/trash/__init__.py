"""Deleting that can be undone. It works from the model registry, so other apps need know nothing of it."""
