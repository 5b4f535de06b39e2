"""`covey-mpi` against one process. Every run is in a network namespace with only loopback."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import make_fleet
from ranks import ISOLATE, MPIRUN
from test_restart import kill_at_random_moments, results

FLEET = "examples/depot/fleet.toml"
HEATERS = "examples/certified/heaters.toml"
VANS = sorted(f.stem for f in (Path(__file__).parents[2] / FLEET).parent.glob("vans/*.lp"))


@pytest.fixture(autouse=True)
def namespaces(monkeypatch):
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")  # Open MPI keeps memory to the end.
    monkeypatch.setenv("OMPI_MCA_patcher", "^overwrite")  # It would patch over a sanitizer.
    if not shutil.which("ip") or subprocess.run([*ISOLATE, "true"], check=False).returncode:
        assert not os.environ.get("CI"), "CI must allow network namespaces"
        pytest.skip("needs iproute2 and the right to make network namespaces")


def command(covey, ranks, *arguments, wrapper=()):
    words = [*ISOLATE, *MPIRUN.split(), "-n", ranks, *wrapper, covey.program + "-mpi", *arguments]
    return list(map(str, words))


def mpi(covey, ranks, *arguments, code=0, wrapper=()):
    words = command(covey, ranks, *arguments, wrapper=wrapper)
    done = subprocess.run(words, cwd=covey.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr + done.stdout
    return done


def outcome(folder):
    """All but the times, and what needs every agent's secrets in one place."""
    summary = json.loads((folder / "summary.json").read_text())
    for key in ("seconds", "seconds_per_step", "regret_bound"):
        summary.pop(key, None)
    (summary["certificate"] or {}).pop("understood", None)  # Of an agent that rank 0 holds.
    return summary, {f.name: f.read_bytes() for f in folder.glob("*.csv") if f.stem != "learned"}


def check_same(covey, *arguments, counts=(1, 2, 4), code=0):
    summary = covey.json(*arguments, "--out", "one", code=code)
    for ranks in counts:
        done = mpi(covey, ranks, *arguments, "--out", "many", "--json", code=code)
        assert json.loads(done.stdout)["status"] == summary["status"]
        assert outcome(covey.folder / "many") == outcome(covey.folder / "one")
    return summary


def test_margins_reserves_and_discards_do_not_depend_on_the_ranks(covey):
    rng = random.Random(1)
    model = "min\n 2 u + v\nst\n a: s - u = 0\n b: t - s - v = 0\n cap: s + t <= 0\n"
    for name in ("site", *"abcde"):
        covey.write(
            f"homes/{name}.csv",
            "p,q\n" + "".join(f"{rng.gauss(0, 1)},{rng.gauss(0, 1)}\n" for _ in range(400)),
        )
        if name != "site":
            covey.write(f"homes/{name}.lp", model + "bounds\n 1 <= s <= 50\n 9 <= t <= 50\nend\n")
    covey.write("limits.csv", "row,min,max\ncap,,500\n")
    text = 'coupling = "limits.csv"\n[certificate]\nepsilon = 0.08\ndatasets = "common"\n'
    text += 'discard = true\nlevels = [0.3]\n[site]\nsamples = "homes/site.csv"\n'
    text += 'max = { cap = "nominal - p" }\n[[agents]]\nmodels = "homes/*.lp"\n'
    text += 'states = ["s", "t"]\nrhs = { a = "p", b = "q" }\n'
    certificate = check_same(covey, "solve", covey.write("f.toml", text), counts=(2, 7))[
        "certificate"
    ]
    assert certificate["one_scale"]
    assert certificate["reserves"][0]["at_max"] > 10


def add_roster(covey, file, agents, ranks):
    lines = "".join(f"{agent},{rank}\n" for agent, rank in zip(agents, ranks, strict=True))
    covey.write(Path(file).parent / "roster.csv", "agent,rank\n" + lines)
    covey.write(file, 'roster = "roster.csv"\n' + (covey.folder / file).read_text())


def test_ranks_give_the_plan_and_certificate_of_one_process(covey):
    assert check_same(covey, "solve", FLEET)["certificate"]["epsilon"] < 0.05
    covey.edit(FLEET, "epsilon = 0.05", "epsilon = 0.2\ndiscard = true")
    agents = check_same(covey, "solve", FLEET, counts=[3])["certificate"]["agents"]
    assert any(agent["discarded"] for agent in agents)


@pytest.mark.parametrize("method", ["default", "central", "tightening", "primal"])
def test_every_method_runs_on_ranks(covey, method):
    family, agents = ("units", 40) if method in ("default", "central") else ("charge", 120)
    model = make_fleet.generate(family, agents, seed=2, cap=5)
    fleet = make_fleet.write_fleet(model, covey.folder / "fleet")
    check_same(covey, "solve", fleet, "--method", method, "--rounds", 30, "--gap", 0.01, counts=[3])


def test_a_single_model_is_dealt_out_and_finished_centrally(covey):
    model, blocks = make_fleet.write(make_fleet.generate("units", 6, seed=1), covey.folder / "m")
    assert check_same(covey, "solve", model, "--blocks", blocks, "--gap", 1e-5, counts=[2])[
        "pooled"
    ]


def test_an_infeasible_fleet_is_explained_as_by_one_process(covey):
    limits = covey.folder / "examples/depot/limits.csv"
    limits.write_text(limits.read_text().replace(",33", ",11").replace(",35", ",11"))
    assert "This would do" in check_same(covey, "solve", FLEET, counts=[2], code=1)["message"]


@pytest.mark.parametrize(
    ("problem", "steps"),
    [
        ("examples/paper/ann_pat.toml", 2),
        ("examples/robots/guard.toml", 50),
        ("examples/devices/lossy.toml", 600),
        (HEATERS, 30),
    ],
)
def test_ranks_give_the_trajectory_of_one_process(covey, problem, steps):
    check_same(covey, "track", problem, "--steps", steps, "--regret")


# Each rank gets a network of its own and, in place of the examples, a folder with only its agents.
# It reaches mpirun by a veth pair on a bridge, and the other ranks by TCP across that.
HOSTS = """set -e
ip link add hub type bridge; ip addr add 198.18.0.1/24 dev hub; ip link set hub up
mount -t tmpfs none /run
for rank in 0 1 2; do
  ip netns add host$rank
  ip link add port$rank type veth peer name eth0 netns host$rank
  ip link set port$rank master hub up
  ip -n host$rank addr add 198.18.0.1$rank/24 dev eth0
  ip -n host$rank link set eth0 up; ip -n host$rank link set lo up
done
export PMIX_MCA_ptl_base_if_include=hub PMIX_MCA_ptl_base_remote_connections=1
mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,tcp \
  --mca btl_tcp_if_include 198.18.0.0/24 -n 3 sh host.sh "$@"
"""
HOST = """rank=$OMPI_COMM_WORLD_RANK
exec ip netns exec host$rank sh -ec '
  mount --bind disks/$0 examples; mount -t tmpfs none disks
  { readlink /proc/self/ns/net; find examples disks -name "*.lp"; } > seen$0
  exec "$@"' $rank "$@"
"""


@pytest.mark.parametrize("job", ["solve", "track"])
def test_ranks_on_separate_hosts_that_can_read_only_their_own_agents(covey, job):
    file = FLEET if job == "solve" else HEATERS
    folder = covey.folder / Path(file).parent
    agents = sorted((f.stem for f in folder.glob("*/*.lp")), reverse=True)
    ranks = [1 + k % 2 for k in range(len(agents))]  # The coordinator holds nobody.
    add_roster(covey, file, agents, ranks)
    covey.json(job, file, "--out", "one")
    for rank in range(3):
        others = [f"{agent}.*" for agent, own in zip(agents, ranks, strict=True) if own != rank]
        disk = covey.folder / f"disks/{rank}" / folder.name
        shutil.copytree(folder, disk, ignore=shutil.ignore_patterns(*others))
    covey.write("hosts.sh", HOSTS)
    covey.write("host.sh", HOST)
    words = [*ISOLATE[:2], "--mount", *ISOLATE[2:], "sh", "hosts.sh", covey.program + "-mpi"]
    done = subprocess.run(
        [*words, job, file, "--out", "many"],
        cwd=covey.folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert outcome(covey.folder / "many") == outcome(covey.folder / "one")
    seen = [(covey.folder / f"seen{rank}").read_text().split() for rank in range(3)]
    assert len({lines[0] for lines in seen}) == 3
    assert [len(lines) - 1 for lines in seen] == [ranks.count(rank) for rank in range(3)]


def test_a_rank_needs_only_its_own_lines_of_the_table_of_agents(covey):
    problem = 'steps = 20\nregret = true\nagents = "a.csv"\n[decision]\nx = {}\n'
    problem += '[aggregate]\nload = "x"\n'
    problem += '[cost]\nknown = "(x - wish)^4 + x^2 + load^2"\n'
    for folder, wishes in {"all": "1234", "0": "12  ", "1": "  34"}.items():
        covey.write(f"{folder}/p.toml", problem)
        rows = "".join(f"{agent},{wish}\n" for agent, wish in enumerate(wishes))
        covey.write(f"{folder}/a.csv", "agent,wish\n" + rows)
    enter = ["sh", "-c", 'cd $OMPI_COMM_WORLD_RANK; exec "$@"', "-"]
    spread = json.loads(mpi(covey, 2, "track", "p.toml", "--json", wrapper=enter).stdout)
    assert spread["regret"] == covey.json("track", "all/p.toml")["regret"]
    covey.edit("1/p.toml", "+ x^2", "+ 2 * x^2")
    assert "copies of this file" in mpi(covey, 2, "track", "p.toml", code=2, wrapper=enter).stderr


def test_bad_input_on_one_rank_ends_all_with_its_message_once(covey):
    covey.edit(f"examples/depot/vans/{VANS[2]}.csv", "\n", "\nmany,0.9\n")
    done = mpi(covey, 4, "solve", FLEET, "--out", "out", code=2)
    assert done.stderr.count(f"rank 2: examples/depot/vans/{VANS[2]}.csv:2") == 1
    assert (done.stdout, (covey.folder / "out").exists()) == ("", False)
    assert mpi(covey, 3, "solve", "missing.toml", code=2).stderr.count("missing.toml") == 1


@pytest.mark.parametrize(
    ("agents", "rank", "message"),
    [
        (VANS[1:], 0, f"agent '{VANS[0]}', of examples/depot/vans/{VANS[0]}.lp, is not listed"),
        ([*VANS, "ghost"], 1, "finds agent 'ghost'"),
        ([*VANS, VANS[0]], 0, "listed twice"),
        (VANS, 2, "roster.csv:2: there is no rank 2"),
    ],
)
def test_a_roster_must_match_the_agents_and_the_ranks(covey, agents, rank, message):
    add_roster(covey, FLEET, agents, [rank] * len(agents))
    assert message in mpi(covey, 2, "solve", FLEET, code=2).stderr


def ranks_of(launcher):
    lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
    return [int(pid) for file in lists for pid in file.read_text().split()]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGUSR1])
def test_a_signal_to_one_rank_ends_all(covey, number):
    arguments = ["track", "examples/devices/lossy.toml", "--steps", 10**8, "--no-regret", "--json"]
    words = command(covey, 3, *arguments, "--checkpoint", "run")
    with subprocess.Popen(words, cwd=covey.folder, stdout=subprocess.PIPE, text=True) as process:
        while not (covey.folder / "run").exists():
            assert process.poll() is None
            time.sleep(0.01)
        ranks = ranks_of(process)
        os.kill(ranks[-1], number)
        output = process.communicate(timeout=60)[0]
    assert not any(Path(f"/proc/{pid}/exe").exists() for pid in ranks)
    if number == signal.SIGKILL:
        assert (process.returncode, output) == (128 + number, "")
    else:
        assert json.loads(output)["status"] == "interrupted"


def test_ranks_killed_at_random_moments_resume_together(covey):
    arguments = ["track", "examples/building/votes.toml", "--steps", 150]
    mpi(covey, 2, *arguments, "--out", "whole")
    arguments += ["--out", "broken", "--checkpoint", "run", "--checkpoint-every", 0]

    def kill(launcher):
        for pid in ranks_of(launcher):
            subprocess.run(["kill", "-9", str(pid)], check=False)

    words = command(covey, 2, *arguments)
    assert kill_at_random_moments(words, covey.folder / "run", 300, kill, 1) > 0
    assert results(covey.folder / "broken") == results(covey.folder / "whole")
    assert "rank 0 of 2" in covey.refusal(*arguments[:4], "--checkpoint", "run")
    (covey.folder / "run.1").unlink()
    assert "run.1: this is missing" in mpi(covey, 2, *arguments, code=2).stderr


def test_only_the_mpi_program_links_mpi(covey):
    def libraries(program):
        return subprocess.run(["ldd", program], capture_output=True, text=True).stdout

    assert "libmpi" in libraries(covey.program + "-mpi")
    assert "libmpi" not in libraries(covey.program)
