"""From names to millimetres: the scale of a scene, the size of each part, and how it differs from its drawing."""
