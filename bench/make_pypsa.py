"""Writes a gzipped LP model that minimizes, with its gzipped .dec file, in the generators' forms.

python make_pypsa.py DATA/pypsa/nine_buses OUT    # OUT.mps, OUT.dec and OUT/fleet.toml
"""

import argparse
import gzip
import tempfile
from itertools import pairwise
from pathlib import Path

import highspy

from block_model import SHARED, Model, Row, Variable


def read_blocks(dec: str) -> dict[str, int]:
    """The block of each row that is listed in one."""
    blocks: dict[str, int] = {}
    for section in dec.partition("MASTERCONSS")[0].split("\nBLOCK ")[1:]:
        number, *rows = section.split()
        blocks |= dict.fromkeys(rows, int(number))
    return blocks


def read_model(stem: Path) -> Model:
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    with tempfile.TemporaryDirectory() as scratch:
        plain = Path(scratch, "model.lp")
        plain.write_bytes(gzip.decompress(Path(f"{stem}.lp.gz").read_bytes()))
        highs.readModel(str(plain))
    lp, model = highs.getLp(), Model()
    blocks = read_blocks(gzip.decompress(Path(f"{stem}.dec.gz").read_bytes()).decode())
    for name, lower, upper in zip(lp.row_names_, lp.row_lower_, lp.row_upper_, strict=True):
        model.rows[name] = Row(blocks.get(name, SHARED), {}, lower, upper)
    rows = list(model.rows.values())
    index, values = lp.a_matrix_.index_, lp.a_matrix_.value_
    columns = zip(lp.col_names_, lp.col_cost_, lp.col_lower_, lp.col_upper_, strict=True)
    for (name, cost, lower, upper), kind, (first, end) in zip(
        columns, lp.integrality_, pairwise(lp.a_matrix_.start_), strict=True
    ):
        block = SHARED
        for k in range(first, end):
            rows[index[k]].terms[name] = values[k]
            block = max(block, rows[index[k]].block)
        integer = kind == highspy.HighsVarType.kInteger
        model.variables[name] = Variable(block, cost, lower, upper, integer)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="path without .lp.gz and .dec.gz")
    parser.add_argument("out", type=Path, help="path without the extension")
    options = parser.parse_args()
    read_model(options.model).write(options.out)


if __name__ == "__main__":
    main()
