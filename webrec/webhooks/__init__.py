"""Signed messages to other systems about what has finished."""
