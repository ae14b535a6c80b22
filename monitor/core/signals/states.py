"""What a signal's state means, in the words that hubs and devices use."""

import re
from functools import lru_cache
from typing import NamedTuple

CALLS = ("sos", "panic", "emergency")
# These tell of something that happened, so the same word again is another time.
_ACTS = "opened pressed press pushed single double triple hold long taken dispensed sos panic emergency"
_ON = """on true 1 yes open detected wet active triggered alarm alarming alert sounding running flowing
    heating occupied present motion smoke fire gas leak leaking flood fall fallen fell unsafe
    danger warning run"""
_OFF = """off false 0 no closed clear cleared dry inactive idle standby stopped released release unoccupied
    vacant absent normal ok safe none online not_detected no_motion no_fall no_leak no_smoke
    ready paused pause finished done"""
_MEANINGS = dict.fromkeys(f"{_ON} {_ACTS}".split(), True) | dict.fromkeys(_OFF.split(), False)
_MOMENTARY = frozenset(_ACTS.split())
_UNKNOWN = frozenset(("unavailable", "unknown", "offline", "null", "undef", "fault", "error"))
# A device's own code, such as "maybe_fall" or "water_leakage_no", or "Smoke detected".
_OF_AN_ALARM = re.compile(r"(?:\w+_)?(?:smoke|fire|gas|leak(?:age)?|flood|fall|idle)(?:_\w+| detected)?")
_DENIED = re.compile(r"\b(?:no|not|none|normal|clear|cleared|off|idle|ok)\b")
_AFFIRMED = re.compile(r"(?:smoke|fire|gas|leak|leakage|flood|fall|alarm|warning|detected|yes|active)$")
_NUMBER = re.compile(r"([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s?([^\d\s:.,+-]\S{0,7})?")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d\S*")
_PROSE = re.compile(r"\S+ \S+ \S|fire|smok|gas|leak|flood|f[ae]ll|help|burn|alarm")  # Unlike "not charging".

# Home Assistant's kinds of entity: those that may be an alarm or an appliance, and the rest.
_SENSING_DOMAINS = "binary_sensor sensor event switch valve button input_boolean input_button group alert"
_INERT_DOMAINS = """alarm_control_panel automation calendar camera climate counter cover device_tracker fan
    humidifier input_datetime input_number input_select input_text lawn_mower light lock media_player number
    person remote scene script select siren sun timer todo update vacuum water_heater weather zone ai_task
    air_quality assist_satellite conversation date datetime geo_location image image_processing notify
    persistent_notification plant proximity schedule stt tag text time tts wake_word"""
INERT = frozenset(_INERT_DOMAINS.split())
DOMAINS = INERT.union(_SENSING_DOMAINS.split())


class Meaning(NamedTuple):
    word: str
    on: bool | None  # None if it is neither on nor off.
    number: float | None
    whole: bool  # A whole number with no unit, which may be a device's code.
    momentary: bool
    stamp: bool  # A Home Assistant button's state is the time of its last press.
    unknown: bool
    prose: bool  # Words that a model should read.

    @property
    def measured(self) -> bool:
        return self.number is not None and self.on is None


@lru_cache(maxsize=4096)
def meaning(state: str) -> Meaning:
    word = state.strip().casefold()
    found = _NUMBER.fullmatch(word)
    number = float(found[1].replace(",", ".")) if found else None
    whole = bool(found and not found[2] and number is not None and number.is_integer())
    on = _on_or_off(f"{number:g}" if whole else word)
    return Meaning(
        word=word,
        on=on,
        number=number,
        whole=whole,
        momentary=word in _MOMENTARY,
        stamp=not found and bool(_STAMP.fullmatch(word)),
        unknown=word in _UNKNOWN,
        prose=not found and on is None and " " in word and bool(_PROSE.search(word)),
    )


def of_a_hub(entity: str) -> bool:
    domain, dot, _ = entity.partition(".")
    return bool(dot) and domain in DOMAINS


def _on_or_off(word: str) -> bool | None:
    known = _MEANINGS.get(word.replace(" ", "_"))
    if known is not None or not _OF_AN_ALARM.fullmatch(word):
        return known
    return False if _DENIED.search(word.replace("_", " ")) else True if _AFFIRMED.search(word) else None
