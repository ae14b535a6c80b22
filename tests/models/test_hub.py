"""Loading from the hub."""

import subprocess
import sys

import pytest

from monitor.core.errors import InputError
from monitor.models.hub import PINS, fetch

pytest.importorskip("transformers", reason="needs the local extra")
NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Hub:
    def __init__(self, *revisions):
        self.revisions = revisions

    def from_pretrained(self, name, revision, local_files_only=False):
        if local_files_only or revision not in self.revisions:
            raise OSError("not there")
        return revision


def test_the_pinned_revision_is_taken_and_another_only_with_a_warning(caplog):
    assert (fetch(Hub(None, PINS[NAME].revision), NAME), caplog.text) == (PINS[NAME].revision, "")
    assert fetch(Hub(None), NAME) is None
    assert "tested revision" in caplog.text
    with pytest.raises(InputError, match=f"can't load the model {NAME}: not there"):
        fetch(Hub(), NAME)


@pytest.mark.embedded
def test_a_start_from_the_disk_prints_nothing_and_opens_no_connection():
    from transformers import AutoModel

    fetch(AutoModel, NAME)
    code = f"""
import sys
sys.addaudithook(lambda event, what: event in ("socket.connect", "socket.getaddrinfo") and print(what))
from transformers import AutoModel
from monitor.models.hub import fetch
fetch(AutoModel, {NAME!r})
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout + done.stderr == ""
