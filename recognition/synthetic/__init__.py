"""Generated parts and scenes with exactly known poses, for the demo, tests, benchmarks and fitting."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
