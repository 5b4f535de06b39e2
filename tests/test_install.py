"""Installs this build, moves the prefix, and uses it from elsewhere. check_wheel.py tries pip."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from check_wheel import check_installed

ROOT = Path(__file__).parent.parent
BUILD = Path(os.environ.get("COVEY_BUILD", ROOT / "build" / "release"))


def run(*command):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build(project, prefix, folder, *flags):
    """With this build's compiler and libraries."""
    cache = (BUILD / "CMakeCache.txt").read_text().splitlines()
    cached = {line.partition(":")[0]: line.partition("=")[2] for line in cache}
    source = shutil.copytree(ROOT / "tests" / project, folder / "source")
    run(
        *("cmake", "-GNinja", "-S", source, "-B", folder / "build", *flags),
        f"-DCMAKE_CXX_COMPILER={cached['CMAKE_CXX_COMPILER']}",
        f"-DCMAKE_PREFIX_PATH={prefix};{cached.get('CMAKE_PREFIX_PATH', '')}",
    )
    run("cmake", "--build", folder / "build")
    return folder / "build"


def test_the_package_names_no_folder_of_the_checkout(prefix):
    files = list(prefix.rglob("*.cmake"))
    assert files
    assert not [file for file in files if str(ROOT) in file.read_text()]


def test_a_project_of_its_own_runs_both_jobs(prefix, covey, tmp_path):
    files = [tmp_path / "examples" / name for name in ("depot/fleet.toml", "robots/guard.toml")]
    solved, tracked = json.loads(run(build("consumer", prefix, tmp_path) / "consumer", *files))
    assert solved["objective"] == covey.json("solve", files[0])["objective"]
    assert tracked["regret"] == covey.json("track", files[1])["regret"]


def test_a_device_needs_no_solver(prefix, tmp_path):
    absent = [
        f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
        for name in ("highs", "Arrow", "Parquet", "TBB", "MPI")
    ]
    robot = build("consumer/device", prefix, tmp_path, *absent) / "robot"
    assert run(robot) == "1.5000\n"
    assert not [
        name for name in ("highs", "arrow", "tbb", "mpi") if f"lib{name}" in run("ldd", robot)
    ]


def test_the_module_and_the_program_run_from_another_folder(prefix, tmp_path):
    (site,) = prefix.glob("lib/python*/site-packages")
    check_installed(Path(sys.executable), prefix, tmp_path, {"PYTHONPATH": str(site)})
