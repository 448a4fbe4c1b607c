"""STEP files: the outline, holes and thickness of each flat solid."""
