from ..judging.pictures import boundary

__all__ = ["boundary"]
