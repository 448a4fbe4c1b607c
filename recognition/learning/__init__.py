"""Fits the cascade and the score to generated scenes. `make fit` runs it, and nothing imports it."""
