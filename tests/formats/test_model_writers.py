"""Awkward names and bounds, as modelling tools and other solvers really write them."""

import gzip
import shutil
import subprocess

import linopy
import pandas as pd
import pulp
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def optimum(covey, model):
    return covey.json("solve", model, "--gap", 0)["objective"]


def from_pulp(whole, binary="on"):
    """The optimum is 3 + 1 + 3 + 1."""
    model = pulp.LpProblem("p")
    x = pulp.LpVariable(whole, 0, None, "Integer")
    on = pulp.LpVariable(binary, cat="Binary")
    z = pulp.LpVariable("z", 0, 10, "Integer")
    below = pulp.LpVariable("below", None, -1)
    model += 3 * x + on + z - below
    model += 2 * x >= 1, "a_00:30"
    model += 2 * z >= 5, "b"
    model += 2 * on >= 1, "c"
    model += below + z <= 9, "d"
    return model


@pytest.mark.parametrize(
    ("whole", "binary"),
    [
        ("gen", "on"),
        ("bin", "on"),
        ("end", "on"),
        ("x", "gen"),
        ("Bin", "Gen"),
        ("bounds", "End"),
        ("x_2025-01-01 00:30:00", "on_(1, 'a')"),
    ],
)
def test_pulps_names(covey, whole, binary):
    from_pulp(whole, binary).writeLP(covey.folder / "m.lp")
    from_pulp(whole, binary).writeMPS(covey.folder / "m.mps")
    assert optimum(covey, "m.lp") == optimum(covey, "m.mps") == 8


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2025-01-01", periods=2, freq="h"),
        pd.Index(["north-east", "a+b"]),
        pd.Index([-1.5, -2.5]),
    ],
)
def test_linopys_coordinates(covey, index):
    model = linopy.Model()
    units = model.add_variables(0, 5, coords=[index.rename("at")], name="units", integer=True)
    model.add_constraints(units <= 3.5, name="room")
    model.add_objective(units.sum(), sense="max")
    model.to_file(covey.folder / "m.lp", explicit_coordinate_names=True, progress=False)
    assert optimum(covey, "m.lp") == 6


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.skipif(not shutil.which("cbc"), reason="needs Cbc")
def test_what_cbc_exports(covey, suffix):
    from_pulp("gen").writeMPS(covey.folder / "m.mps")
    command = ["cbc", "m.mps", "-presolve", "off", "-export", f"cbc.{suffix}", "-quit"]
    subprocess.run(command, cwd=covey.folder, check=True, capture_output=True)
    assert optimum(covey, next(covey.folder.glob("cbc.*"))) == 8


def pack(file):
    packed = file.with_name(file.name + ".gz")
    packed.write_bytes(gzip.compress(file.read_bytes()))
    file.unlink()
    return packed


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_a_gzipped_model_is_read_unless_it_is_damaged(covey, suffix):
    model = covey.folder / f"m.{suffix}"
    getattr(from_pulp("x"), f"write{suffix.upper()}")(model)
    packed = pack(model)
    blocks = pack(covey.folder / covey.write("m.dec", "NBLOCKS 1\nBLOCK 1\nb\n"))
    assert covey.json("solve", packed, "--blocks", blocks)["objective"] == 8
    whole = packed.read_bytes()
    for damaged in (whole[:-20], whole[:-8] + bytes(4) + whole[-4:]):
        packed.write_bytes(damaged)
        assert "cut short or damaged" in covey.refusal("solve", packed)


def test_gzipped_agents_keep_their_names_and_samples(covey):
    fleet = "examples/depot/fleet.toml"
    plain = covey.json("solve", fleet)
    for model in list(covey.folder.glob("examples/depot/vans/*.lp")):
        pack(model)
    covey.edit(fleet, "*.lp", "*.lp.gz")
    assert covey.json("solve", fleet) | {"seconds": 0} == plain | {"seconds": 0}
