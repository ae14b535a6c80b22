import pytest

from monitor.config.settings import Config, load_config, parse_overrides
from monitor.core.errors import InputError
from monitor.core.policies.triggers import CountTrigger, EveryTrigger

TEXT = '[assessor]\r\nsituation = "Zoë is two"\r\n[trigger]\r\nkind = "every_n"\r\nn = 3\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_reads_alike_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "c.toml").write_bytes(TEXT.encode(encoding))
    config = load_config(tmp_path / "c.toml")
    assert (config.assessor.situation, config.trigger) == ("Zoë is two", CountTrigger(n=3))


def test_setting_another_kind_drops_the_old_kinds_settings(tmp_path):
    (tmp_path / "c.toml").write_text(TEXT, encoding="utf-8")
    overrides = parse_overrides(["trigger.heartbeat=5", "trigger.kind=every"])
    assert load_config(tmp_path / "c.toml", overrides).trigger == EveryTrigger(heartbeat=5)


def test_a_users_own_policy_is_named_by_its_class(tmp_path, monkeypatch):
    (tmp_path / "own_policy.py").write_text(
        "class Late:\n"
        "    def __init__(self, by): self.by = by\n"
        "    def due_at(self, unseen, last_query): return last_query + self.by\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    config = load_config(None, {"trigger": {"kind": "any", "of": [{"kind": "own_policy:Late", "by": 7}]}})
    again = Config.model_validate(config.model_dump(mode="json"))
    assert again.trigger.of[0].due_at([], 1) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version"),
        ("[trigger]\nkind = 'interval'\nseconds = nan", "seconds"),
        ("[trigger]\nkind = 'json:JSONDecoder'", "lacks the methods"),
        ("[context]\nkind = 'nowhere:Policy'", "can't load"),
        ("[model\n", "line 1"),
        ("a = " + "[" * 5000, "nested"),
        ("#" * 6_000_000, "larger"),
    ],
    ids=range(7),
)
def test_a_bad_config_names_its_cause(tmp_path, text, cause):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_config(tmp_path / "c.toml")
