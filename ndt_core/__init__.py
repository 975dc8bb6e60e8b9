"""Are plain if-then rules enough for your data?"""

import lazy_loader

# The public names are in `__init__.pyi`. Each is loaded on first use, so that a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
