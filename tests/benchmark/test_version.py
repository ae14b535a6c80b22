"""The fingerprint that keeps a cache from serving stale assessments."""

import pytest

from benchmark.version import code_version

FILES = {
    "__init__.py": "",
    "main.py": "def assess():\n    from judge.far import scores\n",
    "far/__init__.py": "",
    "far/scores.py": "WEIGHTS, MORE = 'weights.bin', 'tables'\n",
    "far/weights.bin": "1",
    "far/tables/one.csv": "1",
    "unused.py": "",
}


@pytest.mark.parametrize(
    ("file", "added", "changes"),
    [
        ("far/scores.py", "LIMIT = 2", True),
        ("far/weights.bin", "2", True),
        ("far/tables/one.csv", "2", True),
        ("far/scores.py", "# A comment.", False),
        ("unused.py", "LIMIT = 2", False),
    ],
)
def test_it_follows_what_an_assessor_uses_wherever_that_lies(tmp_path, monkeypatch, file, added, changes):
    for name, text in FILES.items():
        (path := tmp_path / "judge" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = code_version.__wrapped__("judge.main")
    (tmp_path / "judge" / file).write_text(FILES[file] + added)
    assert (code_version.__wrapped__("judge.main") != before) == changes
