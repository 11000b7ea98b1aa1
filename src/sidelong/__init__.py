"""Detect answer copying on multiple-choice exams.

The public names are listed in __init__.pyi, where type checkers and editors read them too. Each
loads on first use, so that importing the package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
