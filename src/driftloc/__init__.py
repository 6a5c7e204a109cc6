"""Wi-Fi CSI indoor positioning that keeps working as the building drifts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftloc.captures.reader import read_capture
    from driftloc.errors import DriftlocError
    from driftloc.fitting import fit
    from driftloc.locator import Locator

__all__ = ["DriftlocError", "Locator", "fit", "read_capture"]

# Imported on first use, so that a stage depends only on the modules that it runs.
_HOMES = {"DriftlocError": "errors", "Locator": "locator", "fit": "fitting", "read_capture": "captures.reader"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'driftloc' has no attribute {name!r}")
    return getattr(import_module(f"driftloc.{_HOMES[name]}"), name)
