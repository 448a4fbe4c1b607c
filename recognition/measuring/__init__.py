"""From names to millimetres: the scale of a scene, the size of each part, and how it differs from its drawing."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
