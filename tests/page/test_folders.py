"""A result folder loses nothing that covey did not write, and shows no more than it did."""

import json
import os
import shutil
import stat
import subprocess

import pytest

FILES = ["--history", "examples/charging/history.csv", "--prices", "examples/charging/prices.csv"]
PLAN = ["charge", "plan", *FILES, "--cars", "examples/charging/cars.csv", "--limit", 30]
BACKTEST = ["charge", "backtest", *FILES, "--limit", 30]
SOLVE = ["solve", "examples/depot/fleet.toml"]
TRACK = ["track", "examples/building/votes.toml", "--steps", 20]
SAMPLES = ["samples", "--continuous", 2, "--rows", 2, "--epsilon", 0.1]


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def refused(covey, *arguments, out="out"):
    before = contents(covey.folder / out)
    result = covey.run(*arguments, "--out", out)
    assert (result.returncode, result.stdout) == (2, "")
    assert contents(covey.folder / out) == before
    return result.stderr


def test_a_users_files_outlast_runs_into_their_folder(covey):
    mine = {"load.csv": "my meter readings", "schedule.csv": "my rota", "plan.csv": "my plan"}
    for name, text in mine.items():
        covey.write(name, text)
    for _ in range(2):
        covey.json(*BACKTEST, "--out", ".")
    assert {name: (covey.folder / name).read_text() for name in mine} == mine


@pytest.mark.parametrize(
    ("command", "name"),
    [(PLAN, "load.csv"), (SOLVE, "plan.csv"), (TRACK, "errors.csv"), (SAMPLES, "summary.json")],
)
def test_a_file_in_the_way_stops_the_run(covey, command, name):
    covey.write(f"out/{name}", "{}")
    assert f"{name}: a result would replace this file" in refused(covey, *command)


def test_a_refused_run_leaves_the_log_of_the_last(covey):
    covey.write("out/plan.csv", "mine")
    refused(covey, *SOLVE, "--log-messages", covey.write("out/log.jsonl", '{"round":1}'))


def test_a_log_replaces_only_a_log(covey):
    notes = covey.write("notes.txt", "mine")
    assert "no log of covey's" in covey.refusal(*SOLVE, "--log-messages", notes)
    assert (covey.folder / notes).read_text() == "mine"
    for command in (SOLVE, TRACK, SOLVE):
        covey.json(*command, "--log-messages", "log.jsonl")


def test_a_checkpoint_leaves_a_file_named_as_its_lock(covey):
    covey.write("pixi.lock", "mine")
    covey.json(*TRACK, "--checkpoint", "pixi")
    assert (covey.folder / "pixi.lock").read_text() == "mine"


def test_an_edited_result_is_the_users_and_a_copied_one_is_not(covey):
    covey.json(*SOLVE, "--out", "out")
    shutil.copytree(covey.folder / "out", covey.folder / "copy", copy_function=shutil.copyfile)
    covey.json(*SOLVE, "--out", "copy")
    covey.edit("out/plan.csv", ",0\n", ",1\n")
    assert "plan.csv: a result would replace this file" in refused(covey, *SOLVE)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [(PLAN, BACKTEST), (BACKTEST, PLAN), (TRACK, SOLVE), (SOLVE, SAMPLES), (SAMPLES, TRACK)],
)
def test_a_folder_takes_the_same_command_again_and_no_other(covey, first, second, recorded):
    covey.json(*first, "--out", "out")
    if not recorded:
        (covey.folder / "out/.covey.json").unlink()
    assert f"holds results of `covey {first[0]}" in refused(covey, *second)
    covey.json(*first, "--out", "out")


def test_a_saved_summary_does_not_make_a_folder_coveys(covey):
    covey.write("out/summary.json", json.dumps(covey.json(*PLAN)))
    covey.write("out/load.csv", "time,kw\n")
    assert "load.csv: a result would replace this file" in refused(covey, *PLAN)


def test_of_two_plans_at_once_the_later_stands(covey):
    for trial in range(15):
        command = [covey.program, *map(str, PLAN), "--out", f"out{trial}", "--now"]
        runs = [
            subprocess.Popen([*command, now], cwd=covey.folder, stdout=subprocess.DEVNULL)
            for now in ("2025-11-13T01:00", "2025-11-12T22:00")
        ]
        assert [run.wait(60) for run in runs] in ([0, 0], [0, 2])
        summary = json.loads((covey.folder / f"out{trial}/summary.json").read_text())
        assert summary["start"].startswith("2025-11-13T01:00")


@pytest.mark.parametrize(
    ("command", "shared"),
    [
        (PLAN, {"load.csv"}),
        (BACKTEST, set()),
        ([*TRACK, "--log-messages", "out/log"], {"summary.json", "trajectory.csv", "errors.csv"}),
    ],
)
def test_what_tells_about_people_is_for_its_owner_alone(covey, command, shared):
    covey.json(*command, "--out", "out")
    modes = {file.name: mode(file) for file in (covey.folder / "out").glob("[a-z]*")}
    assert modes == {name: 0o644 if name in shared else 0o600 for name in modes}


def test_a_rerun_keeps_permissions_or_tightens_them(covey):
    covey.json(*PLAN, "--out", "out")
    changes = {"load.csv": (0o400, 0o400), "schedule.csv": (0o640, 0o640)}
    changes["deadlines.csv"] = (0o644, 0o600)
    for name, (given, _) in changes.items():
        (covey.folder / "out" / name).chmod(given)
    covey.json(*PLAN, "--out", "out")
    for name, (_, kept) in changes.items():
        assert mode(covey.folder / "out" / name) == kept, name
