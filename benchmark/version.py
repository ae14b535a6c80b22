"""Fingerprints of a run's data and of its assessor, so that a cache never serves a stale assessment.

An assessor's follows its imports and the files that those modules name. So it keeps up when code is moved,
split or given new weights, and it ignores comments and whatever the assessor doesn't use.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from monitor.assess.build import assessor_class, in_turn
from monitor.assess.settings import AssessorSettings
from monitor.models.settings import ModelSettings
from monitor.rules import load_rules
from monitor.sources.frames.files import fingerprint

_HASHED_WHOLE = 16 << 20  # Bytes. Of a larger file, evenly spaced blocks are hashed.


def hash_files(paths: Iterable[Path], variant: str = "") -> str:
    digest = hashlib.sha256(variant.encode())
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            try:
                small = file.stat().st_size <= _HASHED_WHOLE
                digest.update(file.read_bytes() if small else fingerprint([file]).encode())
            except OSError:
                digest.update(b"absent")  # Its sample reports that.
    return digest.hexdigest()[:16]


def assessor_version(settings: AssessorSettings, model: ModelSettings) -> str:
    classes = [assessor_class(*each) for each in in_turn(settings, model)]
    if model.own is not None:
        classes.append(type(model.own))
    parts = [code_version(each.__module__) for each in classes]
    parts += [rule.model_dump_json() for rule in load_rules(settings.rules_file)]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@cache
def code_version(module: str) -> str:
    """Of a module, all that it imports from its own package, and the data files that they name."""
    package, digests = module.partition(".")[0], set()
    waiting, seen = [module], {module}
    while waiting:
        if (source := _source(waiting.pop())) is None:
            continue
        tree = ast.parse(source.read_bytes())
        digests.add(hashlib.sha256(ast.dump(tree).encode()).digest())
        digests |= {hashlib.sha256(file.read_bytes()).digest() for file in _named_files(tree, source.parent)}
        new = {name for name in _imports(tree) if name.partition(".")[0] == package} - seen
        seen |= new
        waiting += new
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def _source(module: str) -> Path | None:
    """Found without importing it, which might load torch."""
    package, *inner = module.split(".")
    try:
        spec = find_spec(package)
    except ValueError:  # A script that is being run has no spec.
        return None
    if spec is None or not spec.submodule_search_locations:
        origin = spec.origin if spec and not inner else None
        return Path(origin) if origin and origin.endswith(".py") else None
    path = Path(next(iter(spec.submodule_search_locations)), *inner)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _named_files(tree: ast.AST, folder: Path) -> list[Path]:
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    named = [path for path in folder.iterdir() if path.name in texts and not (path / "__init__.py").exists()]
    return [file for path in named for file in (path, *path.rglob("*")) if file.is_file()]
