"""Sources of pictures. Importing this package does not load OpenCV; only `capture` and its users do."""

from monitor.sources.frames.pictures import MAX_BYTES, MAX_PIXELS, decode_picture

__all__ = ["MAX_BYTES", "MAX_PIXELS", "decode_picture"]
