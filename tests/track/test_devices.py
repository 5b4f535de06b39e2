"""Agents as separate processes, and the log of messages."""

import json
import socket
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import pytest

from public_data import read_rows


def free_ports(count):
    with ExitStack() as stack:
        radios = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(count)]
        for radio in radios:
            radio.bind(("127.0.0.1", 0))
        return [str(radio.getsockname()[1]) for radio in radios]


def test_processes_over_loopback_reach_the_optimum_before_and_after_one_dies(covey):
    program = Path(covey.program).with_name("covey-udp-agent")
    libraries = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    assert "libstdc++" in libraries
    assert not [name for name in ("highs", "arrow", "tbb", "mpi") if f"lib{name}" in libraries]
    wishes, ports = [3, 9, 4, 12], free_ports(4)
    with ExitStack() as stack:
        agents = []
        for agent, wish in enumerate(wishes):
            words = [program, str(agent), str(wish), *ports]
            agents.append(stack.enter_context(subprocess.Popen(words, stdout=subprocess.PIPE)))
            stack.callback(agents[-1].kill)
        for count in (4, 3):
            best = [wish - sum(wishes[:count]) / count / 2 for wish in wishes[:count]]
            draws = (
                [float(agent.stdout.readline().split()[1]) for agent in agents[:count]]
                for _ in range(300)
            )
            assert any(now == pytest.approx(best, abs=1e-9) for now in draws)
            agents[-1].kill()


def read_log(covey):
    return [json.loads(line) for line in (covey.folder / "log").read_text().splitlines()]


def test_the_log_of_a_solve_explains_its_objective_and_holds_no_model_or_sample(covey):
    summary = covey.json("solve", "examples/depot/fleet.toml", "--log-messages", "log")
    log = read_log(covey)
    kinds = {"counts", "profile", "prepare", "prices", "recheck", "adopt"}
    assert {line["kind"] for line in log} == kinds
    costs = {
        line["from"]: line["body"]["cost"]
        for line in log
        if (line["kind"], line["to"]) == ("recheck", "coordinator")
    }
    assert sum(costs.values()) == pytest.approx(summary["objective"])
    assert "agent florist" in costs
    assert max(line["round"] for line in log) == summary["rounds"]
    assert "on_" not in (covey.folder / "log").read_text()
    assert "row_lower" not in (covey.folder / "log").read_text()
    covey.json("solve", "examples/depot/fleet.toml", "--log-messages", "log", "--method", "central")
    assert "row_lower" in (covey.folder / "log").read_text()


def test_the_log_of_a_track_shows_the_tree_being_built_and_then_used(covey):
    problem = 'steps = 2\nagents = 9\n[decision]\nx = {}\n[aggregate]\nload = "x"\n'
    covey.write("p.toml", problem + '[cost]\nknown = "(x - 7)^2"\n[network]\ngraph = "grid"\n')
    covey.json("track", "p.toml", "--log-messages", "log")
    log = read_log(covey)
    joined = [line["body"] for line in log if line["kind"] == "tree"]
    assert (len(joined), joined[0]) == (24, {"agent": 4, "parent": 4})
    edges = {frozenset(f"agent {number}" for number in body.values()) for body in joined[4:]}
    used = {frozenset((line["from"], line["to"])) for line in log if line["kind"] == "curves"}
    assert (len(used), used) == (8, edges)


def test_the_log_of_a_track_has_each_edge_each_round(covey):
    problem = (
        'steps = 5\nagents = 4\n[decision]\nx = { start = "agent" }\n[aggregate]\nload = "x"\n'
    )
    problem = 'method = "gradient"\n' + problem
    covey.write("p.toml", problem + '[cost]\nknown = "(x - 7)^2 + load^2"\n')
    covey.json("track", "p.toml", "--log-messages", "log", "--out", "out")
    log = read_log(covey)
    assert len(log) == 5 * 8
    totals = defaultdict(float)
    for line in log:
        assert set(line["body"]) == {"s", "r"}
        totals[line["round"]] += line["body"]["s"][0] / 2
    for row in read_rows(covey.folder / "out/trajectory.csv")[:20]:
        totals[int(row["step"])] -= float(row["x"])
    assert list(totals.values()) == pytest.approx([0] * 5, abs=1e-12)
    assert "would replace this input" in covey.refusal(
        "track", "p.toml", "--log-messages", "p.toml"
    )
