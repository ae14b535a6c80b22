"""Trains the embedded model's three questions on a note: python -m tools.training.triage [--check]

It reads only the model-written notes beside this file, is seeded, and takes about 15 minutes of one core.
`--check` writes nothing: it scores each writer's file by heads that were trained on the others.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from monitor.assess.embedded.triage import OTHER, WEIGHTS, Features, Heads, NoteEncoder
from monitor.models.encoders import Vectors
from monitor.models.text_encoder import TextEncoder
from monitor.rules.english import sentences
from tools.training.text import read

SAFE = "safe"
VOTE_EPOCHS, KIND_EPOCHS, BATCH = 6, 12, 32
NEAR_MISSES = "h"  # The file of risky acts, near misses and forms. The others have few, so it counts twice.

Meanings = Callable[[Sequence[str]], Vectors]


class Note(NamedTuple):
    writer: str
    label: str  # SAFE, OTHER, or an emergency's id.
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


def train(notes: Sequence[Note], features: Sequence[Features], meanings_of: Meanings) -> Heads:
    torch.manual_seed(0)
    heads = Heads(sorted({note.label for note in notes} - {SAFE}))
    train_votes(heads, notes, features)
    train_kinds(heads, notes, features, meanings_of)
    return heads.eval()


def train_votes(heads: Heads, notes: Sequence[Note], features: Sequence[Features]) -> None:
    heads.token_scale[:] = _scale(torch.cat([f.tokens for f in features[::5]]).float())
    heads.whole_scale[:] = _scale(torch.stack([f.whole for f in features]))
    answers = torch.tensor([(note.label != SAFE, note.label not in (SAFE, OTHER)) for note in notes])
    answers = (0.02 + 0.96 * answers)[..., None]  # Labels have errors.
    weights = torch.tensor([2.0 if note.writer == NEAR_MISSES else 1.0 for note in notes])[:, None, None]

    def loss(batch: Tensor) -> Tensor:
        votes = heads([features[place] for place in batch])
        return binary_cross_entropy_with_logits(votes, answers[batch].expand_as(votes), weights[batch])

    by_length = torch.tensor([len(f.tokens) for f in features]).argsort(stable=True)
    _fit(
        [*heads.token.parameters(), heads.vote, *heads.whole.parameters()], 2e-3, VOTE_EPOCHS, by_length, loss
    )


def train_kinds(
    heads: Heads, notes: Sequence[Note], features: Sequence[Features], meanings_of: Meanings
) -> None:
    places = [place for place, note in enumerate(notes) if note.label != SAFE]
    seen, labels = (
        [features[p] for p in places],
        torch.tensor([heads.kinds.index(notes[p].label) for p in places]),
    )
    meanings = torch.tensor(meanings_of([notes[place].text for place in places]))
    heads.meaning_scale[:] = _scale(meanings)
    gists = torch.stack([f.whole[: heads.centres.shape[1]] for f in seen])
    heads.centres[:] = normalize(torch.stack([gists[labels == k].mean(0) for k in range(len(heads.kinds))]))

    def loss(batch: Tensor) -> Tensor:
        return cross_entropy(heads.kind_scores([seen[p] for p in batch], meanings[batch]), labels[batch])

    _fit(list(heads.kind.parameters()), 1e-2, KIND_EPOCHS, torch.randperm(len(places)), loss)


def _scale(rows: Tensor) -> Tensor:
    return torch.stack([rows.mean(0), rows.std(0) + 1e-3])


def _fit(
    parameters: list[Tensor], rate: float, epochs: int, order: Tensor, loss: Callable[[Tensor], Tensor]
) -> None:
    batches = order.split(BATCH)
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, epochs * len(batches))
    for _ in range(epochs):
        for number in torch.randperm(len(batches)).tolist():
            optimiser.zero_grad()
            loss(batches[number]).backward()
            optimiser.step()
            schedule.step()


def check(notes: Sequence[Note], features: Sequence[Features], meanings_of: Meanings) -> None:
    print("| Writer left out | Dangers found | Of the right kind | Safe notes taken for danger |")
    for writer in sorted({note.writer for note in notes if note.label != SAFE}):
        rest = [place for place, note in enumerate(notes) if note.writer != writer]
        heads = train([notes[place] for place in rest], [features[place] for place in rest], meanings_of)
        found: list[bool] = []
        named: list[bool] = []
        alarmed: list[bool] = []
        for note, seen in zip(notes, features, strict=True):
            if note.writer == writer:
                (alarmed if note.label == SAFE else found).append(bool(heads([seen])[0, 0].mean() > 0))
                if note.label != SAFE:
                    scores = heads.kind_scores([seen], torch.tensor(meanings_of([note.text])))
                    named.append(heads.kinds[scores.argmax()] == note.label)
        print(f"| {writer} |", *(f"{sum(each) / len(each):.1%} |" for each in (found, named, alarmed)))


def main(*, only_check: bool) -> None:
    notes, encoder = training_notes(), NoteEncoder()
    texts = [note.text for note in notes]
    features = encoder.features(texts, TextEncoder().encode(texts))
    if only_check:
        check(notes, features, encoder.meanings)
    else:
        train(notes, features, encoder.meanings).save(WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    main(only_check=parser.parse_args().check)
