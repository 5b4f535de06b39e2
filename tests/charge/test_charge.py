"""`covey charge`, from files as operators have them to the files and pages that it writes."""

import csv
import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import public_data
from public_data import read_rows
from test_report import browser, look  # noqa: F401

HISTORY, PRICES, CARS = (f"examples/charging/{name}.csv" for name in ("history", "prices", "cars"))
FILES = ["--history", HISTORY, "--prices", PRICES]
PLAN = ["charge", "plan", *FILES, "--cars", CARS]
BACKTEST = ["charge", "backtest", *FILES]
OSLO = ZoneInfo("Europe/Oslo")
HOUR = timedelta(hours=1)


def rewrite(covey, name, change, delimiter=","):
    """Passes each row of a file, the header included, through `change`."""
    rows = list(csv.reader((covey.folder / name).read_text().splitlines()))
    with (covey.folder / name).open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(change, rows))


def respell(covey, name, spell):
    def cell(text):
        if not text.startswith("20") or "T" not in text:
            return text
        time = datetime.fromisoformat(text)
        return spell(time if time.tzinfo else time.replace(tzinfo=OSLO))

    rewrite(covey, name, lambda row: [cell(text) for text in row])


def essence(plan):
    cars = [(car["user"], (car["deadline"] or "")[:16], car["on"]) for car in plan["cars"]]
    return plan["cost"], plan["skipped"], cars


def test_the_files_of_a_plan_agree_with_the_input(covey):
    plan = covey.json(*PLAN, "--at", "23:00", "--limit", 36, "--out", "out")
    assert plan == json.loads((covey.folder / "out/summary.json").read_text())
    prices = {row["time"]: float(row["price"]) for row in read_rows(covey.folder / PRICES)}
    slots = read_rows(covey.folder / "out/schedule.csv")
    cost = sum(float(s["energy_kwh"]) * prices[s["time"][:14] + "00+01:00"] for s in slots)
    assert cost / 1000 == pytest.approx(plan["cost"])
    assert max(Counter(slot["time"] for slot in slots).values()) * 7.2 <= 36
    load = read_rows(covey.folder / "out/load.csv")
    assert max(float(row["load_kw"]) for row in load) == pytest.approx(plan["peak_kw"])
    needs = {row["user"]: float(row["energy_kwh"]) for row in read_rows(covey.folder / CARS)}
    for car in read_rows(covey.folder / "out/deadlines.csv"):
        own = [float(slot["energy_kwh"]) for slot in slots if slot["user"] == car["user"]]
        assert sum(own) == pytest.approx(needs[car["user"]])


def test_the_files_of_a_backtest_agree_with_its_summary(covey):
    summary = covey.json(*BACKTEST, "--limit", 15, "--demand-charge", 5, "--out", "out")
    load, stays = (
        read_rows(covey.folder / f"out/{name}.csv") for name in ("replay_load", "replay")
    )
    peaks = Counter()
    for row in load:
        peaks[row["time"][:7]] = max(peaks[row["time"][:7]], float(row["load_kw"]))
    cost = sum(float(row["load_kw"]) * float(row["price"]) for row in load) / 4000
    assert summary["cost"] == pytest.approx(cost)
    assert summary["bill"] == pytest.approx(cost + 5 * peaks.total())
    needed, had = (sum(float(s[key]) for s in stays) for key in ("energy_kwh", "delivered_kwh"))
    assert summary["unserved_kwh"] == pytest.approx(needed - had)
    headline = covey.run(*BACKTEST, "--limit", 15).stdout.splitlines()[0]
    assert f"{100 * (1 - had / needed):.3g}% of the energy is not delivered" in headline


def test_a_tight_limit_names_the_cars_that_are_short(covey):
    plan = covey.json(*PLAN, "--at", "23:00", "--limit", 15)
    short = [car for car in plan["cars"] if car["shortfall_kwh"] > 0]
    assert (plan["status"], plan["peak_kw"]) == ("shortfall", 14.4)
    text = covey.run(*PLAN, "--at", "23:00", "--limit", 15).stdout
    assert all(f"{car['user']} (" in text for car in short)


@pytest.mark.parametrize(
    ("spell", "flags"),
    [
        (lambda time: time.strftime("%d.%m.%Y %H:%M"), ["--dates", "day-first"]),
        (lambda time: time.strftime("%m/%d/%Y %I:%M %p"), ["--dates", "month-first"]),
        (lambda time: time.isoformat(" "), []),
        (lambda time: f"{time.astimezone(UTC):%FT%TZ}", ["--zone", "Europe/Oslo"]),
    ],
)
def test_the_spelling_of_times_changes_nothing(covey, spell, flags):
    def results(*extra):
        backtest = covey.json(*BACKTEST, *extra)
        return essence(covey.json(*PLAN, *extra)), backtest["cost"], backtest["short"]

    clean = results()
    for name in (HISTORY, PRICES, CARS):
        respell(covey, name, spell)
    assert results(*flags) == clean


def test_other_names_and_a_european_spreadsheet_change_nothing(covey):
    clean = essence(covey.json(*PLAN))
    names = {"user": "Fører", "energy_kwh": "kWh", "time": "Time fra", "price": "NO1"}
    for name in (HISTORY, PRICES, CARS):
        rewrite(covey, name, lambda row: [names.get(c, c.replace(".", ",")) for c in row], ";")
    assert "--columns user=NAME" in covey.refusal(*PLAN)
    assert essence(covey.json(*PLAN, "--columns", "user=Fører,energy_kwh=kWh")) == clean


def test_a_clock_in_doubt_is_refused(covey):
    respell(covey, PRICES, lambda time: f"{time.astimezone(UTC):%FT%RZ}")
    assert "--zone" in covey.refusal(*PLAN)
    assert "time zone" in covey.refusal(*PLAN, "--zone", "Europe/Olso")
    # Tonight's prices do not say what the clock showed last summer.
    covey.write(PRICES, "time,price\n2025-11-12T21:00+01:00,5\n2025-11-13T09:00+01:00,5\n")
    respell(covey, HISTORY, lambda time: f"{time.astimezone(UTC):%FT%RZ}")
    assert "--zone" in covey.refusal(*PLAN)
    respell(covey, CARS, lambda time: time.strftime("%d/%m/%Y %H:%M"))
    assert "cars.csv:2" in covey.refusal(*PLAN, "--zone", "Europe/Oslo")


@pytest.mark.parametrize(("eve", "hours"), [("2025-03-29", 7), ("2025-10-25", 9)])
@pytest.mark.parametrize("style", ["offsets", "local", "local, newest first", "two columns"])
def test_nights_on_which_the_clock_changes(covey, eve, hours, style):
    evening = datetime.fromisoformat(f"{eve}T18:00")
    days = [evening - timedelta(days=k) for k in range(1, 41)]
    stays = [f"ann,{day},{day + 13 * HOUR},7.2" for day in days]
    covey.write(
        HISTORY, "\n".join(["user,arrival,departure,energy_kwh", *stays, f"ann,{evening},,7.2"])
    )
    # The price falls all night, to below zero, so the car takes its last hour.
    start = evening.replace(hour=23, tzinfo=OSLO).astimezone(UTC)
    rows = []
    for hour in range(-3, 14):
        utc = start + hour * HOUR
        local = utc.astimezone(OSLO)
        time = {"offsets": local, "two columns": f"{utc:%F %R},{local:%F %R}"}
        rows.append(f"{time.get(style, f'{local:%F %R}')},{20 - 10 * hour}")
    header = "HourUTC,HourDK,SpotPriceEUR" if style == "two columns" else "time,price"
    covey.write(PRICES, "\n".join([header, *(rows[::-1] if "newest" in style else rows)]))
    plan = covey.json("charge", "plan", *FILES, "--at", "23:00", "--floor", 0, "--out", "out")
    [car] = plan["cars"]
    assert car["deadline"][11:16] == "07:00"
    assert car["on"] == "0000" * (hours - 1) + "1111"
    prices = [float(row["price"]) for row in read_rows(covey.folder / "out/load.csv")]
    assert prices[::4] == [20 - 10 * hour for hour in range(hours)]
    assert plan["cost"] == pytest.approx(7.2 * prices[-1] / 1000)
    assert plan["skipped"] == 0


def test_rows_that_cannot_be_used_are_counted_and_listed(covey):
    clean = covey.json(*BACKTEST)
    lines = (covey.folder / HISTORY).read_text().splitlines()
    bad = {
        ",2025-10-01T18:00,2025-10-02T07:00,5": "'user' is empty",
        "a,2025-10-01T18:00,,5": "'departure' is empty",
        "a,2025-02-30T18:00,2025-10-02T07:00,5": "not a time",
        "a,2025-10-01T18:00,2025-10-01T17:00,5": "not after the arrival",
        "a,2025-10-01T18:00,2025-10-02T07:00,NaN": "not a number",
        "a,2025-10-01T18:00,2025-10-02T07:00,-5": "-5 kWh",
        "a,2025-10-01T18:00,2025-10-02T07:00,30000": "more than 7 days",
        "a,2025-10-01T18:00,2025-10-01T18:06,500": "longer than the stay",
        "a,1970-01-01T00:00,2025-10-02T07:00,5": "longer than",
        lines[1]: "repeats",
    }
    covey.write(HISTORY, "\n".join([*lines, *bad]))
    summary = covey.json(*BACKTEST, "--out", "out")
    assert (summary["skipped"], summary["cost"]) == (len(bad), clean["cost"])
    listed = read_rows(covey.folder / "out/skipped.csv")
    assert listed == summary["skipped_rows"]
    for line, (row, reason) in enumerate(zip(listed, bad.values(), strict=True), len(lines) + 1):
        assert row["place"] == f"{HISTORY}:{line}"
        assert reason in row["reason"]


def test_a_rerun_keeps_deadlines_and_counts_what_was_delivered(covey):
    first = covey.json(*PLAN, "--limit", 30, "--out", "out")
    later = [*PLAN, "--limit", 30, "--now", "2025-11-13T02:00", "--epsilon", 0.4]
    afresh = covey.json(*later)
    named = covey.json(*later, "--previous", "out")
    slots = [s for s in read_rows(covey.folder / "out/schedule.csv") if s["time"] < "2025-11-13T02"]

    def promises(plan):
        return [(car["status"], car["deadline"], car["balance"]) for car in plan["cars"]]

    assert promises(named) == promises(first) != promises(afresh)
    delivered = sum(float(slot["energy_kwh"]) for slot in slots)
    assert delivered > 0
    assert named["energy_kwh"] == pytest.approx(first["energy_kwh"] - delivered)
    # Without --previous, a later plan finds the earlier one in its folder.
    assert essence(covey.json(*later, "--out", "out")) == essence(named)
    assert essence(covey.json(*later, "--out", "out")) == essence(named)

    covey.write(CARS, "user,arrival,energy_kwh\nflat-1," + first["cars"][0]["arrival"] + ",3\n")
    unmetered = covey.json(*later, "--previous", "out")
    assert unmetered["energy_kwh"] == pytest.approx(3)
    assert "delivered_kwh" in unmetered["warnings"][0]
    rewrite(covey, CARS, lambda row: [*row, "delivered_kwh" if row[0] == "user" else "1"])
    metered = covey.json(*later, "--previous", "out")
    assert (metered["energy_kwh"], promises(metered)) == (pytest.approx(2), promises(first)[:1])


def test_a_second_plan_for_the_same_moment_earns_no_second_credit(covey):
    first = covey.json(*PLAN, "--out", "out")
    assert covey.json(*PLAN, "--out", "out")["cars"] == first["cars"]


def verdicts(plan):
    return {car["user"]: (car["status"], car["deadline"]) for car in plan["cars"]}


@pytest.mark.parametrize("now", [[], ["--now", "2025-11-12T23:11"], ["--now", "2025-11-13T01:00"]])
def test_a_late_car_joins_tonights_plan(covey, now):
    nightly = [*PLAN, "--at", "23:00", "--out", "out"]
    first = covey.json(*nightly)
    slots = read_rows(covey.folder / "out/schedule.csv")
    covey.edit(CARS, "\nbaker", "\nlate,2025-11-12T23:10,10\nbaker")
    for _ in range(2):
        second = covey.json(*nightly, *now)
        assert second["start"][:16] in ("2025-11-12T23:15", *now)
        assert verdicts(second) == verdicts(first) | {"late": ("flexible", None)}
        left = sum(float(slot["energy_kwh"]) for slot in slots if slot["time"] >= second["start"])
        assert second["energy_kwh"] == pytest.approx(left + 10)
    covey.write(CARS, "user,arrival,energy_kwh\nflat-1,2025-11-13T18:00,10\n")
    assert covey.json(*nightly)["start"].startswith("2025-11-13T23:00")


def test_a_daily_plan_that_is_minutes_late_is_still_tonights(covey):
    plan = covey.json(*PLAN, "--at", "23:00", "--now", "2025-11-12T23:01")
    assert plan["start"].startswith("2025-11-12T23:15")
    assert plan["held_back"] > 0


def test_a_departure_keeps_the_start_and_the_promises(covey):
    first = covey.json(*PLAN, "--limit", 30, "--out", "out")
    covey.edit(CARS, "on-call,2025-11-12T21:45,11.85\n", "")
    second = covey.json(*PLAN, "--limit", 30, "--epsilon", 0.4, "--out", "out")
    assert second["start"] == first["start"]
    assert verdicts(second).items() < verdicts(first).items()
    kept = (covey.folder / "out/summary.json").read_text()
    assert "later --now" in covey.run(*PLAN, "--now", "2025-11-12T21:00", "--out", "out").stderr
    assert (covey.folder / "out/summary.json").read_text() == kept


def test_a_daily_backtest_is_compared_with_charging_from_its_plan(covey):
    covey.write(
        HISTORY,
        "user,arrival,departure,energy_kwh\n"
        + "".join(f"u{hour},2025-11-12T{hour}:00,2025-11-13T07:00,7.2\n" for hour in (18, 19, 20)),
    )
    covey.write(
        PRICES, "time,price\n2025-11-12T12:00,100\n2025-11-12T23:00,10\n2025-11-13T09:00,10\n"
    )
    policies = covey.json(*BACKTEST, "--at", "23:00")["policies"]
    assert policies["on_arrival"]["peak_kw"] == 21.6
    assert policies["on_arrival"]["cost"] == pytest.approx(0.216)
    assert "at once," not in covey.run(*BACKTEST, "--at", "23:00").stdout


def test_a_result_never_replaces_an_input(covey):
    covey.write("out/schedule.csv", (covey.folder / CARS).read_text())
    result = covey.run("charge", "plan", *FILES, "--cars", "out/schedule.csv", "--out", "out")
    assert result.returncode == 2
    assert (covey.folder / "out/schedule.csv").read_text() == (covey.folder / CARS).read_text()


def test_the_pages_draw_their_charts_and_names_stay_text(covey, browser):  # noqa: F811
    names = {"flat-1": "<b>x</b></script>", "flat-2": "=1+1"}
    for name in (HISTORY, CARS):
        rewrite(covey, name, lambda row: [names.get(row[0], row[0]), *row[1:]])
    covey.json(*PLAN, "--limit", 22, "--out", "plan")
    covey.json(*BACKTEST, "--limit", 22, "--out", "past")
    for width in (1000, 380):
        charts = look(browser, covey.folder / "plan/report.html", width)
        assert list(charts) == ["Load and price", "Each car's schedule"]
        assert "=1+1" in charts["Each car's schedule"].labels
        assert browser.evaluate("document.querySelectorAll('td b').length") == 0
        assert len(look(browser, covey.folder / "past/report.html", width)) == 3
    for table in ("plan/schedule.csv", "plan/deadlines.csv", "past/replay.csv"):
        assert "'=1+1" in {row["user"] for row in read_rows(covey.folder / table)}


def test_a_large_fleet_has_a_small_page_and_one_answer(covey, browser):  # noqa: F811
    script = covey.folder / "examples/charging/make_logs.py"
    subprocess.run([sys.executable, script, script.parent, "2000", "45"], check=True)
    arguments = [*PLAN, "--at", "23:00", "--limit", 3000]
    plan = covey.json(*arguments, "--threads", 2, "--out", "out")
    assert essence(plan) == essence(covey.json(*arguments, "--threads", 1))
    assert plan["held_back"] > 500
    assert 2990 < plan["peak_kw"] <= 3000
    assert (covey.folder / "out/report.html").stat().st_size < 200_000
    assert len(look(browser, covey.folder / "out/report.html")) == 2


@pytest.mark.skipif(not public_data.DATA.is_dir(), reason="COVEY_DATA is not set")
def test_real_drivers_on_real_prices(covey):
    files = ["--history", public_data.DATA / "norway_residential.csv"]
    files += ["--prices", public_data.DATA / "dk2_day_ahead.csv"]
    summary = covey.json("charge", "backtest", *files)
    stays = summary["stays"]
    assert stays + summary["unplanned"] + summary["skipped"] == 6878
    assert summary["monthly_peaks_kw"] <= 0.55 * summary["monthly_peaks_on_arrival_kw"]
    assert summary["saving"] >= 0.055
    assert summary["short"] < 0.04 * stays
    assert summary["with_nothing"] < 0.003 * stays
    assert summary["drivers_over_promise"] == 0
    limited = covey.json("charge", "backtest", *files, "--limit", 30)
    assert limited["peak_kw"] <= 30
    assert limited["drivers_over_promise"] == 0
    plan = covey.json("charge", "plan", *files, "--at", "23:00", "--now", "2020-01-20")
    assert 0 < plan["held_back"] <= len(plan["cars"])
