import struct
import zlib
from threading import Event

import numpy as np
import pytest
from PIL import Image

from monitor.core.errors import InputError
from monitor.core.readings import BadInput
from monitor.sources.frames import decode_picture
from monitor.sources.frames.stills import Stills
from monitor.sources.opening import open_sources
from tests.support.clips import encode, room, solid, with_box


@pytest.mark.parametrize(
    ("picture", "bgr"),
    [
        pytest.param(Image.new("RGB", (4, 2), (200, 100, 0)), [0, 100, 200], id="colour"),
        pytest.param(Image.new("L", (4, 2), 70), [70] * 3, id="grey"),
        pytest.param(Image.new("RGBA", (4, 2), (9, 9, 9, 0)), [255] * 3, id="transparent"),
        pytest.param(Image.new("RGB", (4, 2), "red").convert("P"), [0, 0, 255], id="palette"),
        pytest.param(Image.fromarray(np.full((2, 4), 40000, np.uint16)), [156] * 3, id="16 bits"),
    ],
)
def test_every_kind_of_picture_becomes_bgr(picture, bgr):
    assert decode_picture(encode(picture, "PNG")).tolist() == [[bgr] * 4] * 2


def test_a_phone_picture_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise, which takes the left side to the top.
    image = decode_picture(encode(with_box(solid(255), 0, 0, 32, 48, 0), exif=exif))
    assert image.shape == (64, 48, 3)
    assert image[:24].max() < 20 < 235 < image[40:].min()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8001, 10_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side):
    small = encode(solid(0), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(InputError, match="limit of 64 million pixels"):
        decode_picture(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "not a picture"), (b"<html>", "not a picture"), (encode(room())[:3000], "damaged")],
    ids=["empty", "text", "cut short"],
)
def test_bad_bytes_are_refused_with_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        decode_picture(data)


def test_a_folder_is_read_in_natural_order_past_a_bad_picture(tmp_path):
    for number in (10, 1, 3):
        (tmp_path / f"厨房 {number}.PNG").write_bytes(encode(solid(number), "PNG"))
    for name in ("厨房 2.jpg", "notes.txt", "._厨房 1.PNG"):
        (tmp_path / name).write_text("no picture")
    first, bad, *rest = Stills(tmp_path).read(Event())
    assert [(r.time, r.image.max()) for r in (first, *rest)] == [(0, 1), (2, 3), (3, 10)]
    assert isinstance(bad, BadInput)
    assert bad.place == "厨房 2.jpg"


@pytest.mark.parametrize("source", ["a.jpg", "."])
def test_nothing_readable_is_an_error(tmp_path, source):
    (tmp_path / "a.jpg").write_text("no picture")
    with pytest.raises(InputError):
        list(Stills(tmp_path / source).read(Event()))


def shades(path):
    (source,) = open_sources([str(path)])
    return [(round(item.time, 2), round(item.image.mean() / 20)) for item in source.read(Event())]


def save_frames(path, count, **options):
    first, *others = (Image.new("RGB", (32, 32), (20 * n,) * 3) for n in range(count))
    first.save(path, save_all=True, append_images=others, **options)


@pytest.mark.parametrize("name", ["a.webp", "a.png"])
def test_an_animation_is_sampled_like_a_video_and_shows_its_end(tmp_path, name):
    save_frames(tmp_path / name, 8, duration=100)
    assert shades(tmp_path / name) == [(0, 0), (0.5, 5), (0.7, 7)]


def test_a_folder_gives_every_page_and_plays_its_videos(tmp_path):
    save_frames(tmp_path / "1.tiff", 3)
    save_frames(tmp_path / "2.gif", 2, duration=500)
    save_frames(tmp_path / "3.png", 1)
    assert shades(tmp_path) == [(0, 0), (1, 1), (2, 2), (3, 0), (3.5, 1), (4.5, 0)]


@pytest.mark.parametrize("name", ["a.svg", "a"])
def test_a_drawing_is_refused_and_not_read_as_a_log(tmp_path, name):
    (tmp_path / name).write_text('<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(InputError, match="known format"):
        shades(tmp_path / name)
