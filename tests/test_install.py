"""The install script, the services in the docs, and what the package declares."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tests.support.clips import program

ROOT = Path(__file__).parent.parent


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux does torch bring CUDA")
@pytest.mark.parametrize(
    ("gpu", "cpu_build", "warned"), [(False, True, False), (False, False, True), (True, True, True)]
)
def test_cuda_is_never_fetched_without_need_or_without_a_word(tmp_path, gpu, cpu_build, warned):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    shutil.copy(ROOT / "constraints.txt", tmp_path)
    script(tmp_path / "bin/nvidia-smi", f"exit {int(not gpu)}")
    answers = f"*--index-url*) exit {int(not cpu_build)};; *show*|*+cpu*) exit 1;;"
    script(tmp_path / ".venv/bin/pip", f'echo "pip $*"; case "$*" in {answers} esac')
    done = subprocess.run(
        [tmp_path / "scripts/setup", "local"],
        env=os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "PYTHON": sys.executable},
        input="",
        capture_output=True,
        text=True,
    )
    before, installed, _ = done.stderr.partition("--editable")
    assert (done.returncode, done.stdout, bool(installed)) == (0, "", True)
    assert (bool(re.search(r"torch==[\d.]+\+cpu", before)), "3 GB" in before) == (not gpu, warned)


def test_systemd_accepts_the_units_in_the_docs(tmp_path):
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    units = dict(re.findall(r"```ini\n# /etc/systemd/system/(\S+)\n(.*?)```", docs, re.DOTALL))
    assert "monitor.service" in units
    script(tmp_path / "monitor", "")
    for name, text in units.items():
        (tmp_path / name).write_text(text.replace("/opt/monitor/bin", str(tmp_path)))
        command = [program("systemd-analyze"), "verify", tmp_path / name]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, [line for line in done.stderr.splitlines() if "monitor" in line]) == (0, [])


def plain(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_all_that_the_scripts_install_is_locked_and_no_index_is_named():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needs = [*project["dependencies"], *extras["local"], *extras["dev"]]
    assert set(map(plain, needs)) - set(map(plain, lines)) == set()


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    declared = {plain(need) for needs in (project["dependencies"], *extras) for need in needs}
    imported = set()
    for file in (*ROOT.glob("monitor/**/*.py"), *ROOT.glob("benchmark/**/*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
                imported |= {name.partition(".")[0] for name in names}
    libraries = imported - sys.stdlib_module_names - {"monitor", "benchmark", "replays"}
    owners = packages_distributions()
    assert [name for name in libraries if not declared & set(map(plain, owners.get(name, [name])))] == []


@pytest.mark.parametrize(("ci", "outcome"), [("true", "1 failed, 1 skipped"), ("", "2 skipped")])
def test_in_ci_a_test_that_lacks_its_program_fails(tmp_path, ci, outcome):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import pytest\n"
        "def test_program(): pytest.skip('mediamtx is not installed')\n"
        "def test_data(): pytest.skip('the data set is absent')\n"
    )
    environment = os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert outcome in done.stdout.decode()
