"""Has mypy check that the author's `extract` can be called as trommel calls it."""

from collections.abc import Callable

import guest
from trommel_sdk import Input, Output

extract: Callable[[Input, Output], object] = guest.extract
