"""A TOML file, however it was saved."""

import pytest

from monitor.core.errors import InputError
from monitor.tomlfile import read_toml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("word", ["Küche", "café", "40 °C"])
def test_any_usual_encoding_reads_the_same(tmp_path, encoding, word):
    (tmp_path / "a.toml").write_text(f'[stream]\nname = "{word}"\n', encoding)
    assert read_toml(tmp_path / "a.toml") == {"stream": {"name": word}}


@pytest.mark.parametrize("shape", ["{}z = 1", "[{}z]", "x = {{ {}z = 1 }}"])
@pytest.mark.parametrize("part", ["a.", '"a\\"" . '])
def test_a_key_of_endless_parts_is_refused(tmp_path, shape, part):
    (tmp_path / "a.toml").write_text(shape.format(part * 100_000))
    with pytest.raises(InputError, match="parts"):
        read_toml(tmp_path / "a.toml")
