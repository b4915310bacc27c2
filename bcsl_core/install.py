"""Where the dashboard and the samples lie: inside a wheel's package, or beside a checkout's."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "dashboard"
DASHBOARD = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent
