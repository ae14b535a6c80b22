"""One round of batch mode, for any command: do what the results allow, and write the requests that remain."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from monitor.core.text import plain
from monitor.models.batch import BatchFolder, PendingError


class WaitingError(Exception):
    """A run in batch mode can't finish until the requests in `files` have their results."""

    def __init__(self, message: str, files: Sequence[Path]) -> None:
        super().__init__(message)
        self.files = files


@contextmanager
def batch_round(path: Path | None, *, blind: bool = False) -> Iterator[BatchFolder | None]:
    """The folder to build models with, if any. Raises WaitingError on leaving, if a request is pending."""
    if path is None:
        yield None
        return
    batch = BatchFolder(path, blind=blind)
    try:
        yield batch
    except* PendingError:
        pass
    files, lines = batch.write(), []
    if causes := [wanted.cause for wanted in batch.wanted.values() if wanted.cause]:
        lines.append(
            f"{len(causes):,} results were of no use, and their requests are written again: {causes[0]}"
        )
    if batch.held_back:
        lines.append(f"Some requests are not written: {batch.held_back}")
    if batch.pending:
        where = str(files[0]) if len(files) == 1 else f"{len(files)} files, {files[0]} to {files[-1].name}"
        lines.append(
            f"Took in {len(batch.used):,} results. {len(batch.wanted):,} requests wait in {where}."
            f" Save their results in {path} under any other name that ends in .jsonl, and run this again."
        )
        raise WaitingError("\n".join(lines), files)
    for line in lines:
        print(plain(line), file=sys.stderr)


def stop_if_waiting(batch: BatchFolder | None) -> None:
    """Ends the round. What was worked out past a pending request is a guess, and must not be published."""
    if batch is not None and batch.pending:
        raise PendingError
