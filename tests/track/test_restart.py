"""Checkpoints: a run that is killed, or whose files are damaged."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from public_data import read_rows

STORED = Path(__file__).parents[1] / "data" / "checkpoint-1"
RUNS = {
    "examples/cooling/cooling.toml": 150,
    "examples/building/votes.toml": 280,
    "examples/robots/guard.toml": 300,
    "examples/certified/heaters.toml": 200,
    "examples/devices/lossy.toml": 1100,
    "examples/paper/ann_pat.toml": 4,
}
COOLING = ("track", "examples/cooling/cooling.toml", "--steps", 60, "--checkpoint", "run.ckpt")


def results(folder):
    summary = json.loads((folder / "summary.json").read_text())
    del summary["seconds_per_step"], summary["resumed_at"]
    return summary, {f.name: f.read_bytes() for f in folder.glob("*.csv")}


def saved_step(file):
    return int.from_bytes(file.read_bytes()[32:36], "little") if file.exists() else -1


def kill_at_random_moments(command, checkpoint, last, kill, seed):
    """Returns how often the run was killed before it ended by itself."""
    dice = random.Random(seed)
    for kills in range(200):
        goal = saved_step(checkpoint) + dice.randint(1, max(1, last // 5))
        with subprocess.Popen(command, cwd=checkpoint.parent, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and saved_step(checkpoint) < goal:
                time.sleep(0.002)
            time.sleep(dice.random() * 0.003)
            if process.poll() is not None:
                assert process.returncode == 0
                return kills
            kill(process)
    raise AssertionError("the run never ended")


@pytest.mark.parametrize("problem", RUNS)
def test_a_run_killed_at_random_moments_gives_the_uninterrupted_result(covey, problem):
    command = ["track", problem, "--steps", RUNS[problem], "--threads", 1]
    covey.json(*command, "--out", "whole")
    command += ["--out", "broken", "--checkpoint", "run.ckpt", "--checkpoint-every", 0]
    kills = kill_at_random_moments(
        [covey.program, *map(str, command)],
        covey.folder / "run.ckpt",
        RUNS[problem],
        subprocess.Popen.kill,
        problem,
    )
    assert kills > 0
    assert results(covey.folder / "broken") == results(covey.folder / "whole")


def test_a_run_killed_in_the_middle_of_a_write_goes_on_from_the_one_before(covey):
    whole = covey.json(*COOLING[:-2])
    covey.json(*COOLING)
    limit = (covey.folder / "run.ckpt").stat().st_size // 2
    (covey.folder / "run.ckpt").unlink()

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    command = [covey.program, *map(str, COOLING), "--checkpoint-every", "0"]
    killed = subprocess.run(command, cwd=covey.folder, preexec_fn=limit_files, check=False)
    assert killed.returncode == -signal.SIGXFSZ
    assert (covey.folder / "run.ckpt.draft").stat().st_size == limit
    resumed = covey.json(*COOLING)
    assert 0 < resumed["resumed_at"] < 60
    assert (resumed["regret"], resumed["ratings"]) == (whole["regret"], whole["ratings"])


def flip(data):
    return data[:999] + bytes([data[999] ^ 1]) + data[1000:]


@pytest.mark.parametrize("name", ["run.ckpt", "run.ckpt.steps"])
@pytest.mark.parametrize("damage", [flip, lambda data: data[:-1], lambda data: b""])
def test_a_damaged_checkpoint_is_refused_and_left_untouched(covey, name, damage):
    covey.json(*COOLING, "--out", "first")
    (covey.folder / name).write_bytes(damage((covey.folder / name).read_bytes()))
    before = {f.name: f.read_bytes() for f in covey.folder.glob("run.*")}
    assert f"{name}: " in (message := covey.refusal(*COOLING))
    assert "damaged" in message
    assert {f.name: f.read_bytes() for f in covey.folder.glob("run.*")} == before


def test_a_checkpoint_serves_only_its_own_run(covey):
    covey.json(*COOLING)
    assert "another run" in covey.refusal(*COOLING, "--seed", 9)
    assert "kept no record" in covey.refusal(*COOLING)
    assert "past the run's end" in covey.refusal(*COOLING[:3], 30, *COOLING[4:])
    before = (covey.folder / COOLING[1]).read_bytes()
    assert "not a checkpoint" in covey.refusal(*COOLING[:-1], COOLING[1])
    assert (covey.folder / COOLING[1]).read_bytes() == before
    assert "cannot write" in covey.refusal(*COOLING[:-1], "nowhere/run.ckpt")
    assert covey.json(*COOLING[:3], 90, *COOLING[4:])["resumed_at"] == 60


def test_a_live_run_saves_each_step_and_keeps_others_off_its_checkpoint(covey):
    command = [covey.program, *map(str, COOLING), "--live"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=covey.folder, **pipes) as process:
        process.stdin.write("{}\n" * 3)
        process.stdin.flush()
        last = [process.stdout.readline() for _ in range(4)][-1]
        assert "another run is using" in covey.refusal(*COOLING)
        process.kill()
    again = subprocess.run(command, cwd=covey.folder, input="", capture_output=True, text=True)
    assert again.stdout.splitlines()[0] == last.strip()


@pytest.mark.parametrize("name", ["simulated", "faulty", "live"])
def test_stored_checkpoints_of_format_1_still_open(covey, name):
    """Never write these files again: they stand for what users have kept."""
    shutil.copytree(STORED, covey.folder, dirs_exist_ok=True)
    command = [covey.program, "track", f"{name}.toml", "--checkpoint", f"{name}.ckpt"]
    lines = (STORED / "live.jsonl").read_text()
    done = subprocess.run(
        [*command, "--out", "out"], cwd=covey.folder, input=lines, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert json.loads((covey.folder / "out/summary.json").read_text())["resumed_at"] == 12
    got, wanted = (
        [float(cell or 0) for line in file.read_text().splitlines()[1:] for cell in line.split(",")]
        for file in (covey.folder / "out/trajectory.csv", STORED / f"{name}.csv")
    )
    if name == "live":  # It had no [step], so from step 12 on it follows demand curves.
        kept = 13 * 2 * 3
        assert got[:kept] == wanted[:kept]
        assert got[kept:] == pytest.approx(wanted[kept:], abs=1.5)
        return
    assert got == pytest.approx(wanted, abs=1e-3)  # Processors round the network differently.


def test_what_a_checkpoint_of_format_1_had_learned_is_kept(covey):
    shutil.copytree(STORED, covey.folder, dirs_exist_ok=True)
    command = [covey.program, "track", "live.toml", "--checkpoint", "live.ckpt", "--out", "out"]
    subprocess.run(command, cwd=covey.folder, input="", text=True, check=True, capture_output=True)
    got, wanted = (read_rows(f) for f in (covey.folder / "out/learned.csv", STORED / "learned.csv"))
    assert [float(row["learned"]) for row in got] == pytest.approx(
        [float(row["learned"]) for row in wanted], abs=1e-6
    )
    assert (covey.folder / "out/learned.csv").stat().st_mode & 0o077 == 0


def test_a_refusal_names_the_setting_that_differs(covey):
    covey.json(*COOLING)
    assert "'seed'" in covey.refusal(*COOLING, "--seed", 9)
    covey.edit(COOLING[1], "0.8 * load", "0.9 * load")
    assert "'cost'" in covey.refusal(*COOLING)


def test_a_live_checkpoint_grows_by_its_news_and_goes_on_from_it(covey):
    text = (STORED / "live.toml").read_text()
    covey.write("p.toml", text.replace("agents = 2\n", "agents = 200\n"))
    rating = {"agent": 1, "step": 0, "value": 2.25}
    lines = [
        json.dumps({"ratings": [rating | {"step": step}], "parameters": {"price": step / 9}}) + "\n"
        for step in range(12)
    ]
    command = [covey.program, "track", "p.toml"]
    options = {"cwd": covey.folder, "stdout": subprocess.PIPE, "text": True}
    whole = subprocess.run(command, input="".join(lines), **options).stdout.splitlines()

    command += ["--checkpoint", "run.ckpt"]
    file = covey.folder / "run.ckpt"
    with subprocess.Popen(command, stdin=subprocess.PIPE, **options) as process:
        process.stdout.readline()
        start = file.read_bytes()
        for line in lines[:8]:
            print(line, end="", file=process.stdin, flush=True)
            process.stdout.readline()
        process.kill()
    grown = file.read_bytes()
    assert grown.startswith(start)
    assert len(grown) - len(start) < 8 * 150
    assert file.stat().st_mode & 0o077 == 0

    file.write_bytes(grown[: len(start) + 30] + b"?" + grown[len(start) + 31 :])
    assert "damaged" in covey.refusal(*command[1:])
    file.write_bytes(grown[:-5])  # As a kill in the middle of the eighth write leaves it.
    again = subprocess.run(command, input="".join(lines[7:]), **options).stdout.splitlines()
    assert again[:-1] == whole[7:-1]
