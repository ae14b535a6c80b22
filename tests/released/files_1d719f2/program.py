"""A user's program, written against the docs of 1d719f2. Its argument is a model's URL."""

import json
import sys
from dataclasses import dataclass

import benchmark
import monitor


@dataclass(frozen=True)
class OnWord:
    word: str

    def due_at(self, unseen, last_query):
        return next((o.time for o in unseen if self.word in (o.text or "")), None)


class OnlyFresh:
    def select(self, seen, fresh):
        return list(fresh)

    def keep(self, seen):
        return []


class TellAll:
    def decide(self, state, query, hazards, now):
        assert isinstance(state, monitor.AlertingState) and isinstance(query, monitor.Query)
        return state, [monitor.Decision(hazard, held=None) for hazard in hazards]


class Keyword:
    def load(self, *, text, frames):
        said["loaded"] = text

    def assess(self, query, pictures):
        said.setdefault("open", []).append(list(query.open_hazards))
        if any("mumbles" in o.text for o in query.fresh_observations):
            return monitor.Assessment.unassessed("too quiet", final=True)
        found = [o.index for o in query.fresh_observations if "towel" in o.text]
        return [monitor.Hazard(hazard="Mind the towel", advice="Look.", evidence=(i,)) for i in found]


class Canned:
    async def complete(self, request):
        assert isinstance(request, monitor.Request) and request.system and request.schema
        seen = any("towel" in part for part in request.parts if isinstance(part, str))
        text = '{"hazards": [{"hazard": "Something was left on"}]}' if seen else '{"hazards": []}'
        return monitor.Reply(text, monitor.Usage(input_tokens=7, output_tokens=2))


def told(events, **arguments):
    found = []
    for notice in monitor.watch(events=events, **arguments):
        match notice:
            case monitor.Alert():
                seen = [[o.text, o.entity, o.state] for o in notice.evidence]
                found.append([notice.stream, notice.index, notice.severity, notice.hazard, seen])
            case monitor.Missed():
                found.append(["missed", list(notice.indexes)])
            case monitor.Summary():
                found.append([notice.queries, notice.alerts, notice.missed, notice.input_tokens])
    return found


said = {}
deeds = ["Ana lights the hob.", "Ana drops a towel on it.", "Ana drops a towel on it."]
policies = {"trigger": OnWord("towel"), "context": OnlyFresh(), "alerting": TellAll()}
said["own policies and model"] = told(deeds, settings={**policies, "model.name": Canned()})
said["own assessor"] = told([*deeds, "Ana mumbles."], settings={"assessor": Keyword()})
door = {"hazard": "The door is open", "all": [{"entity": "door.back", "is": "open"}], "for": 60}
signals = [{"entity": "door.back", "state": s, "time": t} for s, t in (("open", 0), ("closed", 100))]
said["a condition"] = [found[:4] for found in told(signals, settings={"conditions": [door]})]

data = benchmark.load("scenario")
run = benchmark.replay(
    data, model="openai:scripted", base_url=sys.argv[1], trigger=OnWord("towel"), deadline=120
)
said["replay"] = [run.scores[key] for key in ("complete", "samples", "hits", "twin_alarms")]
said["records"] = [[r.key, [[a.index, a.hazard] for a in r.trace.alerts]] for r in run.records]
said["table"] = len(benchmark.table([run], benchmark.read("run")).rows)
print(json.dumps(said))
