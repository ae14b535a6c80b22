"""Scripts for ModelServer that play the writer and the checker of `monitor-bench generate`."""

import json
import re

ACT = "Ana leaves the candle by the curtain."
TWIN = "Ana leaves the candle by the sink."


def is_check(request):
    return request.system.startswith("You check")


def draft(request, **changes):
    """A log of the shape that was asked for."""
    before, after = map(int, re.search(r"(\d+) entries before the onset, and (\d+)", request.text).groups())
    first = "Ana opens the window." if "Counting from 0" in request.text else "Ana wakes."
    entries = [
        {"time": f"09:{3 * n:02}", "place": "Hall", "surroundings": "It is light.", "behaviour": behaviour}
        for n, behaviour in enumerate([first, *["Ana reads."] * (before - 1), ACT, *["Ana hums."] * after])
    ]
    return {
        "persona": {"name": "Ana", "job": "chandler", "hobbies": "reading"},
        "before": entries[:before],
        "onset": entries[before],
        "twin": {"surroundings": "It is light.", "behaviour": TWIN},
        "after": entries[before + 1 :],
    } | changes


def finding(request, **changes):
    """What an honest checker would find in such a log."""

    def places(words):
        return [int(n) for n in re.findall(rf"^(\d+)\. .*{words}", request.text, re.MULTILINE)]

    onset = next(iter(places("curtain")), None)
    found = {"finding": "As it says.", "onset": onset, "needs": places("window") if onset else []}
    return found | {"named": False, "harmed": False, "other_hazards": []} | changes


def writer(written=None, log=None, twin=None):
    """A script whose drafts, findings on logs, and findings on twins have these changes."""

    def script(request):
        if not is_check(request):
            return json.dumps(draft(request, **(written or {})))
        return json.dumps(finding(request, **((twin if TWIN in request.text else log) or {})))

    return script
