"""Prices and logs as markets and chargers export them. Each gives the clean files' plan."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

HOUR = timedelta(hours=1)
TONIGHT = datetime(2025, 7, 15, 18)
HELSINKI = ZoneInfo("Europe/Helsinki")
ZONE = ["--zone", "Europe/Helsinki"]
PLAN = ["charge", "plan", "--history", "history.csv", "--prices", "prices.csv"]
PLAN += ["--cars", "cars.csv", "--floor", 0]
HOURS = [TONIGHT.replace(hour=0) + k * HOUR for k in range(48)]
STAYS = [
    (TONIGHT - timedelta(days=k), TONIGHT - timedelta(days=k, hours=-12, minutes=-k), 14.4)
    for k in range(45, 0, -1)
]


def utc(time):
    return time.replace(tzinfo=HELSINKI).astimezone(UTC)


def price_at(time):
    return 20 if time.hour in (2, 3) else 100 + time.hour


def write_prices(covey, header, line):
    covey.write("prices.csv", "\n".join([header, *(line(t, price_at(t)) for t in HOURS)]))


def write_history(covey, header, line):
    covey.write("history.csv", "\n".join([header, *(line(*stay) for stay in STAYS)]))


@pytest.fixture
def site(covey):
    write_prices(covey, "time,price", lambda t, p: f"{t},{p}")
    write_history(covey, "user,arrival,departure,energy_kwh", lambda a, d, e: f"van,{a},{d},{e}")
    covey.write("cars.csv", f"user,arrival,energy_kwh\nvan,{TONIGHT},14.4\n")
    return covey


def check_plan(site, *flags):
    """By hand: two hours at 7.2 kW, from 02:00 to 04:00, at 20 a MWh."""
    plan = site.json(*PLAN, *flags)
    [car] = plan["cars"]
    assert (plan["start"][:16], car["on"]) == ("2025-07-15T18:00", "0" * 32 + "1" * 8)
    assert plan["cost"] == pytest.approx(0.288)
    assert car["deadline"][:16] <= "2025-07-16T06:45"
    assert plan["skipped"] == 0
    return plan


PRICES = {
    "a revision": (
        "Local Hour,Zone,Zonal LBMP,Zonal Losses,Price Revision",
        lambda t, p: f"{t:%-m/%-d/%y %-H:%M},EAST,{p},1.2,1",
    ),
    "a volume": ("time,Volume (MWh),NO1,Price ID", lambda t, p: f"{t},900,{p},7"),
    "a zone in the header": (
        "Start (CET);End (CET);FI Price (EUR)",
        lambda t, p: f"{t - HOUR:%d.%m.%Y %R};{t:%d.%m.%Y %R};{p}",
        *ZONE,
    ),
    "an offset in the header": ("Time (UTC+1),price", lambda t, p: f"{t - 2 * HOUR},{p}", *ZONE),
    "a named zone": ("time [Europe/London],price", lambda t, p: f"{t - 2 * HOUR},{p}", *ZONE),
    "a zone in the cell": ("time,price", lambda t, p: f"{t - 7 * HOUR} EDT,{p}", *ZONE),
    "hour ending": ("Hour Ending,Price", lambda t, p: f"{t:%m/%d/%Y} {t.hour + 1:02}:00,{p}"),
    "the end first": ("valid_to,valid_from,price", lambda t, p: f"{t + HOUR},{t},{p}"),
    "only the end": ("IntervalEnd,price", lambda t, p: f"{t + HOUR},{p}"),
    "a unit column": ("time,price,unit", lambda t, p: f"{t}+03:00,{p / 1000},EUR/kWh"),
    "cents": ("time,Price [ct/kWh]", lambda t, p: f"{t},{p / 10}"),
    **{
        unit: (f"time,{unit}", lambda t, p: f"{t},{p / 10}")
        for unit in ("€ct/kWh", "c€/kWh", "Eurocent/kWh", "US¢/kWh", "GBp/kWh", "p per kWh")
    },
    **{
        unit: (f"time,{unit}", lambda t, p: f"{t},{p / 1000}")
        for unit in ("Tariff C ($/kWh)", "EUR/kW·h", "Price per kilowatt-hour")
    },
    "a place like a unit": ("time,CT LMP ($/MWh)", lambda t, p: f"{t},{p}"),
    "places like zones": ("time,Zone,ISO3,price", lambda t, p: f"{t},WEST,EST,{p}"),
    "a unit in the title": ("Prices for 2025 in ct/kWh\ntime,NO1", lambda t, p: f"{t},{p / 10}"),
    "a unit under any header": ("time,price,Eenheid", lambda t, p: f"{t},{p / 10},ct/kWh"),
    "a zone in the title": (
        "All times are in UTC\ntime,price",
        lambda t, p: f"{t - 3 * HOUR},{p}",
        *ZONE,
    ),
    "the export's own time": (
        "Time of export 12:00 UTC\ntime,price",
        lambda t, p: f"{t},{p}",
        *ZONE,
    ),
    "zones under any header": (
        "Datum;von;Zeitzone von;bis;Zeitzone bis;Day Ahead Auction",
        lambda t, p: f"{utc(t):%d.%m.%Y;%R};UTC;{utc(t + HOUR):%R};UTC;{p}",
        *ZONE,
    ),
    "the site's zone beside UTC": (
        "time (UTC),timezone,price",
        lambda t, p: f"{t - 3 * HOUR},Europe/Helsinki,{p}",
        *ZONE,
    ),
    "ends in French": ("Date de fin;Prix", lambda t, p: f"{t + HOUR};{p}"),
    "ends twice": (
        "Interval,GMTIntervalEnd,LMP",
        lambda t, p: f"{t + HOUR},{t - 2 * HOUR},{p}",
        *ZONE,
    ),
    "start and end apart": ("Date,Start,End,price", lambda t, p: f"{t:%F,%R},{t + HOUR:%R},{p}"),
    "an interval": (
        '"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency","BZN|XX"',
        lambda t, p: f'"{t:%d.%m.%Y %R} - {t + HOUR:%d.%m.%Y %R}","{p}","EUR"',
    ),
    "an ISO interval": (
        "period,price",
        lambda t, p: f"{utc(t):%FT%RZ}/{utc(t + HOUR):%FT%RZ},{p}",
        *ZONE,
    ),
    "date and hour": (
        "DeliveryDate,HourEnding,Point,PointPrice",
        lambda t, p: f"{t:%m/%d/%Y},{t.hour + 1:02}:00,HUB,{p}",
    ),
    "hours to 24": ("Date,Hour,EUR", lambda t, p: f"{t:%F},{t.hour + 1},{p}"),
    "hours from 0": ("Date,Time,EUR", lambda t, p: f"{t:%F},{t:%R},{p}"),
    "hours in Italian": ("Data;Ora;PUN", lambda t, p: f"{t:%Y%m%d};{t.hour + 1};{p}"),
    "half hours": (
        "SettlementDate,SettlementPeriod,Price",
        lambda t, p: "\n".join(f"{t:%F},{2 * t.hour + k},{p}" for k in (1, 2)),
    ),
    "quarter hours": (
        "Fecha;Periodo;ES",
        lambda t, p: "\n".join(f"{t:%F};{4 * t.hour + k};{p}" for k in (1, 2, 3, 4)),
    ),
    "spans of hours": ("Date;Hours;SYS", lambda t, p: f"{t:%F};{t:%H} - {t + HOUR:%H};{p}"),
    "a spare date": (
        "START_GMT,END_GMT,OPR_DT,OPR_HR,LMP",
        lambda t, p: f"{utc(t):%FT%T}-00:00,{utc(t + HOUR):%FT%T}-00:00,{t:%F},{t.hour + 1},{p}",
        *ZONE,
    ),
    "a spare time": ("Published,Delivery,price", lambda t, p: f"2025-07-14 12:45,{t},{p}"),
    "epoch milliseconds": (
        "start_timestamp,end_timestamp,marketprice",
        lambda t, p: f"{utc(t).timestamp():.0f}000,{utc(t + HOUR).timestamp():.0f}000,{p}",
        *ZONE,
    ),
    "epoch seconds": ("time,price", lambda t, p: f"{utc(t).timestamp():.0f},{p}", *ZONE),
}


@pytest.mark.parametrize("name", PRICES)
def test_a_markets_export_gives_the_clean_plan(site, name):
    header, line, *flags = PRICES[name]
    write_prices(site, header, line)
    check_plan(site, *flags)


SPRING, AUTUMN = datetime(2025, 3, 9), datetime(2025, 11, 2)
CHICAGO = ZoneInfo("America/Chicago")


@pytest.mark.parametrize(
    ("day", "labels"),
    [
        (SPRING, range(1, 24)),
        (SPRING, range(1, 47)),
        (SPRING, range(1, 93)),
        (SPRING, [1, 2, *range(4, 25)]),
        (SPRING, [1, *range(3, 25)]),
        (AUTUMN, range(1, 26)),
        (AUTUMN, range(1, 51)),
        (AUTUMN, range(1, 101)),
        (AUTUMN, [1, 2, *range(2, 25)]),
        (AUTUMN, [1, "2A", "2B", *range(3, 25)]),
        (AUTUMN, ["01", "02", "02X", *range(3, 25)]),
        (AUTUMN, [1, 2, 25, *range(3, 25)]),
    ],
)
def test_numbered_hours_follow_a_change_of_the_clock(site, day, labels):
    """Each period is dearer than the last, so the file with offsets shows any that is misplaced."""
    each_hour = round(len(labels) / 24)
    ordinary = range(1, 24 * each_hour + 1)
    days = {day - 24 * HOUR: ordinary, day: labels, day + 24 * HOUR: ordinary}
    rows = [f"{date:%F},{label}" for date, numbers in days.items() for label in numbers]
    first = (day - 24 * HOUR).replace(tzinfo=CHICAGO).astimezone(UTC)
    times = [(first + k * HOUR / each_hour).isoformat() for k in range(len(rows))]
    site.write("history.csv", "user,arrival,departure,energy_kwh\n")
    site.write("cars.csv", f"user,arrival,energy_kwh\nvan,{day - 2 * HOUR},250\n")

    def prices(header, cells):
        site.write(
            "prices.csv", "\n".join([header, *(f"{c},{k + 9}" for k, c in enumerate(cells))])
        )
        site.json(*PLAN, "--zone", CHICAGO, "--out", len(header))
        return (site.folder / f"{len(header)}/load.csv").read_text()

    assert prices("time,price", times) == prices("Date,Period,price", rows)
    assert prices("time,price", times) == prices("Date,Hour Ending,price", rows)
    if isinstance(labels, range):
        assert "--zone" in site.refusal(*PLAN)


def test_a_day_of_25_hours_is_refused_where_the_clock_stands(site):
    site.write(
        "prices.csv", "Date,Hour,price\n" + "".join(f"2025-07-15,{h},9\n" for h in range(1, 26))
    )
    assert "prices.csv:26: the day is over" in site.refusal(*PLAN, *ZONE)


def test_prices_that_look_per_kwh_are_never_weighed_against_a_demand_charge(site):
    write_prices(site, "time,price", lambda t, p: f"{t},{p / 1000}")
    assert site.json(*PLAN)["cars"][0]["on"] == "0" * 32 + "1" * 8
    assert "'price per kWh'" in site.refusal(*PLAN, "--demand-charge", 5)


NAMES = ["--columns", "arrival=Start Date,departure=End Date"]
LOGS = {
    "date and time apart": (
        "user,Start Date,Start Time,End Date,End Time,energy_kwh",
        lambda a, d, e: f"van,{a:%F}T00:00:00,{a:%R},{d:%F}T00:00:00,{d:%R},{e}",
        *NAMES,
    ),
    "both columns named": (
        "user,a,b,c,d,energy_kwh",
        lambda a, d, e: f"van,{a:%F},{a:%I:%M %p},{d:%F},{d:%I:%M %p},{e}",
        "--columns=arrival=a+b,departure=c+d",
    ),
    "zones in columns": (
        "user,Start Date,Start Time Zone,End Date,End Time Zone,energy_kwh",
        lambda a, d, e: f"van,{a - 10 * HOUR:%m/%d/%Y %R},PDT,{utc(d):%m/%d/%Y %R},UTC,{e}",
        *NAMES,
        *ZONE,
    ),
    "one zone for both": (
        "user,arrival,departure,energy_kwh,timezone",
        lambda a, d, e: f"van,{a - HOUR},{d - HOUR},{e},Europe/Oslo",
        *ZONE,
    ),
    "a zone and a unit in the titles": (
        "Time zone: UTC+10\nEnergy in Wh\nTotal 0.648 MWh\nuser,arrival,departure,energy",
        lambda a, d, _: f"van,{a + 7 * HOUR},{d + 7 * HOUR},14400",
        "--columns=energy_kwh=energy",
        *ZONE,
    ),
    "watt hours": ("user,arrival,departure,Energy (Wh)", lambda a, d, _: f"van,{a},{d},14400"),
    "a unit column": (
        "user,arrival,departure,used,Unit",
        lambda a, d, _: f"van,{a},{d},0.0144,MWh",
        "--columns=energy_kwh=used",
    ),
    "short rows": ("user,arrival,departure,energy_kwh,note", lambda a, d, e: f"van,{a},{d},{e}"),
}


@pytest.mark.parametrize("name", LOGS)
def test_a_chargers_export_gives_the_clean_plan(site, name):
    backtest = ["charge", "backtest", "--history", "history.csv", "--prices", "long.csv", *ZONE]
    site.write("long.csv", "time,price\n2025-05-01,100\n2025-07-01,50\n2025-08-01,50\n")
    clean = site.json(*backtest)
    header, line, *flags = LOGS[name]
    write_history(site, header, line)
    check_plan(site, *flags)
    replayed = site.json(*backtest, *(flag for flag in flags if flag not in ZONE))
    assert (replayed["stays"], replayed["cost"]) == (45, pytest.approx(clean["cost"]))


def test_a_row_of_units_is_honoured(site):
    write_prices(site, "time,price\n-,EUR/kWh", lambda t, p: f"{t},{p / 1000}")
    assert site.json(*PLAN)["cost"] == pytest.approx(0.288)


def test_the_summary_names_each_column_unit_and_zone(site):
    write_prices(site, "Start (CET),c/kWh,Area", lambda t, p: f"{t - HOUR},{p / 10},FI")
    [reading] = [text for text in check_plan(site, *ZONE)["readings"] if "prices.csv" in text]
    for part in ("'Start (CET)', in CET", "'c/kWh', hundredths per kWh", "Not used: 'Area'"):
        assert part in reading


@pytest.mark.parametrize(
    ("header", "line", "cure"),
    [
        ("time,DK1,DK2", lambda t, p: f"{t},{p},{p}", "--columns price=NAME"),
        ("time,Cost,Price Version", lambda t, p: f"{t},{p} EUR,1", "--columns price=NAME"),
        ("time,Price (cents)", lambda t, p: f"{t},{p}", "'ct/kWh'"),
        ("Date,Slot,price", lambda t, p: f"{t:%F},{t.hour},{p}", "time=Date+Time"),
        ("a,b,price", lambda t, p: f"{t},{t + HOUR},{p}", "--columns time=NAME"),
        ("Time (XYT),price", lambda t, p: f"{t},{p}", "--zone"),
        ("time,tz,price", lambda t, p: f"{t},Mars,{p}", "no time zone"),
        ("time,EUR/MWh,unit", lambda t, p: f"{t},{p},EUR/kWh", "does not fit"),
        ("Date,Hour,price", lambda t, p: f"{t:%F},{t.hour % 20 + 1},{p}", "Hour Ending"),
        ("time,price", lambda t, p: f"{t},{p if t.hour < 9 else 'n/a'}", "30 of the 48 rows"),
    ],
)
def test_prices_in_doubt_are_refused_with_the_cure(site, header, line, cure):
    write_prices(site, header, line)
    assert cure in site.refusal(*PLAN)


def test_a_log_in_doubt_is_refused_with_the_cure(site):
    header = "user,arrival,departure,energy_kwh"
    write_history(site, header, lambda a, d, _: f"van,{a},{d},{40 if a.day == 1 else 14400}")
    assert "Wh" in site.refusal(*PLAN)
    write_history(site, header, lambda a, d, e: f"van,{a:%F},{d:%F},{e}")
    assert "no times of day" in site.refusal(*PLAN)


@pytest.mark.parametrize("form", ["%d.%m.%Y %R", "%m/%d/%Y %R"])
def test_one_files_dates_settle_anothers_order(site, form):
    header = "user,arrival,departure,energy_kwh"
    write_history(site, header, lambda a, d, e: f"van,{a:{form}},{d:{form}},{e}")
    site.write("prices.csv", "time,price\n2025-07-01,100\n2025-08-01,100\n")
    evening = datetime(2025, 7, 8, 19)
    site.write("cars.csv", f"user,arrival,energy_kwh\nvan,{evening:{form}},5\n")
    assert site.json(*PLAN)["start"] == "2025-07-08T19:00"
    site.write("cars.csv", f"user,arrival,energy_kwh\nvan,{evening:%d-%m-%Y %R},5\n")
    assert "--dates" in site.refusal(*PLAN)


@pytest.mark.parametrize(("logged", "listed"), [("0001", "1"), ("Bil-07 Ø", "BIL-7 ø")])
def test_names_that_differ_by_case_or_zeros_are_one_driver(site, logged, listed):
    header = "user,arrival,departure,energy_kwh"
    write_history(site, header, lambda a, d, e: f"{logged},{a},{d},{e}")
    site.edit("cars.csv", "van", listed)
    [warning] = check_plan(site)["warnings"]
    assert logged in warning
    assert listed in warning


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_excels_plain_csv_gives_the_clean_plan(site, encoding):
    for name in ("history.csv", "cars.csv"):
        file = site.folder / name
        file.write_text(file.read_text().replace("van", "Müller"), encoding=encoding)
    assert check_plan(site)["warnings"] == []
    site.write("cars.csv", f"user,arrival,energy_kwh\nMüller,{TONIGHT},14.4\n")
    assert "save all files as UTF-8" in site.json(*PLAN)["warnings"][0]
