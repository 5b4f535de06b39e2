"""Builds a wheel of the last commit that carries its own libraries: `./dev wheel`.

    python build_wheel.py FOLDER

pip builds it from a git URL, as a user's pip would. auditwheel then copies in the libraries, under
names of their own so that they never meet another copy in the process.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The packages whose code is in the wheel, and whose licences go with it.
CARRIED = {
    *("highs", "libhwy", "tbb", "fmt", "libiconv", "libutf8proc", "libzlib", "mimalloc"),
    *("eigen", "libboost-headers", "tomlplusplus", "nlohmann_json", "cli11", "nanobind"),
}


def run(module: str, *arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], check=True)


def add_licences(folder: Path) -> None:
    for record in Path(sys.prefix, "conda-meta").glob("*.json"):
        package = json.loads(record.read_text(encoding="utf-8"))
        if package["name"] in CARRIED:
            source = Path(package["link"]["source"], "info", "licenses")
            shutil.copytree(source, folder / package["name"])


def main(dist: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        offline = "--quiet", "--no-build-isolation", "--no-index", "--no-deps"
        run("pip", "wheel", *offline, "-w", folder / "bare", f"git+file://{ROOT}")
        run("auditwheel", "repair", "-w", folder / "whole", *folder.glob("bare/*.whl"))
        run("wheel", "unpack", "-d", folder / "open", *folder.glob("whole/*.whl"))
        (contents,) = folder.glob("open/*")
        add_licences(next(contents.glob("*.dist-info")) / "licenses" / "third_party")
        shutil.rmtree(dist, ignore_errors=True)
        dist.mkdir(parents=True)
        run("wheel", "pack", "-d", dist, contents)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
