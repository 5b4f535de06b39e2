"""Files as people save them, through each command, and input past the stated limits."""

import csv
import io
import os
import resource
import subprocess
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FLEET = """coupling = "limits.csv"
[[agents]]
models = "vans/*.lp"
rhs = { need = "énergie_kwh" }
"""
PROBLEM = """agents = "agents.csv"
series = "series.csv"
roster = "roster.csv"
[decision]
x = { start = "x0", min = -50, max = 5000 }
[aggregate]
load = "gain * x"
[cost]
known = "(x - price / 10)^2 + 0.1 * load^2"
[user]
simulated = "0.5 * (x - 3)^2"
history = "ratings.csv"
[network]
graph = "edges.csv"
"""
VAN = "min\n {} x\nst\n need: x >= 0\n réseau: x <= 0\nbounds\n x <= 90\nend\n"
FILES = {
    "fleet.toml": FLEET,
    "vans/café.lp": VAN.format(1),
    "vans/dairy.lp": VAN.format(2),
    "limits.csv": "row,min,max\nréseau,-0.5,80.25\n",
    "plan.csv": "agent,variable,value\ncafé,x,20.5\ndairy,x,30.125\n",
    "multipliers.csv": "row,price\nréseau,0.25\n",
    "problem.toml": PROBLEM,
    "agents.csv": "name,x0,gain\nAnna,1.5,0.25\nBo,-2,1.125\nCy,0,0.5\n",
    "series.csv": "date,price\n2024-03-01,45.04\n2024-03-02,-3.5\n2024-03-13,1234.5\n",
    "roster.csv": "agent,rank\n0,0\n1,0\n2,1\n",
    "ratings.csv": "agent,x,rating\n0,1.5,20.25\n0,2,19\n1,-1,8\n",
    "edges.csv": "from,to,weight\n0,1,0.25\n1,2,0.125\n",
} | {
    f"{folder}/{van}.csv": "day,énergie_kwh\n"
    + "".join(f"{day},{first + day * 7 % 60 / 8}\n" for day in range(60))
    for folder, van, first in [
        ("vans", "café", 10),
        ("vans", "dairy", 20),
        ("unseen", "café", 13.2),
        ("unseen", "dairy", 21.3),
    ]
}
CHARGING = [f"--{name}=examples/charging/{name}.csv" for name in ("history", "prices", "cars")]
COMMANDS = [
    ("solve", "fleet.toml", "--start", "multipliers.csv"),
    ("certify", "fleet.toml", "--plan", "plan.csv", "--holdout", "unseen"),
    ("samples", "fleet.toml"),
    ("track", "problem.toml"),
    ("charge", "plan", *CHARGING, "--limit", 30),
]


@pytest.fixture
def site(covey):
    for name, text in FILES.items():
        covey.write(name, text)
    return covey


def results(covey):
    summaries = [covey.json(*command, "--threads", 1) for command in COMMANDS]
    return [
        {k: v for k, v in each.items() if "seconds" not in k and k != "readings"}
        for each in summaries
    ]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def continental(rows):
    def cell(text):
        return text.replace(".", ",").replace("-", "\N{MINUS SIGN}") if "." in text else text

    return "sep=;\r\n" + written([map(cell, row) for row in rows], delimiter=";")


def dressed(rows):
    header = [f" {name.replace('_', ' ').upper()}" for name in rows[0]]
    lines = [["Our figures"], [], header, rows[1], [], *rows[2:], [], ["Source: our meters"]]
    return written([line + [""] * (len(header) + 2 - len(line)) for line in lines])


def indexed(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).to_csv()


def padded(rows):
    return written([[f"\xa0{cell} " for cell in row] for row in rows], quoting=csv.QUOTE_ALL)


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: continental(rows).encode("utf-8-sig"),
        lambda rows: written(rows, delimiter="\t").encode("utf-16"),
        lambda rows: dressed(rows).encode(),
        lambda rows: unicodedata.normalize("NFD", indexed(rows)).encode(),
        lambda rows: padded(rows).encode(),
    ],
    ids=["continental", "unicode text", "dressed", "pandas on a mac", "quoted"],
)
def test_every_table_gives_the_same_result_however_it_was_saved(site, save):
    clean = results(site)
    tables = [name for name in FILES if name.endswith(".csv")]
    for name in tables + [option.split("=")[1] for option in CHARGING]:
        file = site.folder / name
        file.write_bytes(save(list(csv.reader(file.read_text(encoding="utf-8").splitlines()))))
    assert results(site) == clean


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_and_models_from_windows_give_the_same_result(site, encoding):
    clean = results(site)
    site.edit("fleet.toml", '"vans/*.lp"', r"'vans\*.lp'")
    for name in ("fleet.toml", "problem.toml", "vans/café.lp"):
        file = site.folder / name
        file.write_text(file.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert results(site) == clean


def test_a_folder_from_a_mac_gives_the_same_result(site):
    clean = results(site)
    for file in list(site.folder.glob("*/café.*")):
        file.rename(file.with_name(unicodedata.normalize("NFD", file.name)))
    (site.folder / "vans/._dairy.lp").write_bytes(b"\0\5\x16\7")
    assert results(site) == clean


def test_parquet_gives_the_same_result_as_csv(site):
    clean = results(site)
    site.edit("problem.toml", "agents.csv", "agents.parquet")
    for name, kind in (("agents.csv", None), ("vans/dairy.csv", str), ("unseen/café.csv", None)):
        file = site.folder / name
        pd.read_csv(file, dtype=kind).to_parquet(file.with_suffix(".parquet"))
        file.unlink()
    assert results(site) == clean


@pytest.mark.parametrize("spare", [["a", "b"], {"x": 1, "note": "b"}], ids=["list", "record"])
def test_nested_parquet_columns_matter_only_if_they_are_used(site, spare):
    clean = results(site)
    file = site.folder / "vans/dairy.csv"
    table = pa.table(pd.read_csv(file))
    table = table.add_column(0, "tags", pa.array([spare] * len(table)))
    pq.write_table(table, file.with_suffix(".parquet"))
    file.unlink()
    assert results(site) == clean
    pq.write_table(table.rename_columns(["énergie_kwh", "a", "b"]), file.with_suffix(".parquet"))
    assert "lists or records" in site.refusal("solve", "fleet.toml")


@pytest.mark.parametrize(
    ("old", "new", "cure"),
    [
        ('"limits.csv"', "“limits.csv”", ":1: an accent or sign stands outside quotes. Replace"),
        ("vans/*.lp", r"vans\*.lp", "Write a path with /"),
        ("limits.csv", r"data\new.csv", "Write the path with /"),
        ("[[agents]]", "[certificate]\nepsilon = 0,05\n[[agents]]", "numbers with a point"),
        ("need", "besoin_é", "Put its key or value in quotes"),
        ("coupling", "Couplng", "Did you mean 'coupling'?"),
        ("énergie_kwh", "energie_kwh", "Did you mean 'énergie_kwh'?"),
    ],
)
def test_a_slip_in_toml_names_its_cure(site, old, new, cure):
    site.edit("fleet.toml", old, new)
    assert cure in site.refusal("solve", "fleet.toml")


@pytest.mark.parametrize("name", ["fleet.toml", "limits.csv", "plan.csv", "vans/dairy.csv"])
def test_a_name_in_windows_1252_is_refused_with_the_cure(site, name):
    (site.folder / name).write_text(FILES[name], encoding="cp1252")
    assert "file as UTF-8" in site.refusal("certify", "fleet.toml", "--plan", "plan.csv")


def test_a_plan_is_read_back_whatever_its_names(site):
    model = VAN.format(2).encode().replace(b"x", b"caf\xe9")
    (site.folder / "vans/dairy.lp").unlink()
    (site.folder / "vans/-dairy .lp").write_bytes(model)
    (site.folder / "vans/dairy.csv").rename(site.folder / "vans/-dairy .csv")
    solved = site.json("solve", "fleet.toml", "--out", "out")
    assert r"caf\xe9" in (site.folder / "out/plan.csv").read_text(encoding="utf-8")
    checked = site.json("certify", "fleet.toml", "--plan", "out/plan.csv")
    assert checked["objective"] == solved["objective"]


def test_running_out_of_memory_is_reported(covey):
    if "COVEY_SANITIZED" in os.environ:
        pytest.skip("a sanitizer reserves far more memory than the cap")
    covey.write("p.toml", 'steps = 1\nagents = 6000\n[decision]\nx = {}\n[cost]\nknown = "x^2"\n')
    covey.edit("p.toml", "[cost]", '[network]\ngraph = "complete"\n[cost]')

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    command = [covey.program, "track", "p.toml", "--threads=1"]
    done = subprocess.run(command, cwd=covey.folder, preexec_fn=cap, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:20]) == (1, "covey: out of memory")


def capped_refusal(covey, *arguments):
    """As covey.refusal, but within 2 GB of memory and 5 seconds of processor time."""
    if "COVEY_SANITIZED" in os.environ:
        pytest.skip("a sanitizer reserves far more memory than the cap")

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    def run(*given):
        command = [covey.program, *given]
        pipes = {"capture_output": True, "text": True}
        return subprocess.run(command, cwd=covey.folder, preexec_fn=cap, check=False, **pipes)

    done = run(*arguments, "--threads", "1")
    if done.returncode != 2 and "Sanitizer" in run("--version").stderr:
        pytest.skip("the address sanitizer cannot start under a cap")
    assert done.returncode == 2, done.stderr
    return done.stderr


def problem(agents=2, size=1, cost="sum(x^2)", rest=""):
    return (
        f"steps = 2\nagents = {agents}\ncost.known = '{cost}'\naggregate.load = 'sum(x)'\n"
        f"decision.x = {{ size = {size} }}\n{rest}"
    )


USER = "[user]\nsimulated = 'sum(x^2)'\n"
PAST_A_LIMIT = {
    "brackets in TOML": (problem(rest="a = " + "[" * 100_000), "nested over 32"),
    "parts of a key": (problem(rest="a." * 100_000 + "a = 1"), "nested over 32"),
    "key": (problem(rest="a" * 1001 + " = 1"), "over 1000 bytes"),
    "brackets in a formula": (problem(cost="(" * 100_000), "nested over 200"),
    "idle operations": (problem(size=10_000, cost="x" + "+0" * 100_000), "operations"),
    "doubling definitions": (
        problem(
            cost="sum(d40)",
            rest="[define]\nd0 = 'x'\n"
            + "".join(f"d{k + 1} = '[d{k}, d{k}]'\n" for k in range(40)),
        ),
        "operations",
    ),
    "vector": (problem(size=10_001), "from 1 to 10000"),
    "vectors": (
        problem(rest="".join(f"decision.y{k} = {{ size = 10000 }}\n" for k in range(5000))),
        "over 1000000 components",
    ),
    "agents": (problem(agents=100_000_001), "from 1 to 100000000"),
    "edges": (problem(agents=1_000_000, rest="network.graph = 'complete'"), "edges"),
    "width": (problem(rest=USER + "width = 4097"), "from 1 to 4096"),
    "queries": (problem(rest=USER + "queries = 100001"), "from 0 to 100000"),
    "agents in memory": (problem(agents=100_000_000), "GB of memory"),
    "agents by vectors": (problem(agents=1_000_000, size=10_000), "GB of memory"),
    "agents by queries": (problem(agents=100_000, rest=USER + "queries = 100000"), "GB of memory"),
    "layers by width": (
        problem(rest=USER + "learner = 'mlp'\nlayers = 1000\nwidth = 4096"),
        "GB of memory",
    ),
    "queries by width": (
        problem(rest=USER + "learner = 'mlp'\nlayers = 2\nwidth = 4096\nqueries = 100000"),
        "GB of memory",
    ),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_problem_past_a_limit_is_refused_at_once(covey, name):
    text, message = PAST_A_LIMIT[name]
    assert message in capped_refusal(covey, "track", covey.write("p.toml", text))


@pytest.mark.parametrize(
    ("name", "start", "size", "message"),
    [
        ("limits.csv", b"a" * 5000, 4_000_000_001, "over 4000 MB"),
        ("fleet.toml", b"a" * 5000, 64_000_001, "over 64 MB"),
        ("limits.csv", b"", 3_000_000_000, "not UTF-8 text"),
        ("limits.csv", b"row" + b"," * 1_000_000, 0, "over 1000000 cells"),
        ("m.mps", b"a" * 5000, 30_000_000_000, "this line has over 16 MB"),
    ],
    ids=["table", "settings", "binary", "columns", "line"],
)
def test_a_file_past_a_limit_is_refused_at_once(site, name, start, size, message):
    with (site.folder / name).open("wb") as file:
        file.write(start)
        file.truncate(max(size, len(start)))  # Sparse, so it takes no room.
    given = ["m.mps", "--blocks", "limits.csv"] if name == "m.mps" else ["fleet.toml"]
    refusal = capped_refusal(site, "solve", *given)
    (site.folder / name).unlink()
    assert message in refusal


@pytest.mark.parametrize("name", ["/dev/zero", "vans"])
def test_only_a_plain_file_is_read(site, name):
    assert "not a plain file" in capped_refusal(site, "certify", "fleet.toml", "--plan", name)
    assert "not a plain file" in capped_refusal(site, "track", name)


def test_parquet_that_unpacks_hugely_is_refused_or_left_packed(site):
    site.edit("problem.toml", "series.csv", "series.parquet")
    file = site.folder / "series.parquet"
    gaps = pa.table({"price": pa.nulls(10_000_000)})
    with pq.ParquetWriter(file, gaps.schema) as writer:
        for _ in range(51):
            writer.write_table(gaps, row_group_size=len(gaps))
    assert "over 500 million cells" in capped_refusal(site, "track", "problem.toml")
    repeated = pa.DictionaryArray.from_arrays([0] * 100_000, ["a" * 100_000])
    pq.write_table(pa.table({"price": repeated}), file, store_schema=False)
    assert "Store it as numbers" in capped_refusal(site, "track", "problem.toml")
