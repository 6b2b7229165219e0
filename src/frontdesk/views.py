"""How an assistant's records appear in the console, as `from frontdesk.views import View` gives it."""

from frontdesk.core.views import *  # noqa: F403
from frontdesk.core.views import __all__ as __all__
