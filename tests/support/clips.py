"""Generated pictures and clips."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image


def program(name):
    """The path of a program. Skips the test where it is absent."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments, stdin=None):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], input=stdin, check=True)


def solid(colour, size=(64, 48)):
    """A picture of one grey level or BGR colour; `size` is width and height."""
    return np.full((size[1], size[0], 3), colour, np.uint8)


def room(size=(640, 360)):
    """A fixed scene with some texture."""
    blocks = np.random.default_rng(1).integers(90, 190, (9, 16, 3), dtype=np.uint8)
    return np.array(Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST))


def with_box(scene, left, top, width, height, colour=(20, 20, 20)):
    picture = scene.copy()
    picture[top : top + height, left : left + width] = colour
    return picture


def noisy(scene, seed, *, noise=8.0, flicker=0.05):
    """The scene as a cheap sensor with restless exposure gives it."""
    random = np.random.default_rng(seed)
    exposed = scene * np.float32(random.uniform(1 - flicker, 1 + flicker))
    return (exposed + noise * random.standard_normal(scene.shape, np.float32)).clip(0, 255).astype(np.uint8)


def encode(picture, format="JPEG", **options):
    """The bytes of a file that holds a BGR array or a Pillow image."""
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture[..., ::-1])
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def write_clip(path, frames, *options, fps=10):
    """Encode BGR frames as H.264, in the container that the suffix names. `options` go to ffmpeg."""
    frames = list(frames)
    height, width = frames[0].shape[:2]
    ffmpeg(
        *("-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{width}x{height}", "-r", fps, "-i", "-"),
        *("-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", *options, f"file:{path}"),
        stdin=b"".join(frame.tobytes() for frame in frames),
    )
    return path


def counting_clip(path, count, *options):
    """Up to 50 frames at 10 a second, each of which tells its number to `number_of`."""
    return write_clip(path, (solid(5 * number) for number in range(count)), "-crf", 5, *options)


def number_of(image):
    return round((float(image.mean()) + 1.5) / 5)  # The trip through YUV darkens a little.
