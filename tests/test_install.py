"""The package installs outside the checkout, from a wheel and from git, and runs the main job."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import assert_close

import factormap as fm

pytestmark = pytest.mark.install

ROOT = Path(__file__).parent.parent
PYTHONS = [sys.executable, *os.environ.get("INSTALL_PYTHONS", "").split()]


# Permissions do not bind root, so the read-only run also has a file in the way of each cache.
def make_read_only(package, home):
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
        folder.chmod(0o555)
    home.touch()


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install(source, python, tmp_path):
    def run(*command, **environment):
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | environment
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
        (requirement,) = tmp_path.glob("factormap-*.whl")
    run(python, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", requirement)
    (package,) = tmp_path.glob("env/lib/*/site-packages/factormap")
    home = tmp_path / "home"
    if source == "wheel":
        make_read_only(package, home)
    survey = package / "datasets" / "anes96.csv"
    outputs = ["--json", "--plot", "map.png", "--report", "report.html", "--excel", "tables.xlsx"]
    printed = run(
        "env/bin/factormap", "mca", survey, *outputs, HOME=str(home), XDG_CACHE_HOME=str(home)
    )
    found = [axis["eigenvalue"] for axis in json.loads(printed)["eigenvalues"]]
    assert_close(found, fm.MCA().fit(survey).eigenvalues_["eigenvalue"])
    assert all((tmp_path / name).stat().st_size > 10_000 for name in outputs[2::2])
