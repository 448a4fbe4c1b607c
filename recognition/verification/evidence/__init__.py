"""What the scene says for and against a fitted outline. `features.weigh` gathers it."""
