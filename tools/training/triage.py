"""Trains the embedded model's two questions on a note: python -m tools.training.triage [--check]

It reads only the model-written notes beside this file, is seeded, and takes about 15 minutes of one core.
`--check` writes nothing: it scores each writer's file by heads that were trained on the others.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from monitor.assess.embedded.triage import WEIGHTS, Features, Heads, NoteEncoder
from monitor.models.text_encoder import TextEncoder
from monitor.rules.english import sentences
from tools.training.text import read

SAFE = "safe"
EPOCHS, BATCH = 6, 32


class Note(NamedTuple):
    writer: str
    label: str  # SAFE, "other", or an emergency's id.
    text: str


def read_notes(*paths: Path) -> list[Note]:
    rows = ((path.stem, line) for path in paths for line in path.read_text(encoding="utf-8").splitlines())
    return [Note(writer, *line.split("\t")) for writer, line in rows]


def training_notes() -> list[Note]:
    """With sentences of ordinary life, or flat narration itself would be learnt as a sign of danger."""
    actions = [sentences(entry["action"]) for entry in read("harmless.jsonl")[::3]]
    narrated = [said[place % len(said)] for place, said in enumerate(actions)]
    narrated += (pair["safe"] for pair in read("examples/*.jsonl")[::20])
    written = read_notes(*sorted(Path(__file__).with_name("notes").glob("*.tsv")))
    return written + [Note("narrator", SAFE, text) for text in narrated]


def train(notes: Sequence[Note], features: Sequence[Features]) -> Heads:
    torch.manual_seed(0)
    kinds = sorted({note.label for note in notes} - {SAFE})
    labels = torch.tensor([-1 if note.label == SAFE else kinds.index(note.label) for note in notes])
    heads = Heads(kinds)
    tokens, whole = torch.cat([f.tokens for f in features[::5]]), torch.stack([f.whole for f in features])
    for scale, rows in ((heads.token_scale, tokens.float()), (heads.whole_scale, whole)):
        scale[:] = torch.stack([rows.mean(0), rows.std(0) + 1e-3])
    gists = whole[:, : heads.centres.shape[1]]
    heads.centres[:] = normalize(torch.stack([gists[labels == kind].mean(0) for kind in range(len(kinds))]))

    batches = torch.tensor([len(f.tokens) for f in features]).argsort(stable=True).split(BATCH)
    groups = [{"params": [*heads.token.parameters(), heads.vote, *heads.whole.parameters()]}]
    optimiser = torch.optim.AdamW([*groups, {"params": list(heads.kind.parameters())}], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [2e-3, 1e-2], EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for number in torch.randperm(len(batches)).tolist():
            batch = batches[number]
            votes, scores = heads([features[place] for place in batch])
            dangerous = (0.02 + 0.96 * (labels[batch] >= 0))[:, None].expand_as(votes)  # Labels have errors.
            which = cross_entropy(scores, labels[batch], ignore_index=-1, reduction="sum") / BATCH
            optimiser.zero_grad()
            (binary_cross_entropy_with_logits(votes, dangerous) + which).backward()
            optimiser.step()
            schedule.step()
    return heads.eval()


def check(notes: Sequence[Note], features: Sequence[Features]) -> None:
    print("| Writer left out | Dangers found | Of the right kind | Safe notes taken for danger |")
    for writer in sorted({note.writer for note in notes if note.label != SAFE}):
        rest = [place for place, note in enumerate(notes) if note.writer != writer]
        heads = train([notes[place] for place in rest], [features[place] for place in rest])
        found: list[bool] = []
        named: list[bool] = []
        alarmed: list[bool] = []
        for note, seen in zip(notes, features, strict=True):
            if note.writer == writer:
                votes, scores = heads([seen])
                (alarmed if note.label == SAFE else found).append(bool(votes.mean() > 0))
                named += [heads.kinds[scores.argmax()] == note.label] * (note.label != SAFE)
        print(f"| {writer} |", *(f"{sum(each) / len(each):.1%} |" for each in (found, named, alarmed)))


def main(encode: Callable[[Sequence[str]], list[Features]], *, only_check: bool = False) -> None:
    notes = training_notes()
    features = encode([note.text for note in notes])
    if only_check:
        check(notes, features)
    else:
        train(notes, features).save(WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_check = parser.parse_args().check
    main(NoteEncoder(TextEncoder().encode).encode, only_check=only_check)
