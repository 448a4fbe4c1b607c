"""What the user knows about a scene and its parts. Lengths are in millimetres."""

THICKNESSES, TOLERANCES = (0.0, 200.0), (0.001, 100.0)
