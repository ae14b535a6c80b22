"""Keeps dropped files on disk for as long as they are being read."""

import asyncio
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.requests import Request

from monitor.core.errors import InputError
from monitor.core.text import file_name
from monitor.web.bodies import chunks
from monitor.web.controls import RefusedError

MAX_FILES = 4  # Arriving or being read, which bounds the disk that they take. The others wait their turn.


class Uploads:
    def __init__(self, folder: Path, limit: int) -> None:
        self.limit = limit
        self._folder = folder
        self._held: set[Path] = set()
        self._freed = asyncio.Event()
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._freed.set()

    async def take(
        self, request: Request, name: str, watch: Callable[[Path, Callable[[], None]], Awaitable[str]]
    ) -> str:
        """Store the request's body under the file's own name, which names its stream, and hand it over."""
        while len(self._held) >= MAX_FILES:
            if self._closed:
                raise RefusedError(503, "the monitor is stopping")
            self._freed.clear()
            await self._freed.wait()
        folder = self._folder

        def discard() -> None:
            if folder in self._held:
                self._held.remove(folder)
                shutil.rmtree(folder, ignore_errors=True)
                self._freed.set()

        try:
            self._held.add(folder := Path(tempfile.mkdtemp(dir=self._folder)))
            path = folder / _safe_name(name)
            with path.open("wb") as file:
                async for chunk in chunks(request, self.limit, "the file (web.max_upload_mb)"):
                    await asyncio.to_thread(file.write, chunk)
            if not path.stat().st_size:
                raise InputError("the file is empty")
            return await watch(path, discard)
        except BaseException as error:
            discard()
            if isinstance(error, OSError):
                raise RefusedError(507, f"can't store the file: {error.strerror}") from None
            if isinstance(error, InputError):
                error.args = (self.without_folder(str(error)),)
            raise

    def without_folder(self, message: str) -> str:
        """A person knows a dropped file by its name alone."""
        return re.sub(rf"{re.escape(str(self._folder))}[/\\]\w+[/\\]", "", message)


def _safe_name(name: str) -> str:
    """No folder, no pattern that a video decoder would expand, and short enough for any file system."""
    own = Path(file_name(re.split(r"[/\\]", name)[-1], " .()").strip(". ") or "file")
    return own.stem[:50] + own.suffix[:10]
