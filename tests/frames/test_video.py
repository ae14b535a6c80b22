import os
from threading import Event

import pytest

from monitor.core.errors import InputError
from monitor.core.readings import BadInput, Reading
from monitor.sources.frames.video import VideoFile
from tests.support.clips import counting_clip, ffmpeg, noisy, number_of, solid, with_box, write_clip


def read(path, fps=2.0):
    return list(VideoFile(path, fps).read(Event()))


def samples(path, fps=2.0):
    return [(round(reading.time, 2), number_of(reading.image)) for reading in read(path, fps)]


def busy_clip(path, *options):
    return write_clip(path, (noisy(solid(128), seed, noise=40) for seed in range(50)), "-g", 10, *options)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "12:30 厨房 100%d.mov"])
def test_a_video_is_sampled_by_time_up_to_its_last_frame(tmp_path, name):
    clip = counting_clip(tmp_path / name, 20)
    assert samples(clip) == [(0, 0), (0.5, 5), (1, 10), (1.5, 15), (1.9, 19)]


def test_a_name_that_is_not_utf8_is_read(tmp_path):
    clip = counting_clip(tmp_path / "a.mp4", 6).rename(tmp_path / os.fsdecode(b"k\xfcche.mp4"))
    assert samples(clip) == [(0, 0), (0.5, 5)]


def test_the_rate_does_not_drift_when_it_does_not_divide_the_videos(tmp_path):
    assert len(read(counting_clip(tmp_path / "a.mp4", 41), fps=3)) == 13


def test_a_video_without_times_is_still_sampled(tmp_path):
    times = [reading.time for reading in read(counting_clip(tmp_path / "a.h264", 50))]
    assert len(times) >= 4
    assert times == sorted(set(times))


def test_a_variable_frame_rate_gives_true_times(tmp_path):
    keep = ("-vf", "select='lt(n,10)+eq(n,19)+eq(n,40)'", "-fps_mode", "vfr")
    assert samples(counting_clip(tmp_path / "a.mp4", 41, *keep)) == [(0, 0), (0.5, 5), (1.9, 19), (4, 40)]


def test_a_rotation_flag_gives_upright_pictures(tmp_path):
    flat = write_clip(tmp_path / "flat.mp4", [with_box(solid(255), 0, 0, 32, 48, 0)] * 3)
    data = bytearray(flat.read_bytes())
    matrix = data.index(b"tkhd") + 44  # Written by hand, since ffmpeg's option for it differs by version.
    data[matrix : matrix + 20] = b"".join((n << 16).to_bytes(4, signed=True) for n in (0, 1, 0, -1, 0))
    (tmp_path / "phone.mp4").write_bytes(data)
    image = read(tmp_path / "phone.mp4")[0].image
    assert image.shape == (64, 48, 3)
    assert image[:24].max() < 20 < 235 < image[40:].min()


@pytest.mark.parametrize("padded", [False, True], ids=["cut", "never written"])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_is_reported_after_what_it_holds(tmp_path, name, padded):
    clip = busy_clip(tmp_path / name, *(["-movflags", "+faststart"] if name == "a.mp4" else []))
    data = clip.read_bytes()
    clip.write_bytes(data[: len(data) * 3 // 4].ljust(len(data) * padded, b"\0"))
    *readings, last = read(clip)
    assert len(readings) >= 6
    assert isinstance(last, BadInput)
    assert "cut short" in last.cause


@pytest.mark.parametrize("name", ["a.ts", "a.gif"])
def test_a_truncated_video_that_states_no_length_is_reported(tmp_path, name):
    clip = busy_clip(tmp_path / name, *(["-c:v", "gif", "-pix_fmt", "rgb8"] if name == "a.gif" else []))
    assert not any(isinstance(item, BadInput) for item in read(clip))
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 376 * 188 + 99])
    assert "cut short" in read(clip)[-1].cause


def test_damage_in_the_middle_is_reported_and_the_rest_is_read(tmp_path):
    clip = busy_clip(tmp_path / "a.mp4")
    data = bytearray(clip.read_bytes())
    tenth = len(data) // 10
    data[4 * tenth : 5 * tenth] = bytes(tenth)
    clip.write_bytes(data)
    items = read(clip)
    assert any(isinstance(item, BadInput) and "damaged" in item.cause for item in items)
    assert items[-1].time == pytest.approx(4.9, abs=0.15)


def test_whole_videos_that_list_too_many_frames_are_read_to_their_end(tmp_path):
    clip = counting_clip(tmp_path / "a.mp4", 50)
    ffmpeg("-ss", 3, "-i", clip, "-c", "copy", tmp_path / "trimmed.mp4")
    ffmpeg(
        "-i", clip, "-f", "lavfi", "-i", "sine=d=9", "-c:v", "copy", "-c:a", "flac", tmp_path / "sound.mkv"
    )
    for name in ("trimmed.mp4", "sound.mkv"):
        items = read(tmp_path / name)
        assert all(isinstance(item, Reading) for item in items)
        assert number_of(items[-1].image) == 49


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_a_file_that_is_no_video_is_refused_without_noise(tmp_path, capfd, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.mp4: not a video"):
        read(tmp_path / "a.mp4")
    assert capfd.readouterr() == ("", "")
