"""What the scripted model says, both when the files were written and when they are opened."""

import re

from tests.support.model_server import Answer, hazard

TOWEL = hazard("Leaving a towel beside the flame", reason="The cloth can catch fire.")
GAS = hazard("Gas leak", severity="critical")
FALL = hazard("A person has fallen")


def newest(request):
    """The last of the words that the model reacts to, in the log events of a request."""
    return (re.findall(r"Ana (?:drops a )?(\w+)", request.text) or [None])[-1]


def answer(request):
    if request.pictures:
        return FALL
    return {"towel": TOWEL, "smells": GAS, "mumbles": Answer(status=400)}.get(newest(request), [])
