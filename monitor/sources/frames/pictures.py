"""Turns the bytes of one picture into an upright colour image, within stated limits."""

import io
import warnings
from collections.abc import Iterator

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence, UnidentifiedImageError

from monitor.core.errors import InputError
from monitor.core.readings import Image

MAX_PIXELS = 64_000_000  # Room for a 50-megapixel phone, and for 8K video.
MAX_BYTES = 64_000_000

# Named, since Pillow hands some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM", "AVIF")
_PIXEL_LIMIT = f"the limit of {MAX_PIXELS // 10**6} million pixels"

# Our own limit is lower, so this warning could only precede a refusal that says the same.
warnings.filterwarnings("ignore", category=Pillow.DecompressionBombWarning)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"a picture of {width} by {height} is over {_PIXEL_LIMIT}")


def decode_picture(data: bytes) -> Image:
    """Decode a picture, read-only. Raises InputError if it is damaged, or too large by its header."""
    return next(decode_frames(data))[0]


def decode_frames(data: bytes) -> Iterator[tuple[Image, float]]:
    """Each frame of an animation or page of a TIFF, and the seconds that it shows: 1 if it doesn't say."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the picture is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        with Pillow.open(io.BytesIO(data), formats=_FORMATS) as picture:
            # What follows the first picture in a phone's JPEG is a preview or a depth map.
            for frame in [picture] if picture.format == "MPO" else ImageSequence.Iterator(picture):
                check_size(*frame.size)
                ImageOps.exif_transpose(frame, in_place=True)
                rgb = _flatten(frame)
                image = np.frombuffer(rgb.tobytes("raw", "BGR"), np.uint8).reshape(rgb.height, rgb.width, 3)
                yield image, (frame.info.get("duration") or 1000) / 1000
    except InputError:
        raise
    except Pillow.DecompressionBombError:
        raise InputError(f"the picture is over {_PIXEL_LIMIT}") from None
    except UnidentifiedImageError:
        raise InputError(f"not a picture in a known format ({', '.join(_FORMATS)})") from None
    except Exception as error:  # Pillow's decoders raise many unrelated types on damaged data.
        raise InputError(f"the picture is damaged: {error}") from None


def _flatten(picture: Pillow.Image) -> Pillow.Image:
    """Give three channels of 8 bits, as a viewer would show them."""
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip deep values to white. Sensors use 10 to 16 bits, so the peak sets the scale.
        deep = np.nan_to_num(np.asarray(picture, np.float32)).clip(min=0)
        brightest = float(deep.max())
        white = 1 if brightest <= 1 else 2 ** max(8, int(brightest).bit_length()) - 1
        picture = Pillow.fromarray(np.rint(deep * (255 / white)).astype(np.uint8))
    elif picture.has_transparency_data:
        picture = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")  # Copies cost more than decoding.
