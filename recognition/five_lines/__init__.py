"""Startchik, Rauber and Pun: polygons recognised by the projective invariants of five connected lines."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
