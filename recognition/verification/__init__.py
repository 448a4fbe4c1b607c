"""The verifier that all methods share: screen a pose, refine it, weigh its evidence, settle its rivals."""
