"""`python -m covey`, which is a wheel's program, and Parquet through pyarrow."""

import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet
import pytest

import covey

FLEET = 'coupling = "l.csv"\n[[agents]]\nmodels = "a.lp"\nrhs = { need = "kwh" }\n'


def module(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.fixture
def fleet(program):
    program.write("a.lp", "Min\nx\nst\nneed: x >= 7\nEnd\n")
    program.write("l.csv", "row,min,max\n")
    return program.write("f.toml", FLEET)


def test_the_module_runs_as_the_program(program, fleet):
    others = {"note": ["a", None], "trip": [[1], []], "stop": [{"x": 1}, None]}
    pyarrow.parquet.write_table(pa.table({**others, "kwh": ["9.5", "3"]}), "a.parquet")
    assert json.loads(module("-m", "covey", "solve", fleet, "--json").stdout)["objective"] == 9.5
    assert module("-m", "covey", "--version").stdout == f"covey {covey.__version__}\n"
    refused = module("-m", "covey", "solve", "absent.toml")
    assert (refused.returncode, refused.stderr) == (2, program.refusal("solve", "absent.toml"))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, None], "column 'kwh' is empty"),
        (["1", "many"], "values of type text"),
        ([[1], [2]], "column 'kwh' holds"),
        (None, "cannot be read as Parquet"),
    ],
)
def test_a_fault_in_parquet_is_named_as_the_program_names_it(program, fleet, cells, message):
    program.write("a.parquet", "kwh\n1\n")
    if cells:
        pyarrow.parquet.write_table(pa.table({"kwh": cells}), "a.parquet")
    with pytest.raises(covey.InputError, match=message):
        covey.solve(fleet)
    assert message in program.refusal("solve", fleet)


def test_without_pyarrow_the_error_names_it(program, fleet):
    pyarrow.parquet.write_table(pa.table({"kwh": [1]}), "a.parquet")
    code = "import sys, covey; sys.modules['pyarrow'] = None; covey.solve('f.toml')"
    assert "a.parquet: Parquet is read through pyarrow. Install" in module("-c", code).stderr
