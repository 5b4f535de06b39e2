"""`covey solve MODEL`, with the blocks left to covey."""

import csv
import json
import os
import random
from pathlib import Path

import pytest

import make_classics
import make_homes
import make_wide
from block_model import SHARED, write_lines

LINKED = """Minimize
 cost: 3 size + 5 buy_1 + 4 buy_2
Subject To
 need_1: size + buy_1 >= 2
 need_2: size + buy_2 >= 3
General
 size buy_1 buy_2
End
"""
CLASSICS = Path(os.environ.get("COVEY_DATA", "absent"), "classics", "instances.csv")


def check_found(covey, model):
    model = model.disguised()
    write_lines(covey.folder / "m.mps", model.mps_lines())
    assert covey.run("solve", "m.mps", "--time-limit=0", "--out=out").returncode in (0, 1)
    blocks, shared = (covey.folder / "out/blocks.dec").read_text().split("MASTERCONSS")
    found = [{model.rows[r].block for r in b.split()[1:]} for b in blocks.split("\nBLOCK ")[1:]]
    meant = {row.block for row in model.rows.values()} - {SHARED}
    assert sorted(map(sorted, found)) == [[block] for block in sorted(meant)]
    assert {model.rows[r].block for r in shared.split()} == {SHARED}


def test_homes_are_found_behind_their_feeders(covey):
    check_found(covey, make_homes.build(12, feeders=2, days=3))


@pytest.mark.parametrize("substation", [False, True])
def test_vans_are_found_behind_their_feeders(covey, substation):
    check_found(covey, make_wide.feeders(20, random.Random(1), substation))


@pytest.mark.skipif(not CLASSICS.exists(), reason="needs COVEY_DATA")
@pytest.mark.parametrize("family", make_classics.FAMILIES)
def test_the_textbook_blocks_of_each_family_are_found(covey, family):
    lines = csv.DictReader(CLASSICS.read_text().splitlines())
    line = next(line for line in lines if line["family"] == family)
    text = (CLASSICS.parent / line["raw"]).read_text(encoding="latin-1")
    check_found(covey, make_classics.FAMILIES[family](text, line["argument"]))


def test_the_blocks_that_are_written_give_the_same_run(covey):
    make_homes.build(8, integer=False, days=3).write(covey.folder / "m")
    found = covey.json("solve", "m.mps", "--out=out")
    assert found["split"] == {"found": True, "blocks": 8, "shared_rows": 96, "linking_variables": 0}
    written = (covey.folder / "out/blocks.dec").read_text()
    given = covey.json("solve", "m.mps", "--blocks=out/blocks.dec", "--out=out")
    assert given["split"] == found["split"] | {"found": False}
    assert given["objective"] == found["objective"]
    assert (covey.folder / "out/blocks.dec").read_text() == written


def test_a_linking_variable_is_solved(covey):
    covey.write("m.lp", LINKED)
    covey.write("m.dec", "NBLOCKS 2\nBLOCK 1\nneed_1\nBLOCK 2\nneed_2\nLINKINGVARS\nsize\n")
    result = covey.run("solve", "m.lp", "--blocks=m.dec", "--out=out")
    assert "2 given, with 0 shared rows and 1 linking variable" in result.stdout
    plan = (covey.folder / "out/plan.csv").read_text().split()
    assert {"master,size,3", "1,size,3", "2,size,3", "2,buy_2,0"} <= set(plan)


def test_a_model_without_structure_goes_to_highs(covey):
    covey.write("m.lp", LINKED)
    assert "HiGHS gets the whole model" in covey.run("solve", "m.lp").stdout
    summary = covey.json("solve", "m.lp")
    assert (summary["objective"], summary["split"]["found"]) == (9, False)


def test_a_linear_programme_without_blocks_has_its_duals(covey):
    """The textbook's: 3 x + 5 y is 36 at most, and the rows are worth 0, 1.5 and 1."""
    rows = "a: x <= 4\n b: 2 y <= 12\n c: 3 x + 2 y <= 18"
    covey.write("m.lp", f"Maximize\n 3 x + 5 y\nSubject To\n {rows}\nEnd\n")
    assert covey.json("solve", "m.lp", "--out=out")["objective"] == pytest.approx(36)
    table = csv.DictReader((covey.folder / "out/duals.csv").read_text().splitlines())
    duals = {line["row"]: float(line["dual"]) for line in table}
    assert duals == pytest.approx({"a": 0, "b": 1.5, "c": 1})
    covey.edit("m.lp", "End", "General\n x\nEnd")
    covey.json("solve", "m.lp", "--out=out")
    assert not (covey.folder / "out/duals.csv").exists()


@pytest.mark.skipif(not CLASSICS.exists(), reason="needs COVEY_DATA")
def test_shared_rows_that_look_like_the_blocks_own_are_found(covey):
    noswot = CLASSICS.parent.parent / "milp/gcg/noswot.mps"
    summary = json.loads(covey.run("solve", noswot, "--time-limit=0", "--json").stdout)
    assert summary["split"]["blocks"] == 5
    assert summary["split"]["shared_rows"] <= 17  # As many as GCG's own .dec file has.
