"""The verifier that all methods share: a cascade, ICP, evidence, a score, and one selection for the scene."""
