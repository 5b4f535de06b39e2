"""Finds the blocks of models that are shuffled and renamed, beside being given them.

    python blocks.py DATA [--solve SECONDS] [NAME ...]

DATA is the folder of public data. A NAME picks the models that start with it.
"""

import argparse
import csv
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import covey
import make_classics
import make_homes
import make_pypsa
import make_uc
import make_wide
from block_model import Model, write_lines


def models(data: Path) -> Iterator[tuple[str, Callable[[], Model]]]:
    for line in csv.DictReader((data / "classics/instances.csv").read_text().splitlines()):
        text = (data / "classics" / line["raw"]).read_text(encoding="latin-1")
        yield line["name"], partial(make_classics.FAMILIES[line["family"]], text, line["argument"])
    for case in sorted(data.glob("uc/*.json")):
        yield f"uc_{case.stem}", partial(make_uc.build, json.loads(case.read_text()))
    yield "pypsa", partial(make_pypsa.read_model, data / "pypsa/nine_buses")
    yield "homes", partial(make_homes.build, 200, feeders=4)
    yield "feeders", partial(make_wide.feeders, 100, random.Random(1), substation=True)
    yield "batteries", partial(make_wide.batteries, 1000, random.Random(1))


def measure(model: Path, blocks: Path | None, seconds: float) -> str:
    began = time.process_time()
    fleet = covey.Fleet.read(model, blocks)
    text = (
        f"{len(fleet):5} agents {len(fleet.limits):5} limits {time.process_time() - began:6.3f} s"
    )
    if seconds:
        result = covey.solve(fleet, time_limit=seconds, threads=1)
        text += f", {result.status:8} {time.process_time() - began:6.2f} s"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--solve", type=float, default=0, help="also solve, for at most this long")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        mps, dec = Path(folder, "m.mps"), Path(folder, "m.dec")
        for name, build in models(options.data):
            if name.startswith(tuple(options.names)):
                model = build().disguised()
                write_lines(mps, model.mps_lines())
                write_lines(dec, model.dec_lines())
                given, found = (measure(mps, blocks, options.solve) for blocks in (dec, None))
                print(f"{name:30} given: {given} | found: {found}", flush=True)


if __name__ == "__main__":
    main()
