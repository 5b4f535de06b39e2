"""Turns classical benchmark files into block-structured models.

    make_classics.py instances.csv OUT [NAME ...]

Each line of the table names a family, a raw file (from the table's folder) and an argument. It
becomes OUT/NAME.mps and OUT/NAME.dec, and the same problem as OUT/NAME/fleet.toml with one model
for each block. Every model minimizes, and is the textbook one of its family.
"""

import argparse
import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from block_model import SHARED, Model, Terms, ones


class Numbers:
    """The words of a text, read as numbers when they are asked for."""

    def __init__(self, text: str) -> None:
        self.words: Iterator[str] = iter(text.split())

    def reals(self, count: int) -> list[float]:
        values = [float(word) for word in islice(self.words, count)]
        if len(values) < count:
            raise ValueError("the file ends early")
        return values

    def integers(self, count: int) -> list[int]:
        return [round(value) for value in self.reals(count)]

    def table(self, rows: int, columns: int) -> list[list[float]]:
        return [self.reals(columns) for _ in range(rows)]


def assignment(text: str, _: str) -> Model:
    """OR-Library's generalized assignment. A block is a machine's knapsack."""
    data, model = Numbers(text), Model()
    machines, jobs = data.integers(2)
    costs, sizes = data.table(machines, jobs), data.table(machines, jobs)
    for i, room in enumerate(data.reals(machines), 1):
        cost, size = costs[i - 1], sizes[i - 1]
        load = {model.integer(i, f"x_{i}_{j}", cost[j]): size[j] for j in range(jobs)}
        model.row(i, f"room_{i}", load, "L", room)
    for j in range(jobs):
        model.row(SHARED, f"job_{j}", ones(f"x_{i + 1}_{j}" for i in range(machines)), "E", 1)
    return model


def lot_sizing(text: str, _: str) -> Model:
    """Trigeiro, Thomas and McClain's lot sizing with set-up times. A block is an item."""
    data, model = Numbers(text), Model()
    items, periods, _unit_cost, capacity = data.integers(4)
    traits = data.table(items, 4)
    demands: list[tuple[float, ...]] = []
    while len(demands) < items:  # The files hold 15 items to a page.
        demands += zip(*data.table(periods, min(15, items - len(demands))), strict=True)
    use: list[Terms] = [{} for _t in range(periods)]
    for i, need in enumerate(demands, 1):
        rate, holding, set_up_time, set_up_cost = traits[i - 1]
        carried: Terms = {}
        for t in range(periods):
            most = min(sum(need[t:]), (capacity - set_up_time) / rate)
            make = model.real(i, f"make_{i}_{t}", 0, most)
            stock = model.real(i, f"stock_{i}_{t}", holding, sum(need[t + 1 :]))
            set_up = model.integer(i, f"setup_{i}_{t}", set_up_cost)
            model.row(i, f"need_{i}_{t}", {**carried, make: 1, stock: -1}, "E", need[t])
            model.row(i, f"ready_{i}_{t}", {make: 1, set_up: -most}, "L", 0)
            use[t] |= {make: rate, set_up: set_up_time}
            carried = {stock: 1}
    for t, terms in enumerate(use):
        model.row(SHARED, f"time_{t}", terms, "L", capacity)
    return model


def p_median(text: str, _: str) -> Model:
    """Osman and Christofides's capacitated p-median. A block is a possible median."""
    data, model = Numbers(text), Model()
    _number, _best, count, medians, capacity = data.integers(5)
    points = data.table(count, 4)
    for i, site in enumerate(points, 1):
        load: Terms = {model.integer(i, f"open_{i}"): -capacity}
        for j, point in enumerate(points):
            distance = math.floor(math.dist(site[1:3], point[1:3]))
            load[model.integer(i, f"x_{i}_{j}", distance)] = point[3]
        model.row(i, f"room_{i}", load, "L", 0)
    for j in range(count):
        model.row(SHARED, f"serve_{j}", ones(f"x_{i + 1}_{j}" for i in range(count)), "E", 1)
    model.row(SHARED, "medians", ones(f"open_{i + 1}" for i in range(count)), "E", medians)
    return model


def facilities(text: str, _: str) -> Model:
    """OR-Library's capacitated warehouses, where demand may split. A block is a warehouse."""
    data, model = Numbers(text), Model()
    sites, customers = data.integers(2)
    traits, orders = data.table(sites, 2), data.table(customers, 1 + sites)
    for i, (capacity, fixed_cost) in enumerate(traits, 1):
        is_open = model.integer(i, f"open_{i}", fixed_cost)
        load = {is_open: -capacity}
        for j, order in enumerate(orders):
            part = model.real(i, f"x_{i}_{j}", order[i], 1)
            model.row(i, f"if_open_{i}_{j}", {part: 1, is_open: -1}, "L", 0)
            load[part] = order[0]
        model.row(i, f"room_{i}", load, "L", 0)
    for j in range(customers):
        model.row(SHARED, f"serve_{j}", ones(f"x_{i + 1}_{j}" for i in range(sites)), "E", 1)
    return model


def first_fit_decreasing(sizes: list[int], capacity: int) -> int:
    """The number of bins that it takes."""
    rooms: list[int] = []
    for size in sorted(sizes, reverse=True):
        fit = next((k for k, room in enumerate(rooms) if room >= size), len(rooms))
        if fit == len(rooms):
            rooms.append(capacity)
        rooms[fit] -= size
    return len(rooms)


def bin_packing(text: str, name: str) -> Model:
    """Falkenauer's problem of that name in an OR-Library file. The blocks are identical bins."""
    data, model = Numbers(text.partition(name)[2]), Model()
    whole, count, _best = data.reals(3)
    given = data.reals(round(count))
    scale = 1 if all(size.is_integer() for size in given) else 10
    capacity, sizes = round(scale * whole), [round(scale * size) for size in given]
    bins = range(1, first_fit_decreasing(sizes, capacity) + 1)
    for i in bins:
        load: Terms = {model.integer(i, f"x_{i}_{j}"): size for j, size in enumerate(sizes)}
        model.row(i, f"room_{i}", {**load, model.integer(i, f"used_{i}", 1): -capacity}, "L", 0)
    for j in range(len(sizes)):
        model.row(SHARED, f"item_{j}", ones(f"x_{i}_{j}" for i in bins), "G", 1)
    return model


def network_design(text: str, _: str) -> Model:
    """Crainic, Frangioni and Gendron's fixed-charge multicommodity flow. A block is an arc."""
    data, model = Numbers(text.partition(":")[2]), Model()
    nodes, arc_count, good_count = data.integers(3)
    arcs, goods = data.table(arc_count, 7), data.table(good_count, 3)
    outflow: dict[tuple[float, int], Terms] = defaultdict(dict)
    for a, (tail, head, unit_cost, capacity, fixed_cost, *_rest) in enumerate(arcs, 1):
        built = model.integer(a, f"built_{a}", fixed_cost)
        load = {built: -capacity}
        for k, (_source, _sink, amount) in enumerate(goods):
            most = min(amount, capacity)
            flow = model.real(a, f"flow_{a}_{k}", unit_cost, most)
            model.row(a, f"if_built_{a}_{k}", {flow: 1, built: -most}, "L", 0)
            load[flow] = outflow[tail, k][flow] = 1
            outflow[head, k][flow] = -1
        model.row(a, f"room_{a}", load, "L", 0)
    for k, (source, sink, amount) in enumerate(goods):
        for node in range(1, nodes + 1):
            supply = amount * ((node == source) - (node == sink))
            model.row(SHARED, f"node_{node}_{k}", outflow[node, k], "E", supply)
    return model


def parallel_machines(text: str, argument: str) -> Model:
    """Weighted tardiness on that many machines, with the due dates divided among them.

    A block is a machine: a path through time, whose arcs are jobs or the final wait.
    """
    data, model, machines = Numbers(text), Model(), int(argument)
    jobs = [data.integers(3) for _j in range(data.integers(1)[0])]
    lengths = [length for length, _due, _weight in jobs]
    horizon = (sum(lengths) - max(lengths)) // machines + max(lengths)
    starts: list[Terms] = [{} for _job in jobs]
    for i in range(1, machines + 1):
        outflow: list[Terms] = [{} for _t in range(horizon + 1)]
        for j, (length, due, weight) in enumerate(jobs):
            for t in range(horizon - length + 1):
                cost = weight * max(0, t + length - due // machines)
                start = model.integer(i, f"x_{i}_{j}_{t}", cost)
                starts[j][start] = outflow[t][start] = 1
                outflow[t + length][start] = -1
        for t in range(horizon):
            outflow[t][model.integer(i, f"stop_{i}_{t}")] = 1
            model.row(i, f"time_{i}_{t}", outflow[t], "E", t == 0)
    for j, terms in enumerate(starts):
        model.row(SHARED, f"job_{j}", terms, "E", 1)
    return model


def roster_sections(text: str) -> dict[str, list[list[str]]]:
    sections: dict[str, list[list[str]]] = defaultdict(list)
    title = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("SECTION_"):
            title = line.removeprefix("SECTION_")
        elif line and not line.startswith("#"):
            sections[title].append(line.split(","))
    return sections


def add_contract(model: Model, i: int, days: list[Terms], rules: list[int]) -> None:
    """Rows for a nurse's runs and weekends, where `days[d]` adds up to 1 on a working day."""
    longest, shortest, shortest_rest, most_weekends = rules

    def total(first: int, end: int, sign: float = 1) -> Terms:
        return ones((x for day in days[first:end] for x in day), sign)

    for d, day in enumerate(days):
        model.row(i, f"one_{i}_{d}", day, "L", 1)
    for d in range(len(days) - longest):
        model.row(i, f"long_{i}_{d}", total(d, d + longest + 1), "L", longest)
    for name, least, sign in ("short", shortest, 1), ("rest", shortest_rest, -1):
        for run in range(1, least):
            for d in range(1, len(days) - run):
                terms = total(d - 1, d + run + 1, -sign) | total(d, d + run, sign)
                model.row(i, f"{name}_{i}_{run}_{d}", terms, "L", run - 1 if sign > 0 else 1)
    weekends = [model.integer(i, f"weekend_{i}_{w}") for w in range(len(days) // 7)]
    for w, weekend in enumerate(weekends):
        for d in 7 * w + 5, 7 * w + 6:
            model.row(i, f"works_{i}_{d}", {**days[d], weekend: -1}, "L", 0)
    model.row(i, f"weekends_{i}", ones(weekends), "L", most_weekends)


def rostering(text: str, _: str) -> Model:
    """Curtois and Qu's shift scheduling. A block is a nurse; shortfalls are in no block."""
    file, model = roster_sections(text), Model()
    days = range(int(file["HORIZON"][0][0]))
    minutes = {shift: float(length) for shift, length, _barred in file["SHIFTS"]}
    days_off = {(nurse, int(d)) for nurse, *listed in file["DAYS_OFF"] for d in listed}
    dislike = {(n, int(d), s): float(weight) for n, d, s, weight in file["SHIFT_OFF_REQUESTS"]}
    for i, (nurse, quotas, *numbers) in enumerate(file["STAFF"], 1):
        most_minutes, least_minutes, *rules = map(int, numbers)
        x = {
            (d, s): model.integer(
                i, f"x_{i}_{d}_{s}", dislike.get((nurse, d, s), 0), (nurse, d) not in days_off
            )
            for d in days
            for s in minutes
        }
        add_contract(model, i, [ones(x[d, s] for s in minutes) for d in days], rules)
        worked = {name: minutes[s] for (_d, s), name in x.items()}
        model.row(i, f"most_{i}", worked, "L", most_minutes)
        model.row(i, f"least_{i}", worked, "G", least_minutes)
        for s, most in (quota.split("=") for quota in quotas.split("|")):
            model.row(i, f"quota_{i}_{s}", ones(x[d, s] for d in days), "L", int(most))
        for s, _length, barred in file["SHIFTS"]:
            for d in days[:-1] if barred else ():
                clash = [x[d, s], *(x[d + 1, after] for after in barred.split("|"))]
                model.row(i, f"after_{i}_{d}_{s}", ones(clash), "L", 1)
        for who, day, s, weight in file["SHIFT_ON_REQUESTS"]:
            if who == nurse:
                denied = model.integer(i, f"denied_{i}_{day}_{s}", float(weight))
                model.row(i, f"wish_{i}_{day}_{s}", ones([x[int(day), s], denied]), "E", 1)
    nurses = len(file["STAFF"])
    for day, s, need, under_cost, over_cost in file["COVER"]:
        terms = ones(f"x_{i + 1}_{day}_{s}" for i in range(nurses))
        terms[model.integer(SHARED, f"under_{day}_{s}", float(under_cost), int(need))] = 1
        terms[model.integer(SHARED, f"over_{day}_{s}", float(over_cost), nurses)] = -1
        model.row(SHARED, f"cover_{day}_{s}", terms, "E", int(need))
    return model


FAMILIES: dict[str, Callable[[str, str], Model]] = {
    "assignment": assignment,
    "lot_sizing": lot_sizing,
    "p_median": p_median,
    "facilities": facilities,
    "bin_packing": bin_packing,
    "network_design": network_design,
    "parallel_machines": parallel_machines,
    "rostering": rostering,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Turns benchmark files into block models.")
    parser.add_argument("table", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", help="all by default")
    options = parser.parse_args()
    for line in csv.DictReader(options.table.read_text(encoding="utf-8").splitlines()):
        name = line["name"]
        if line["family"] not in FAMILIES or (options.names and name not in options.names):
            continue  # Some lines are of models that came ready.
        text = (options.table.parent / line["raw"]).read_text(encoding="latin-1")
        model = FAMILIES[line["family"]](text, line["argument"])
        model.write(options.out / name)


if __name__ == "__main__":
    main()
