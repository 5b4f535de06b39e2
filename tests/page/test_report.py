"""Reports in a real browser, the result folder on a real full disk, and progress on a terminal."""

import calendar
import contextlib
import csv
import fcntl
import json
import os
import pty
import re
import resource
import select
import shutil
import signal
import struct
import subprocess
import termios

import pytest

from browser import Browser, find_chromium
from make_fleet import generate, write

FLEET = "examples/depot/fleet.toml"
VOTES = "examples/building/votes.toml"
ENDLESS = ["track", "examples/robots/guard.toml", "--steps", "100000000", "--no-regret"]
LIMITS, ROUNDS = "Use of the shared limits", "Bound and cost by round"
USERS = "Who uses each limit"
RISKS = ["Risk of the whole fleet", "Risk by agent"]
TRACKED = ["Distance from the optimum", "Average dynamic regret", "Decisions over time"]
PEOPLE = "What was learned about each person"


@pytest.fixture(scope="module")
def browser():
    program = find_chromium()
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs Chromium")
    with contextlib.closing(Browser(program)) as opened:
        yield opened


def report(covey, *arguments, code=0):
    shutil.rmtree(covey.folder / "out", ignore_errors=True)
    result = covey.run(*arguments, "--out", "out")
    assert result.returncode == code, result.stderr
    return covey.folder / "out/report.html"


def look(browser, page, width=1000):
    """Checks that the page is sound, and returns the first chart under each title."""
    charts = browser.open(page, width)
    assert not browser.errors, "console errors"
    assert not browser.requests, "requests"
    assert all(chart.drawn for chart in charts), "blank charts"
    assert browser.evaluate("document.documentElement.scrollWidth") <= width, "too wide"
    assert not [label for chart in charts for label in chart.labels if "NaN" in label]
    return {title: next(c for c in charts if c.title == title) for title in titles(charts)}


def titles(charts):
    return list(dict.fromkeys(chart.title for chart in charts))


def text(browser, selector):
    return browser.evaluate(f"document.querySelector('{selector}').textContent")


def read_rows(file):
    with file.open(encoding="utf-8", newline="") as opened:
        return list(csv.DictReader(opened))


def with_first_chart(page, chart):
    start = '<script type="application/json">'
    before, after = page.read_text().split(start, 1)
    page.write_text(before + start + chart + after[after.index("</script>") :])
    return page


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"solve {FLEET}", [LIMITS, "Price of each limit", USERS, ROUNDS, *RISKS]),
        (f"solve {FLEET} --method central", [LIMITS, USERS, ROUNDS, *RISKS]),
        (f"samples {FLEET} --epsilon 0.01", ["The bounds compared", "Samples by agent"]),
        ("samples --continuous 10 --rows 15 --epsilon 0.01", ["The bounds compared"]),
        ("samples --continuous 2 --rows 2 --samples 900", ["The bounds compared"]),
        (f"track {VOTES}", [*TRACKED, PEOPLE]),
        (f"track {VOTES} --no-regret --steps 1", [TRACKED[2], PEOPLE]),
        ("track examples/robots/guard.toml --steps 5000", TRACKED),
        ("track examples/certified/heaters.toml", [*TRACKED, PEOPLE, *RISKS]),
    ],
)
def test_a_report_opens_with_the_answer_and_draws_its_charts(covey, browser, command, expected):
    answer = covey.run(*command.split(), "--out", "out").stdout.splitlines()[0]
    for width in (1000, 360):
        assert list(look(browser, covey.folder / "out/report.html", width)) == expected
    assert text(browser, "h1") == answer
    assert browser.evaluate("document.querySelectorAll('figcaption').length") == len(expected)


def test_the_charts_of_a_plan_agree_with_its_files(covey, browser):
    charts = look(browser, report(covey, "solve", FLEET))
    summary = json.loads((covey.folder / "out/summary.json").read_text())
    plan = read_rows(covey.folder / "out/plan.csv")
    limits = charts[LIMITS].data
    use, most = (series["values"] for series in limits["series"])
    assert most == [33] * 12
    for name, drawn in zip(limits["x"]["names"], use, strict=True):
        assert drawn == sum(
            11 * int(row["value"]) for row in plan if row["variable"][-2:] == name[-2:]
        )
    ends = [series["values"][-1] for series in charts[ROUNDS].data["series"]]
    assert ends == pytest.approx([summary["bound"], summary["objective"]], rel=1e-4)
    last = read_rows(covey.folder / "out/rounds.csv")[-1]
    assert ends == pytest.approx([float(last["bound"]), float(last["objective"])], rel=1e-4)

    (covey.folder / "out/plan.csv").rename(covey.folder / "plan.csv")
    charts = look(browser, report(covey, "certify", FLEET, "--plan", "plan.csv"))
    assert list(charts) == RISKS
    assert {"bakery", "plumber", "3.94%"} <= set(charts["Risk by agent"].labels)


def look_up(browser, name):
    browser.evaluate(
        f"Object.assign(document.querySelector('input'), {{value: {json.dumps(name)}}}).oninput()"
    )
    items = "[...document.querySelectorAll('.entry dl div')].map((d) => d.innerText.split('\\n'))"
    return dict(browser.evaluate(items))


def test_the_page_shows_the_plan(covey, browser):
    chart = look(browser, report(covey, "solve", FLEET))[USERS].data
    plan = read_rows(covey.folder / "out/plan.csv")
    on = {(row["agent"], row["variable"]) for row in plan if row["value"] == "1"}
    uses = {(agent, f"site_{variable[-2:]}"): 11 for agent, variable in on}
    cells = chart["series"][0]["spans"]
    assert {(chart["rows"][r][0], chart["x"]["names"][j]): use for r, _, j, use in cells} == uses

    full = {limit for _, limit in uses if sum(other == limit for _, other in uses) == 3}
    named = re.search(r"limits that bind: (.*?)(?: and (\d+) more)?\.", text(browser, "header"))
    assert set(named[1].split(", ")) <= full
    assert len(named[1].split(", ")) + int(named[2] or 0) == len(full)

    own = {limit: "11" for agent, limit in uses if agent == "grocer"}
    assert look_up(browser, "GROC") == own | {x: "1" for agent, x in on if agent == "grocer"}
    assert not look_up(browser, "nobody")


def test_any_agent_of_a_large_fleet_can_be_looked_up(covey, browser):
    model, blocks = write(generate("charge", 300, seed=1), covey.folder / "fleet")
    page = report(covey, "solve", model, "--blocks", blocks, "--gap", 0.02)
    assert len(look(browser, page)[USERS].data["rows"]) == 24
    plan = read_rows(covey.folder / "out/plan.csv")
    own = {row["variable"]: float(row["value"]) for row in plan if row["agent"] == "29"}
    shown = look_up(browser, "29")
    assert any(own.values())
    assert {name: float(shown.get(name, 0)) for name in own} == pytest.approx(own, 1e-5, 1e-8)


def test_the_page_follows_a_preference_for_dark_but_prints_light(covey, browser):
    def shades():
        style = "getComputedStyle(document.querySelector('section'))"
        key = "document.querySelector('.key.levels').style.color"
        colours = browser.evaluate(f"[{style}.backgroundColor, {style}.color, {key}]")
        return [int(re.search(r"\d+", colour)[0]) > 128 for colour in colours]

    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    charts = len(browser.open(report(covey, "solve", FLEET)))
    try:
        for media, features, light in [("", [], True), ("", dark, False), ("print", dark, True)]:
            browser.call("Emulation.setEmulatedMedia", media=media, features=features)
            assert shades() == [light, not light, not light]
            assert [chart.drawn for chart in browser.charts()] == [True] * charts
        # A folded table is printed too.
        assert browser.evaluate("document.querySelector('details td').checkVisibility()")
    finally:
        browser.call("Emulation.setEmulatedMedia", media="", features=[])
    assert not browser.evaluate("document.querySelector('details td').checkVisibility()")
    assert not browser.errors


def test_on_a_phone_tips_and_first_columns_stay_in_view(covey, browser):
    covey.edit("examples/depot/limits.csv", "site_19", "site_19" + "_and_more" * 4)
    for model in covey.folder.glob("examples/depot/vans/*.lp"):
        model.write_text(model.read_text().replace("site_19", "site_19" + "_and_more" * 4))
    look(browser, report(covey, "solve", FLEET), 320)

    def box(selector):
        element = f"document.querySelector('{selector}')"
        return browser.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    browser.evaluate("document.querySelector('.u-over').scrollIntoView()")
    area = box(".u-over")
    for share in (0.03, 0.45, 0.55, 0.97):
        x, y = area["left"] + share * area["width"], area["top"] + 50
        browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        assert 0 <= box(".tip")["left"] < box(".tip")["right"] <= 320
    browser.evaluate("document.querySelector('details').open = true")
    browser.evaluate("document.querySelector('table').style.width = '600px'")
    before = box("td")["left"], box("td.n")["left"] - 100
    browser.evaluate("document.querySelector('.scroll').scrollLeft = 100")
    assert (box("td")["left"], box("td.n")["left"]) == before


def test_the_charts_of_a_run_agree_with_its_files(covey, browser):
    charts = look(browser, report(covey, "track", VOTES))
    errors = read_rows(covey.folder / "out/errors.csv")
    regrets = [float(row["regret"]) for row in errors]
    drawn = [charts[title].data["series"][0]["values"] for title in TRACKED]
    assert drawn[0] == pytest.approx([float(row["relative_error"]) for row in errors], rel=1e-4)
    averages = [sum(regrets[1 : t + 1]) / t for t in range(1, len(regrets))]
    assert drawn[1][1:] == pytest.approx(averages, rel=1e-4)
    last = read_rows(covey.folder / "out/trajectory.csv")[-30:]
    assert drawn[2][-1] == pytest.approx(max(float(row["setpoint"]) for row in last), rel=1e-4)

    learned = read_rows(covey.folder / "out/learned.csv")
    assert len({row["agent"] for row in learned}) == 30
    for series, column in zip(charts[PEOPLE].data["series"], ["learned", "truth"], strict=False):
        assert series["values"][0] == pytest.approx(float(learned[0][column]), rel=1e-4)


def test_a_long_decision_is_also_drawn_as_a_profile(covey, browser):
    problem = """steps = 9\nagents = 20\n[decision]\np = { size = 24, min = -50, max = 50 }
[aggregate]\nload = "p"\n[cost]\nknown = "sum((p - agent)^2) + sum(load^2)"\n"""
    charts = look(browser, report(covey, "track", covey.write("day.toml", problem)))
    assert "p[0]" in charts["Decisions at the last step"].labels
    assert "the first 6 of 24 components" in text(browser, "main")


def test_runs_without_an_answer_say_so(covey, browser):
    covey.edit("examples/depot/limits.csv", "site_19,,33", "site_19,100,")
    assert list(look(browser, report(covey, "solve", FLEET, code=1))) == ["Limits to ease"]
    assert text(browser, "h1") == "No plan exists."
    problem = """steps = 5000\nagents = 2\n[decision]\nx = { start = 1 }\n[aggregate]\ns = "x"
[cost]\nknown = "x^2 + s^2"\n[step]\nalpha = 50\ndelta = 1\n"""
    page = report(covey, "track", covey.write("wild.toml", problem), code=1)
    assert list(look(browser, page)) == [TRACKED[1]]
    assert text(browser, "h1") == "The run diverged."


def test_limits_of_unlike_sizes_are_ranked_by_tightness(covey, browser):
    model, blocks = write(generate("charge", 30, seed=1), covey.folder / "fleet")
    model.write_text(re.sub(r"(rhs import_3 )\S+", r"\g<1>1e9", model.read_text()))
    chart = look(browser, report(covey, "solve", model, "--blocks", blocks, "--gap", 0.02), 360)
    assert chart[LIMITS].data["x"]["label"] == "tightness, %"
    names = [name for name, _ in chart[LIMITS].data["rows"]]
    bars = [end for _, _, end in chart[LIMITS].data["series"][0]["spans"]]
    assert bars == sorted(bars, reverse=True)
    assert 95 < bars[0] <= 100
    assert bars[names.index("import_3")] < 1e-3


def test_names_stay_text(covey, browser):
    names = {
        "bakery": "<b>",
        "brewery": "=1+1",
        "courier": '<img src=x onerror="alert(1)">',
        "dairy": os.fsdecode(b"caf\xe9"),
        "florist": "<!--<script>",
    }
    for file in list((covey.folder / "examples/depot/vans").iterdir()):
        file.rename(file.with_stem(names.get(file.stem, file.stem)))
    covey.write("examples/depot/limits.csv", "row,min,max\n</script>,,33\n")
    for model in (covey.folder / "examples/depot/vans").glob("*.lp"):
        model.unlink()
        rows = ["NAME", "ROWS", " N cost", " G need", " L </script>", "COLUMNS"]
        rows += [" u_1 cost 1 need 100", " u_1 </script> 1", "RHS", " r need 1", "ENDATA", ""]
        model.with_suffix(".mps").write_text("\n".join(rows))
    covey.edit(FLEET, "*.lp", "*.mps")
    covey.edit(FLEET, "epsilon = 0.05", "")

    charts = look(browser, report(covey, "solve", FLEET))
    shown = {*names.values(), r"caf\xe9"} - {names["dairy"]}
    assert shown <= set(charts["Risk by agent"].labels)
    assert "</script>" in charts[LIMITS].labels
    cells = browser.evaluate(
        "[...document.querySelectorAll('td')].map((c) => c.textContent.trim())"
    )
    assert shown | {"</script>"} <= set(cells)
    assert browser.evaluate("document.querySelector('b, img')") is None
    summary = json.loads((covey.folder / "out/summary.json").read_text(encoding="utf-8"))
    assert shown <= {agent["agent"] for agent in summary["certificate"]["agents"]}
    in_plan = {row["agent"] for row in read_rows(covey.folder / "out/plan.csv")}
    assert shown - in_plan == {"=1+1"}
    assert "'=1+1" in in_plan


def test_the_checks_can_fail(covey, browser):
    page = report(covey, "solve", FLEET)
    sound = page.read_text()
    blank = look(browser, page)[LIMITS].data
    for series in blank["series"]:
        series["values"] = [None] * 12
    for broken, complaint in [
        (with_first_chart(page, json.dumps(blank)).read_text(), "blank charts"),
        (with_first_chart(page, "{").read_text(), "console errors"),
        (sound + "<script>console.error('oh')</script>", "console errors"),
        (re.sub("<meta http-equiv.*", "", sound) + '<img src="plan.csv">', "requests"),
    ]:
        page.write_text(broken)
        with pytest.raises(AssertionError, match=complaint):
            look(browser, page)


def test_the_policy_stops_a_request(covey, browser):
    page = report(covey, "solve", FLEET)
    covey.write("out/other.js", "window.ran = true")
    page.write_text(page.read_text() + '<script src="other.js"></script>')
    browser.open(page)
    assert browser.evaluate("window.ran ?? false") is False
    assert "Content Security Policy" in browser.errors[0]


@pytest.mark.parametrize(
    ("change", "offsets", "expected"),
    [
        ((2023, 3, 26, 1), (1, 2), "23:00 00:00 01:00 03:00 04:00 05:00 06:00"),
        ((2023, 10, 29, 1), (2, 1), "00:00 01:00 02:00 02:00 03:00 04:00 05:00"),
    ],
)
def test_a_time_axis_shows_the_clock_of_the_site(covey, browser, change, offsets, expected):
    at = calendar.timegm((*change, 0, 0))
    clock = [[0, 3600 * offsets[0]], [at, 3600 * offsets[1]]]
    schedule = {
        "x": {"label": "", "scale": "linear", "names": [], "clock": clock},
        "rows": [["car", ""]],
        "series": [{"mark": "solid", "colour": 0, "spans": [[0, at - 10800, at + 10800]]}],
    }
    page = with_first_chart(report(covey, "solve", FLEET), json.dumps(schedule))
    browser.call("Emulation.setTimezoneOverride", timezoneId="Asia/Kathmandu")
    labels = look(browser, page, 640)[LIMITS].labels
    assert [label for label in labels if ":" in label] == expected.split()


def test_pointing_zooming_and_hiding(covey, browser):
    before = look(browser, report(covey, "solve", FLEET))[LIMITS]
    area = browser.evaluate("document.querySelector('.u-over').getBoundingClientRect().toJSON()")

    def mouse(kind, share, **more):
        x, y = area["left"] + share * area["width"], area["top"] + 50
        browser.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    mouse("Moved", 0.13)
    assert text(browser, ".tip") == "site_20use: 33max: 33"
    mouse("Pressed", 0.13, button="left", clickCount=1)
    mouse("Moved", 0.4, button="left")
    mouse("Released", 0.4, button="left", clickCount=1)
    assert "site_06" in set(before.labels) - set(browser.charts()[0].labels)
    browser.evaluate("document.querySelector('.u-over').dispatchEvent(new MouseEvent('dblclick'))")
    assert browser.charts()[0].labels == before.labels
    browser.evaluate("document.querySelector('.legend button').click()")
    assert browser.charts()[0].ink < before.ink / 10
    assert not browser.errors


def test_charts_fit_the_printed_page(covey, browser):
    look(browser, report(covey, "track", VOTES), 1400)
    browser.call("Emulation.setEmulatedMedia", media="print")
    try:
        assert all(chart.drawn for chart in browser.charts())
        widths = "[...document.querySelectorAll('canvas')].map((canvas) => canvas.width)"
        assert max(browser.evaluate(widths)) <= 680
    finally:
        browser.call("Emulation.setEmulatedMedia", media="")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("limit", [0, 100_000])
def test_a_file_size_limit_leaves_the_earlier_results(covey, limit):
    out = report(covey, "track", VOTES, "--steps", 5).parent
    before = contents(out)
    result = subprocess.run(
        [covey.program, "track", VOTES, "--out", out],
        cwd=covey.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "cannot write the results: File too large" in result.stderr
    assert contents(out) == before


@pytest.mark.parametrize(
    ("spoil", "command", "reason"),
    [
        ("true", ENDLESS, "No space left"),
        ("head -c 100000 /dev/zero >disk/full", ["solve", FLEET], "No space left"),
        ("! cat /dev/zero >disk/full 2>&-", ["track", VOTES], "No space left"),
        ("mount -o remount,ro disk", ENDLESS, "Read-only"),
    ],
)
def test_a_full_or_read_only_disk_leaves_the_earlier_results(covey, spoil, command, reason):
    def in_own_mounts(script, *arguments):
        script = "mount -t tmpfs -o size=256k none disk && " + script
        return subprocess.run(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, *arguments],
            cwd=covey.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )

    (covey.folder / "disk").mkdir()
    if in_own_mounts("true").returncode != 0:
        pytest.skip("needs a mount namespace")
    before = contents(report(covey, *command[:2], *["--steps", 2] * ("track" in command)).parent)
    script = f'cp -r out disk && {spoil} && "$0" "$@" --out disk/out; s=$?; cp -r disk/out after'
    result = in_own_mounts(script + "; exit $s", covey.program, *command)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"cannot write the results: {reason}" in result.stderr
    assert contents(covey.folder / "after") == before


@contextlib.contextmanager
def running(covey, *arguments, **streams):
    with subprocess.Popen([covey.program, *arguments], cwd=covey.folder, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_next_run_clears_up_after_a_killed_one(covey):
    def hidden():
        return list((covey.folder / "out").glob(".covey-*"))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running(covey, "track", VOTES, "--live", "--out", "out", **pipes) as process:
        assert process.stdout.readline()
    assert len(hidden()) == 1
    covey.json("solve", FLEET, "--out", "out")
    assert not hidden()


@pytest.mark.parametrize("columns", [80, 24])
def test_a_terminal_gets_a_bar_that_fits_and_is_erased(covey, columns, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    shown = ""
    with running(covey, *ENDLESS, "--json", stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        while len(set(re.findall(r"step \d+", shown))) < 2:
            assert select.select([screen], [], [], 60)[0]
            shown += os.read(screen, 4096).decode()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["status"] == "interrupted"
    with contextlib.suppress(OSError):  # The end of a terminal's output.
        while piece := os.read(screen, 4096):
            shown += piece.decode()
    os.close(screen)
    first, *frames, wipe, last = shown.split("\r")
    assert (first, wipe, last) == ("", " " * max(map(len, frames)), "")
    for frame in frames:
        assert re.fullmatch(r"\[=* *\] \d+:\d\d  step \d[\d of]*", frame)
        assert len(frame) < columns


def test_a_pipe_gets_plain_lines_and_a_short_run_none(covey):
    assert covey.run("solve", FLEET).stderr == ""
    with running(covey, *ENDLESS, "--threads", "1", stderr=subprocess.PIPE) as process:
        assert select.select([process.stderr], [], [], 60)[0]
        assert re.fullmatch(rb"0:\d\d  step [1-9]\d* of 100000000\n", process.stderr.readline())
