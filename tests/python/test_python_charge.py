"""covey.charge against the program."""

import datetime
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import covey

HISTORY, PRICES, CARS = (f"examples/charging/{name}.csv" for name in ("history", "prices", "cars"))
FLAGS = ["--history", HISTORY, "--prices", PRICES, "--limit=15", "--at=23:00"]


def figures(summary):
    return {key: value for key, value in summary.items() if key not in ("seconds", "readings")}


def tables(*folders):
    return [{f.name: f.read_text() for f in Path(folder).glob("*.csv")} for folder in folders]


def test_a_plan_is_the_programs(program):
    expected = program.json("charge", "plan", *FLAGS, "--cars", CARS, "--out=theirs")
    result = covey.charge.plan(HISTORY, PRICES, cars=CARS, limit=15, at="23:00", out="ours")
    copied = pickle.loads(pickle.dumps(result))
    copied.write("later")
    assert figures(result.to_dict()) == figures(expected)
    assert (copied.to_json(), copied.to_html()) == (result.to_json(), result.to_html())
    assert set(covey.charge.PlanResult.__annotations__) <= set(expected)
    assert tables("ours", "later") == tables("theirs", "theirs")
    assert result.schedule.sum(axis=1) == pytest.approx(pd.DataFrame(result.cars).planned_kwh)
    load = pd.read_csv("theirs/load.csv", parse_dates=["time"]).drop(columns=["slot", "site_kw"])
    pd.testing.assert_frame_equal(pd.DataFrame(result.load), load, check_dtype=False)
    assert result.certificate.epsilon == 0.05


def test_a_site_and_its_options_are_the_programs(program):
    given = {"site": "examples/charging/site.toml", "floor": 5, "demand_charge": 2, "cars": CARS}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in given.items()]
    expected = program.json("charge", "plan", "--history", HISTORY, *flags)
    assert figures(covey.charge.plan(HISTORY, **given).to_dict()) == figures(expected)


def test_a_backtest_is_the_programs(program):
    expected = program.json("charge", "backtest", *FLAGS, "--out=theirs")
    result = covey.charge.backtest(HISTORY, PRICES, limit=15, at=datetime.time(23))
    copied = pickle.loads(pickle.dumps(result))
    copied.write("later")
    assert figures(result.to_dict()) == figures(expected)
    assert (copied.to_json(), copied.to_html()) == (result.to_json(), result.to_html())
    assert set(covey.charge.BacktestResult.__annotations__) <= set(expected)
    assert tables("later") == tables("theirs")
    replay = pd.DataFrame(result.replay)
    assert (replay.departure - replay.arrival).min() > datetime.timedelta(0)
    assert replay.short.sum() == result.short
    assert replay.cost.sum() == pytest.approx(result.cost)


@pytest.mark.parametrize("form", ["pandas", "arrow", "numpy"])
def test_frames_with_times_give_what_files_give(program, form):
    history = pd.read_csv(HISTORY, parse_dates=["arrival", "departure"])
    prices = pd.read_csv(PRICES)
    prices["time"] = pd.to_datetime(prices.time, utc=True).dt.tz_convert("Europe/Oslo")
    if form == "arrow":
        history, prices = pa.table(history), pa.table(prices)
    if form == "numpy":
        history = {name: values.to_numpy() for name, values in history.items()}
        history["arrival"] = history["arrival"].astype("datetime64[ns]")
    expected = covey.charge.backtest(HISTORY, PRICES)
    assert figures(covey.charge.backtest(history, prices).to_dict()) == figures(expected.to_dict())


@pytest.mark.parametrize(
    "holder",
    [
        pd.DataFrame,
        pa.table,
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: t.astype(object),
        lambda t: t.to_dict("list"),
    ],
)
def test_a_frames_zones_gaps_and_ids_are_read_as_a_files_are(program, holder):
    """The stays cross both of a year's changes of the clock."""
    arrivals = pd.date_range("2025-03-20T23:30Z", periods=225, freq="D").tz_convert("Europe/Oslo")
    history = pd.DataFrame(
        {
            "user": 2**60 + np.arange(len(arrivals)) % 2,
            "arrival": arrivals,
            "departure": arrivals + pd.Timedelta(hours=2),
            "energy_kwh": 7.25,
        }
    )
    history.loc[0, "energy_kwh"] = history.loc[3, "departure"] = None
    hours = pd.date_range("2025-03-20", "2025-11-03", freq="h", tz="Europe/Oslo")
    prices = pd.DataFrame({"time": hours, "price": np.arange(len(hours)) % 7})
    history.to_csv("history.csv", index=False)
    prices.to_csv("prices.csv", index=False)
    expected = covey.charge.backtest("history.csv", "prices.csv")
    result = covey.charge.backtest(holder(history), holder(prices))
    assert (result.cost, result.skipped) == (expected.cost, 2)
    pd.testing.assert_frame_equal(pd.DataFrame(result.replay), pd.DataFrame(expected.replay))


def test_promises_stand_from_a_result_or_a_folder(program):
    def plan(**more):
        return covey.charge.plan(HISTORY, PRICES, cars=CARS, **more)

    first = plan(out="plans")
    later = first.start + datetime.timedelta(hours=1)
    assert first.held_back > 0
    assert {car.first_plan for car in plan(now=later).cars} != {first.start}
    for more in ({"previous": first}, {"previous": "plans"}, {"out": "plans"}):
        promised = [(car.first_plan, car.deadline) for car in plan(now=later, **more).cars]
        assert promised == [(car.first_plan, car.deadline) for car in first.cars]


def test_messages_name_a_frames_rows(program):
    history = pd.read_csv(HISTORY).rename(columns={"user": "who"})
    history.loc[4, "energy_kwh"] = None
    result = covey.charge.backtest(history, PRICES, columns={"user": "who"})
    assert "history, row 5" in [row.place for row in result.skipped_rows]
    with pytest.raises(covey.InputError, match=r"^history: the header has no column"):
        covey.charge.backtest(history, PRICES)
    with pytest.raises(covey.InputError, match=r"^at: '23:05' is not a quarter hour"):
        covey.charge.backtest(HISTORY, PRICES, at="23:05")


@pytest.mark.parametrize("zone", ["America/Edmonton", "America/Vancouver", "Africa/Casablanca"])
def test_python_and_the_program_know_the_same_time_zones(program, zone):
    """These zones changed their rules lately, so editions of the data differ on them."""
    files = {
        "history": "user,arrival,departure,energy_kwh\na,2027-01-02T01:00Z,,10\n",
        "prices": "time,price\n2027-01-02T00:00Z,10\n2027-01-03T12:00Z,20\n",
    }
    given = {key: program.write(f"{key}.csv", text) for key, text in files.items()} | {"zone": zone}
    expected = program.json("charge", "plan", *(f"--{key}={value}" for key, value in given.items()))
    assert covey.charge.plan(**given).to_dict()["start"] == expected["start"]
