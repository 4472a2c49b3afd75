"""Each way of installing gives a program that runs the demo, which works in a folder outside the checkout."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd, **variables):
    result = subprocess.run(command, cwd=cwd, env=os.environ | variables, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def demo(program, folder, *stories):
    scratch = folder / "scratch"
    scratch.mkdir()
    shown = run(ROOT / "scripts/demo", *stories, cwd=folder, TERRANE=str(program), TMPDIR=str(scratch))
    assert list(scratch.glob("terrane-*")) == []
    return shown


# Without TERRANE the script makes its own release build, which takes longer than CI can afford.
@pytest.mark.parametrize(
    "variables", [pytest.param({}, id="given-program"), pytest.param({"TERRANE": ""}, id="own", marks=pytest.mark.slow)]
)
def test_the_release_archive_has_a_checksum_completions_and_a_program_that_runs_the_demo(tmp_path, variables):
    archive = Path(run(ROOT / "scripts/release", tmp_path / "out", cwd=ROOT, **variables).strip())
    run("sha256sum", "--check", f"{archive.name}.sha256", cwd=archive.parent)
    with tarfile.open(archive) as opened:
        opened.extractall(tmp_path, filter="data")
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    for name in "terrane.bash", "_terrane", "terrane.fish":
        assert "force-unlock" in (unpacked / "completions" / name).read_text()
    shown = demo(unpacked / "terrane", tmp_path)
    assert "1 imported, 2 added, 1 changed" in shown and "9 imported, 0 added, 0 changed" in shown


# It compiles all of our crates again.
@pytest.mark.slow
def test_cargo_installs_the_last_commit_from_a_git_url(tmp_path):
    # The tests' own profile and target folder, so that the dependencies are not compiled again.
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    reuse = "--debug", "--target-dir", target
    run("cargo", "install", "--locked", "--git", ROOT.as_uri(), "terrane", "--root", tmp_path, *reuse, cwd=tmp_path)
    assert "1 imported, 2 added, 1 changed" in demo(tmp_path / "bin/terrane", tmp_path, "log-groups")
