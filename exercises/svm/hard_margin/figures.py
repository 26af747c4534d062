"""The pictures in this exercise's reports."""

from ..judging.pictures import boundary, pair_step

__all__ = ["boundary", "pair_step"]
