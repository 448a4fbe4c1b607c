"""Copying: from an object in a photo with a scale to a drawing of lines, arcs and circles."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
