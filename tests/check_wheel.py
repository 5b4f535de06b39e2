"""Builds a wheel, and tries it and a git+file:// install in a new environment: `./dev wheel`.

It builds the last commit twice, from a clone that is gone when the results run. With
CMAKE_CXX_COMPILER_LAUNCHER=ccache and a fixed SKBUILD_BUILD_DIR in the environment it is quicker.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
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

    def check(how):
        shutil.rmtree(clone)
        loaded = check_installed(python, prefix, folder / "elsewhere", {})
        assert not [file for file in loaded if file.startswith(sys.prefix) or "libmpi" in file]
        run(python, "-m", "pip", "uninstall", "--quiet", "--yes", "covey", env=inside)
        print(f"{how} gives the module and the program.")

    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clone, prefix = folder / "clone", folder / "env"
        python = prefix / "bin" / "python"
        run(tool, "env", "create", "--yes", "--quiet", "-p", prefix, "-f", ROOT / "environment.yml")
        inside = os.environ | {"CONDA_PREFIX": str(prefix), "PYTHONPATH": ""}
        inside["PATH"] = f"{prefix}/bin:{os.defpath}"
        offline = ["--quiet", "--no-build-isolation", "--no-index"]

        run("git", "clone", "--quiet", ROOT, clone)
        run(sys.executable, "-m", "pip", "wheel", *offline, "--no-deps", "-w", folder, clone)
        (wheel,) = folder.glob("*.whl")
        dist.mkdir(parents=True, exist_ok=True)
        run(python, "-m", "pip", "install", *offline, shutil.copy(wheel, dist), env=inside)
        check(wheel.name)

        run("git", "clone", "--quiet", ROOT, clone)
        run(python, "-m", "pip", "install", *offline, f"git+file://{clone}", env=inside)
        check("pip install git+file://")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
