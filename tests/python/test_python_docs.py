"""The README, the manual, the examples and the stubs say what the module does."""

import ast
import inspect
import operator
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import covey

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readme_solves_a_pyomo_model():
    names = {}
    exec(blocks("README.md")[0], names)
    # The vans need 367.5 kWh, which fill the cheapest hours in turn.
    assert names["m"].cost() == pytest.approx(100 * (0.11 + 0.12 + 0.15) + 67.5 * 0.21)


def test_the_readme_solves_and_certifies_in_ten_lines(capsys):
    code, names = blocks("README.md")[1], {}
    assert len(code.splitlines()) <= 10
    exec(code, names)
    assert capsys.readouterr().out.startswith(re.search(r"# (optimal .*)\.\.\.", code)[1])
    on = names["result"].plan.variable("on")
    assert on.shape == (20, 12)
    assert (11 * on.sum(axis=1) >= names["logs"].max(axis=1)).all()
    assert (11 * on.sum(axis=0) <= 88).all()


def test_the_readme_tracks_in_ten_lines():
    code, names = blocks("README.md")[2], {}
    assert len(code.splitlines()) <= 10
    exec(code, names)
    result = names["result"]
    assert (result.status, result.trajectory["x"].shape) == ("completed", (301, 30))
    # 2 (x - wish) = 2 price load / 3, and so load (3 + price / 3) = 30 - 23.
    price = 1 + np.sin(300 / 40)
    optimum = np.linspace(21, 25, 30) + price * 7 / (9 + price)
    assert result.decisions["x"] == pytest.approx(optimum, rel=0.01)


def test_the_manual_runs(program):
    names = {}
    for code in blocks("docs/python.md"):
        exec(code, names)
    assert names["again"].status == "optimal"
    assert names["tracker"].decisions["x"] == pytest.approx(5 / 1.5, abs=0.05)


def run_example(name, capsys):
    runpy.run_path(str(ROOT / "examples" / "python" / name), run_name="__main__")
    return capsys.readouterr().out


def test_pyomos_models_hold_the_plan(capsys):
    output = run_example("pyomo_fleet.py", capsys)
    costs = [float(cost) for cost in re.findall(r"charges in hours .*, for (.*)", output)]
    assert len(costs) == 6
    assert sum(costs) == pytest.approx(float(re.search(r"  cost +(.*)", output)[1]))


def test_late_ratings_teach_the_thermostats(capsys):
    offsets = ast.literal_eval(run_example("late_ratings.py", capsys).split("wishes by ")[1])
    # 4 * 0.5 * offset = 2 * 0.2 * load / 3, with load = (7 - offset) / 3.
    assert offsets == pytest.approx([7 / 46] * 12, abs=0.15)


def test_the_stub_has_the_modules_names():
    def public(owner):
        return {name for name in vars(owner) if not name.startswith("_")}

    body = ast.parse((ROOT / "python/covey/_core.pyi").read_text()).body
    nodes = {node.name: node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef)}

    def members(name):
        own = {node.name for node in nodes[name].body if isinstance(node, ast.FunctionDef)}
        bases = (members(base.id) for base in nodes[name].bases if base.id in nodes)
        return own.union(*bases) - {"__init__"}

    real = {name for name, node in nodes.items() if not node.decorator_list}
    assert real | {"tables"} == public(covey._core)
    for name in real:
        if isinstance(nodes[name], ast.ClassDef):
            assert members(name) == public(getattr(covey._core, name)), name


def test_a_type_checker_sees_through_the_package(tmp_path):
    (tmp_path / "user.py").write_text(
        'import covey\nreveal_type(covey.solve("f", gapp=1).certificate.epsilon)'
    )
    command = [sys.executable, "-m", "mypy", "user.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.search(r'Revealed type is "(builtins.)?float"', output), output
    assert 'Unexpected keyword argument "gapp"' in output


@pytest.mark.parametrize(
    "name", ["solve", "certify", "samples", "track", "charge.plan", "charge.backtest"]
)
def test_both_fronts_and_the_manual_have_each_option(program, name):
    function = operator.attrgetter(name)(covey)
    usage = program.run(*name.split("."), "--help").stdout
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for option in covey._core.tables[function.__name__]:
        flag = option["name"].replace("_", "-")
        assert f"--{flag}" in usage
        assert re.search(f"--(no-)?{flag}", manual), flag
        assert option["name"] in inspect.signature(function).parameters
        assert re.search(rf"\b{option['name']}\b", function.__doc__)


def test_signatures_show_the_real_defaults():
    assert inspect.signature(covey.solve).parameters["gap"].default == 1e-3
    assert inspect.signature(covey.charge.plan).parameters["epsilon"].default == 0.05


@pytest.mark.parametrize("module", [covey, covey.charge])
def test_everything_public_has_a_docstring(module):
    for name in set(module.__all__) - {"__version__"}:
        assert inspect.getdoc(getattr(module, name)), name
