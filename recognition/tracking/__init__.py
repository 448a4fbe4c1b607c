"""Follow parts through a video, and count each piece once. Start reading at `Tracker.feed`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
