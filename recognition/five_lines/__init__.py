"""Startchik, Rauber and Pun: polygons recognised by the projective invariants of five connected lines."""
