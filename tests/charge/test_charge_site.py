"""A real site: each car's own power and times, its wiring, its accounts and its chargers."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import pytest

import public_data
from public_data import read_rows

HOUR = timedelta(hours=1)
TONIGHT = datetime(2025, 11, 12, 18)
FILES = ["--history", "history.csv", "--prices", "prices.csv"]
PLAN = ["charge", "plan", *FILES, "--cars", "cars.csv", "--out", "out"]
PRICES = "time,price\n2025-11-12T00:00,100\n2025-11-13T01:00,20\n2025-11-13T06:00,100\n"
PRICES += "2025-11-14T00:00,100\n"


@pytest.fixture
def depot(covey):
    """Four vans that have each taken 30 kWh and left at 06:00 on forty nights."""
    evenings = [TONIGHT - timedelta(days=k) for k in range(40, 0, -1)]
    stays = [f"van{v},{day},{day + 12 * HOUR},30" for v in range(4) for day in evenings]
    covey.write("history.csv", "\n".join(["user,arrival,departure,energy_kwh", *stays, ""]))
    covey.write("prices.csv", PRICES)
    list_cars(covey, "energy_kwh", "30")
    return covey


def list_cars(covey, header, *rows):
    lines = [f"van{v},{TONIGHT},{row}" for v, row in enumerate(rows)]
    covey.write("cars.csv", "\n".join([f"user,arrival,{header}", *lines]))


def kwh_by(covey, time, user="van0"):
    slots = read_rows(covey.folder / "out/schedule.csv")
    return sum(float(s["energy_kwh"]) for s in slots if s["user"] == user and s["time"] < time)


@pytest.mark.parametrize(
    ("header", "cell", "kw"), [("power_kw", 3.6, 3.6), ("Power (W)", 11000, 11)]
)
def test_a_car_charges_at_its_own_power(depot, header, cell, kw):
    list_cars(depot, f"energy_kwh,{header}", f"30,{cell}")
    assert depot.json(*PLAN)["peak_kw"] == pytest.approx(kw)
    assert kwh_by(depot, "2025-11-13T06:00") == pytest.approx(30)


@pytest.mark.parametrize("column", ["departure", "due"])
@pytest.mark.parametrize("time", ["2025-11-13T00:30", "00:30"])
def test_a_car_is_full_by_its_stated_time(depot, column, time):
    list_cars(depot, f"energy_kwh,{column}", f"30,{time}")
    depot.json(*PLAN)
    assert kwh_by(depot, "2025-11-13T00:30") == pytest.approx(30)


def test_only_a_due_time_can_put_a_charge_off(depot):
    depot.edit("prices.csv", "T06:00,100", "T06:00,100\n2025-11-13T09:00,1")
    for column, ready in (("departure", "T06:00"), ("due", "T15:00")):
        list_cars(depot, f"energy_kwh,{column}", "30,2025-11-13T15:00")
        [car] = depot.json(*PLAN[:-2])["cars"]
        assert (car["ready"] > "2025-11-13T09") == (column == "due")
        assert car["ready"] <= "2025-11-13" + ready


def test_modulating_chargers_use_the_whole_limit(depot):
    list_cars(depot, "energy_kwh", *["50"] * 4)
    flags = ["--power", 11, "--limit", 21]
    on_or_off = depot.json(*PLAN[:-2], *flags)
    assert (on_or_off["status"], on_or_off["peak_kw"]) == ("shortfall", 11)
    plan = depot.json(*PLAN, *flags, "--site", depot.write("site.toml", "min_power = 4.1"))
    assert plan["status"] == "planned"
    assert plan["peak_kw"] <= 21.0001
    for v in range(4):
        assert kwh_by(depot, "2025-11-13T06:00", f"van{v}") == pytest.approx(50)


@pytest.mark.parametrize("cell", ["", "n/a", "-4", "30000", '"1,234"'])
def test_a_car_whose_need_is_not_known_is_charged(depot, cell):
    list_cars(depot, "energy_kwh", "10", cell)
    plan = depot.json(*PLAN)
    assert [(car["estimated"], car["energy_kwh"]) for car in plan["cars"]] == [(0, 10), (1, 30)]
    assert kwh_by(depot, "2025-11-13T06:00", "van1") == pytest.approx(30)
    assert "'van1'" in plan["warnings"][-1]


def test_no_bad_cell_drops_a_car(depot):
    rows = ["van0,soon,5,7,", f",{TONIGHT},5,7,", f"van2,{TONIGHT},5,fast,later", "Total,,15,,"]
    depot.write("cars.csv", "\n".join(["user,arrival,energy_kwh,power_kw,due", *rows]))
    plan = depot.json(*PLAN)
    assert [car["planned_kwh"] for car in plan["cars"]] == pytest.approx([5, 5, 5])
    assert [text.split(": ")[0][-1] for text in plan["warnings"]] == list("2344")
    assert "no file has a column 'kw'" in depot.refusal(*PLAN[:-2], "--columns=charger=kw")


def test_a_plan_by_timer_holds_a_regular_back_after_its_floor(depot):
    [car] = depot.json(*PLAN, "--now", "2025-11-12T18:15:07")["cars"]
    assert (car["status"], car["on"]) == ("flexible", "1" + "0" * 26 + "1" * 16)


@pytest.mark.parametrize("prices", [None, "", "time,price\n", "time,price\n2025-10-01T00:00,9\n"])
def test_without_fresh_prices_a_car_is_still_charged(depot, prices):
    (depot.folder / "prices.csv").unlink()
    if prices is not None:
        depot.write("prices.csv", prices)
    plan = depot.json(*PLAN)
    assert plan["cars"][0]["on"] == "1" * 17
    assert "prices" in plan["warnings"][-1]


@pytest.mark.parametrize(("good", "hours"), [(120, 4), (30, 2)])
def test_a_change_of_shift_costs_only_a_few_nights(depot, good, hours):
    days = [TONIGHT + timedelta(days=k) for k in range(good + 80)]
    stays = [f"van,{d},{d + (13 if k < good else hours) * HOUR},14" for k, d in enumerate(days)]
    depot.write("history.csv", "\n".join(["user,arrival,departure,energy_kwh", *stays]))
    prices = [f"{d + h * HOUR},{price}" for d in days for h, price in ((-12, 100), (8, 20))]
    depot.write("prices.csv", "\n".join(["time,price", *prices]))
    summary = depot.json("charge", "backtest", *FILES, "--out", "past")
    rows = read_rows(depot.folder / "past/replay.csv")
    short = [float(row["delivered_kwh"]) < float(row["at_once_kwh"]) - 1e-6 for row in rows]
    assert sum(short) == summary["short"] == summary["worst_driver"]["short"] > 1
    for n in range(1, len(short)):
        assert max(sum(short[k : k + n]) for k in range(len(short))) <= 3 + n / 20


def test_the_peak_is_managed_unless_it_is_free(depot):
    list_cars(depot, "energy_kwh", *["15"] * 4)
    assert depot.json(*PLAN[:-2])["peak_kw"] == pytest.approx(7.2)
    assert depot.json(*PLAN[:-2], "--demand-charge", 0)["peak_kw"] == pytest.approx(28.8)


def test_a_site_file_brings_its_limit_load_and_solar(depot):
    depot.write("s/site.toml", 'limit = "fuse.csv"\nload = "load.csv"\nsolar = "sun.csv"\n')
    depot.write("s/fuse.csv", "time,kW\n2025-11-12T00:00,30\n2025-11-13T01:00,8\n")
    depot.write("s/load.csv", "time,Load (W)\n2025-11-12T00:00,2000\n2025-11-14T00:00,2000\n")
    sun = ["12T00:00,0", "12T19:00,10", "12T21:00,0", "14T00:00,0"]
    depot.write("s/sun.csv", "\n".join(["time,solar_kw", *(f"2025-11-{row}" for row in sun)]))
    list_cars(depot, "energy_kwh,due", "18,2025-11-13T06:00")
    plan = depot.json(*PLAN, "--site", "s/site.toml", "--demand-charge", 0)
    # The cheap hours have no room. 14.4 kWh come from the sun, and 3.6 cost 100 a MWh.
    assert plan["cost"] == pytest.approx(0.36)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("limits = 5", "Did you mean 'limit'?"),
        ("[chargers]\na = { circuit = 'x' }", "site.toml:2: no circuit above"),
        ("[circuits]\na = { limit = 0 }", "site.toml:2: give limit in kW"),
        ("min_power = 9", "min_power is 9"),
    ],
)
def test_a_slip_in_the_site_file_names_its_cure(depot, text, cure):
    assert cure in depot.refusal(*PLAN[:-2], "--site", depot.write("site.toml", text))


def test_accounts_are_private_and_never_silently_reset(depot):
    depot.json(*PLAN)
    accounts = depot.folder / "out/accounts.json"
    assert accounts.stat().st_mode & 0o077 == 0
    depot.write("cars.csv", f"user,arrival,energy_kwh\nVAN00,{TONIGHT + 24 * HOUR},30\n")
    [car] = depot.json(*PLAN)["cars"]  # The log never showed that it left full.
    assert (car["status"], car["balance"]) == ("protected", 0.1)
    accounts.write_text(accounts.read_text()[:50])
    assert depot.run(*PLAN).returncode == 2
    accounts.unlink()
    assert "accounts.json is missing" in depot.run(*PLAN).stderr


def test_a_plan_of_the_first_format_opens_and_its_deadlines_stand(covey):
    shutil.copytree(Path(__file__).parents[1] / "data/charging-plan-1", covey.folder / "old")
    files = [f"--{name}=old/{name}.csv" for name in ("history", "prices", "cars")]
    command = ["charge", "plan", *files, "--limit=15", "--out=old/plan"]
    for now, had in (("2025-11-12T19:00", 7.2), ("2025-11-13T01:00", 10)):
        cars = covey.json(*command, "--now", now)["cars"]
        assert cars[2]["delivered_kwh"] == pytest.approx(had)
        assert [car["status"] for car in cars] == ["due", "due", "protected"]
        assert all(car["ready"] <= car["deadline"] == "2025-11-13T06:00" for car in cars[:2])


def profiles(depot):
    site = "limit = 12\n[chargers]\na = { phase = 2, connector = 2 }\nb = { min_power = 2 }\n"
    list_cars(depot, "energy_kwh,charger,transaction", "30,a,77", "12.3,b,")
    depot.json(*PLAN, "--zone=Europe/Oslo", "--site", depot.write("site.toml", site))
    return [json.loads((depot.folder / f"out/ocpp-{v}.json").read_text()) for v in ("1.6", "2.0.1")]


def test_ocpp_profiles_give_the_schedule(depot):
    old, new = profiles(depot)
    assert [(entry["charger"], entry["request"]["evseId"]) for entry in new] == [("a", 2), ("b", 1)]
    slots = read_rows(depot.folder / "out/schedule.csv")
    load = [0] * 200
    for entry, newer, need in zip(old, new, (30, 12.3), strict=True):
        schedule = entry["request"]["csChargingProfiles"]["chargingSchedule"]
        assert schedule.items() < newer["request"]["chargingProfile"]["chargingSchedule"][0].items()
        start = datetime.fromisoformat(schedule["startSchedule"])
        assert start == datetime(2025, 11, 12, 17, tzinfo=UTC)
        own = {int(s["slot"]): float(s["energy_kwh"]) for s in slots if s["user"] == entry["user"]}
        left = need
        for t in range(200):
            periods = schedule["chargingSchedulePeriod"]
            watts = [period["limit"] for period in periods if period["startPeriod"] <= 900 * t][-1]
            assert min(left, watts / 4000) == pytest.approx(own.get(t, 0), abs=0.01)
            left -= min(left, watts / 4000)
            load[t] += watts
    assert max(load) <= 12000


@pytest.mark.skipif(not (public_data.DATA / "ocpp").is_dir(), reason="COVEY_DATA has no ocpp")
def test_ocpp_profiles_fit_the_protocols_schemas(depot):
    for name, entries in zip(("1.6", "2.0.1"), profiles(depot), strict=True):
        file = public_data.DATA / f"ocpp/SetChargingProfile-{name}.json"
        validator = jsonschema.Draft7Validator(json.loads(file.read_text()))
        for entry in entries:
            validator.validate(entry["request"])
            assert not validator.is_valid({**entry["request"], "connector": 1})


def watts_sent(depot):
    """For each car, by the second from the plan's start."""
    entries = json.loads((depot.folder / "out/ocpp-1.6.json").read_text())
    schedules = [entry["request"]["csChargingProfiles"]["chargingSchedule"] for entry in entries]
    return [{p["startPeriod"]: p["limit"] for p in s["chargingSchedulePeriod"]} for s in schedules]


def most_chargers_on(sent):
    times = {time for car in sent for time in car}
    return max(sum(car[max(t for t in car if t <= time)] > 0 for car in sent) for time in times)


def test_a_car_on_no_named_charger_reserves_the_strongest(depot):
    site = "limit = 25\n[chargers]\n" + "".join(f"{c} = {{ power = 22 }}\n" for c in "abc")
    list_cars(depot, "energy_kwh", *["10"] * 3)
    plan = depot.json(*PLAN, "--zone=UTC", "--site", depot.write("site.toml", site))
    assert [car["planned_kwh"] for car in plan["cars"]] == pytest.approx([10] * 3)
    assert most_chargers_on(watts_sent(depot)) == 1


def test_a_car_past_its_estimate_gets_the_idle_room(depot):
    list_cars(depot, "energy_kwh,delivered_kwh", ",36", "20,2")
    plan = depot.json(*PLAN, "--zone=UTC", "--limit", 7.2, "--now", "2025-11-12T20:00")
    assert plan["cars"][0]["ready"] is None
    sent = watts_sent(depot)
    assert sent[0][0] == 7200
    assert most_chargers_on(sent) == 1
    assert kwh_by(depot, "2025-11-13T06:00", "van1") == pytest.approx(18)


@pytest.mark.parametrize(
    ("more", "watts"),
    [
        ("", 11000),
        ("limit = 20", 11000),
        ("capped = true", 11000),
        ("capped = true\nlimit = 20", 4200),
    ],
)
def test_a_learned_power_sets_only_the_duration(depot, more, watts):
    stay = "van0,2025-11-10T17:00,2025-11-11T07:00,20,3.7"
    depot.write("history.csv", f"user,arrival,departure,energy_kwh,power_kw\n{stay}\n")
    site = depot.write("site.toml", f"power = 11\nmin_power = 4.2\n{more}")
    assert depot.json(*PLAN, "--zone=UTC", "--site", site)["peak_kw"] == pytest.approx(3.7)
    assert set(watts_sent(depot)[0].values()) - {0} == {watts}


def test_a_mistyped_arrival_does_not_lock_the_folder(depot):
    depot.json(*PLAN)
    depot.write("cars.csv", f"user,arrival\nvan0,{TONIGHT}\nvan1,2026-11-12 18:00:00\n")
    assert "'van1' arrives at 2026-11-12" in depot.run(*PLAN).stderr
    depot.edit("cars.csv", "2026", "2025")
    assert len(depot.json(*PLAN)["cars"]) == 2


def test_a_due_time_given_later_takes_the_stay_out_of_the_account(depot):
    assert depot.json(*PLAN)["cars"][0]["status"] == "flexible"
    list_cars(depot, "energy_kwh,due", "30,2025-11-13T06:00")
    assert depot.json(*PLAN, "--now", "2025-11-12T20:00")["cars"][0]["status"] == "due"
    depot.write("cars.csv", f"user,arrival,energy_kwh\nvan0,{TONIGHT + 24 * HOUR},30\n")
    [car] = depot.json(*PLAN)["cars"]
    assert (car["status"], car["balance"]) == ("flexible", 1.05)


def test_a_backtest_under_its_ceiling_says_that_it_delivers_less(covey):
    files = [f"--{name}=examples/charging/{name}.csv" for name in ("history", "prices")]
    for limit, under in ((7.2, True), (100, False)):
        text = " ".join(covey.run("charge", "backtest", *files, "--limit", limit).stdout.split())
        assert "and all the energy delivered" in text
        assert ("only by delivering less" in text) == under


def test_the_timer_of_the_example_runs_a_night(covey):
    path = os.pathsep.join([str(Path(covey.program).parent), os.environ["PATH"]])
    command = [sys.executable, "examples/charging/run_night.py", "night"]
    environment = {**os.environ, "PATH": path}
    printed = subprocess.check_output(command, cwd=covey.folder, env=environment, text=True)
    assert printed.startswith("17:30 g1 11 kW")
    state = json.loads((covey.folder / "night/plan/accounts.json").read_text())
    assert state["open"] == []
    assert [(each["stays"], each["short"]) for each in state["accounts"]] == [(1, 0)] * 5
