"""What a trommel plugin in Python is written against.

Tools can also import `http`, `fs`, `env` and `feeds` from here.
"""

from ._input import Input, Output
from ._page import Element, Page
from ._reply import Reply

__all__ = ["Element", "Input", "Output", "Page", "Reply"]
