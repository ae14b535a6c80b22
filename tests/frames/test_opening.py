import subprocess
import sys

import pytest

from monitor.core.errors import InputError
from monitor.sources.opening import open_sources
from tests.support.clips import counting_clip, encode, solid


def test_each_spec_gets_its_kind_of_source_and_a_unique_name(tmp_path):
    counting_clip(tmp_path / "hall.mp4", 2)
    counting_clip(tmp_path / "a.mkv", 2).rename(tmp_path / "download")
    (tmp_path / "hall.PNG").write_bytes(encode(solid(0), "PNG"))
    (tmp_path / "hall-2.log").write_text("The door opens.\n")
    files = [str(tmp_path / name) for name in ("hall.mp4", "hall.PNG", "hall-2.log", "download", "")]
    sources = open_sources([*files, "0", "rtsp://a:b@127.0.0.1:1/live", "rtsp://127.0.0.1:2/live"])
    assert [(type(source).__name__, source.name) for source in sources] == [
        ("VideoFile", "hall"),
        ("Stills", "hall-3"),
        ("LogFile", "hall-2"),
        ("VideoFile", "download"),
        ("Stills", tmp_path.name),
        ("Camera", "camera-0"),
        ("Camera", "127.0.0.1/live"),
        ("Camera", "127.0.0.1/live-2"),
    ]


@pytest.mark.parametrize(
    ("specs", "cause"),
    [
        (["absent.mp4"], "absent.mp4: No such file"),
        ([""], "empty"),
        (["-", "-"], "only once"),
        (["ftp://admin:secret@cam.test/"], "must start with"),
        (["rtsp://admin:secret"], "no valid host"),
        (["rtsp://admin:secret@/live"], "no valid host"),
        (["rtsp:/admin:secret@cam.test/live"], "No such file"),
        (["cam.test/snap?pwd=secret"], "No such file"),
    ],
)
def test_a_bad_spec_is_refused_without_its_password(specs, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        open_sources(specs)
    assert "secret" not in str(refusal.value)


def test_a_files_epoch_follows_its_content(tmp_path):
    for name, level in (("a.png", 0), ("b.png", 0), ("c.png", 1)):
        (tmp_path / name).write_bytes(encode(solid(level), "PNG"))
    a, b, c = open_sources([str(path) for path in sorted(tmp_path.iterdir())])
    assert a.epoch == b.epoch != c.epoch


def test_reading_a_log_does_not_load_opencv(tmp_path):
    (tmp_path / "a.log").write_text("The door opens.\n")
    script = """
import sys, threading, monitor.perception.settings
from monitor.sources.opening import open_sources
assert list(open_sources(["a.log"])[0].read(threading.Event()))
assert "cv2" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
