"""Bebis, Papadourakis and Orphanoudakis, "Curvature scale-space-driven object recognition with an indexing scheme
based on artificial neural networks", Pattern Recognition 32 (1999). Section numbers in this package are theirs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
