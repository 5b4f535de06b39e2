"""Fails if a folder of src/ includes one that it may not. docs/architecture.md has the layers."""

import re
import sys
from pathlib import Path

BELOW_RISK = {"base", "formats", "page"}
BELOW_PRODUCTS = BELOW_RISK | {"risk"}
BELOW_FRONTS = BELOW_PRODUCTS | {"solve", "track", "charge", "jobs"}
# Beside these, a folder may include itself and the public headers.
MAY_INCLUDE = {
    "base": set(),
    "formats": {"base"},
    "page": {"base", "formats"},
    "risk": BELOW_RISK,
    "solve": BELOW_PRODUCTS,
    "track": BELOW_PRODUCTS,
    "charge": BELOW_PRODUCTS,
    "jobs": BELOW_FRONTS,
    "cli": BELOW_FRONTS,
    "mpi": BELOW_FRONTS | {"cli"},
}


def faults(source):
    for file in sorted(source.rglob("*")):
        if file.suffix not in (".h", ".cpp"):
            continue
        folder = file.relative_to(source).parts[0]
        allowed = MAY_INCLUDE[folder] | {folder, "covey"}
        for number, line in enumerate(file.read_text().splitlines(), 1):
            included = re.match(r'#include "([^/"]+)/', line)
            if included and included[1] not in allowed | {"hwy"}:
                yield f"{file}:{number}: {folder}/ may not include {included[1]}/"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parents[1] / "src")) or None)
