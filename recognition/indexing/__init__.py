"""What an index stores: its files, its deltas, and the catalogue's shapes and lookalikes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
