"""Tries a wheel in a new environment of only Python and NumPy, and then beside the modelling tools.

python check_wheel.py FOLDER    # the last step of `./dev wheel`
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
MOST_BYTES = 40e6
# PyPSA 1.1's xarray cannot index the text of pandas 3.
NEIGHBOURS = (
    "pypsa>=1",
    "pandas<3",
    "pyomo",
    "pulp",
    "highspy",
    "pyarrow-core",
    "libparquet",
    "pytest",
)
TESTS = "host", "live_models", "program", "pypsa"
JOBS = """
import covey, json, pathlib
results = covey.solve("depot/fleet.toml"), covey.track("robots/guard.toml")
maps = pathlib.Path("/proc/self/maps").read_text().split()
print(json.dumps([covey.__file__, maps, *(result.to_dict() for result in results)]))
"""


def check_installed(python, prefix, folder, environment):
    """Runs both jobs through the module and the program. Returns the files that Python loaded."""

    def output(*command):
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment))

    shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    file, loaded, solved, tracked = output(python, "-c", JOBS)
    assert Path(file).resolve().is_relative_to(prefix.resolve())
    assert all(Path(file).with_name(name).is_file() for name in ("py.typed", "_core.pyi"))
    assert (solved["status"], tracked["status"]) == ("optimal", "completed")
    program = prefix / "bin" / "covey"
    assert (
        output(program, "solve", "depot/fleet.toml", "--json")["objective"] == solved["objective"]
    )
    assert output(program, "track", "robots/guard.toml", "--json")["regret"] == tracked["regret"]
    return loaded


def main(dist):
    def run(*command, **options):
        subprocess.run(command, check=True, **options)

    (wheel,) = dist.glob("*.whl")
    assert wheel.stat().st_size < MOST_BYTES
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    with tempfile.TemporaryDirectory() as name:
        prefix = Path(name, "env")
        python, version = prefix / "bin" / "python", sysconfig.get_python_version()
        into = "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"
        alone = {"PATH": f"{prefix}/bin:{os.defpath}", "PYTHONDONTWRITEBYTECODE": "1"}
        run(tool, "create", *into, f"python={version}", "numpy", "pip")
        run(python, "-m", "pip", "install", "--quiet", "--no-index", wheel, env=alone)
        loaded = check_installed(python, prefix, Path(name, "elsewhere"), alone)
        assert not [file for file in loaded if file.startswith((sys.prefix, str(ROOT)))]
        print(f"{wheel.name}, {wheel.stat().st_size / 1e6:.1f} MB, runs with only NumPy.")

        run(tool, "install", *into, *NEIGHBOURS, "binutils")
        tests = [f"tests/python/test_python_{name}.py" for name in TESTS]
        run(python, "-m", "pytest", "-q", *tests, cwd=ROOT, env=alone)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
