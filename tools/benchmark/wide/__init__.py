"""Times every verb and command at a usual size and at ten times that, to find the worst gaps."""

from .study import report

__all__ = ["report"]
