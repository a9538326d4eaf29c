"""A reader of pfw's index that follows the pages beside it, and shares no code with pfw."""

from .catalog import *  # noqa: F403
from .derived import *  # noqa: F403
from .extents import *  # noqa: F403
from .paths import *  # noqa: F403
from .wire import *  # noqa: F403
