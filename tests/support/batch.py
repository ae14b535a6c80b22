"""Answers a batch folder's requests, with a script as for ModelServer."""

import json

from tests.support.model_server import Received


def requests_in(folder):
    """The lines of each file."""
    files = sorted(folder.glob("requests-*.jsonl"))
    return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]


def text_of(line):
    return _received(line).text


def answer(folder, script):
    """Writes a new file of results, in another order than the requests, and returns their number."""
    results = []
    for line in (line for part in requests_in(folder) for line in part):
        said = script(_received(line))
        text = (
            said
            if isinstance(said, str)
            else json.dumps({"hazards": [said] if isinstance(said, dict) else said})
        )
        body = {"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": text}}]}
        result = {
            "custom_id": line["custom_id"],
            "response": {"status_code": 200, "body": body},
            "error": None,
        }
        results.append(json.dumps(result) + "\n")
    (folder / f"results-{len(list(folder.iterdir()))}-{len(results)}.jsonl").write_text(
        "".join(reversed(results))
    )
    return len(results)


def _received(line):
    return Received("openai", line["url"], {}, line["body"], 0.0)
