"""PyPSA has an environment of its own, in which `./dev pypsa` runs this."""

import numpy as np
import pytest

import covey

pypsa = pytest.importorskip("pypsa")


def network(committable):
    rng, hours, buses = np.random.default_rng(1), 12, 3
    n = pypsa.Network()
    n.set_snapshots(range(hours))
    for b in range(buses):
        n.add("Bus", f"bus {b}")
    for b in range(buses):
        bus = f"bus {b}"
        n.add("Line", f"line {b}", bus0=bus, bus1=f"bus {(b + 1) % buses}", x=0.1, s_nom=15)
        n.add("Load", f"load {b}", bus=bus, p_set=rng.uniform(40, 70, hours))
        n.add("Generator", f"wind {b}", bus=bus, p_nom=20, p_max_pu=rng.uniform(0, 1, hours))
        n.add("StorageUnit", f"store {b}", bus=bus, p_nom=5, max_hours=3, standing_loss=0.01)
        for g in range(4):
            cost = rng.uniform(10, 30) + 10 * b + rng.uniform(0, 5, hours)
            unit = {"p_min_pu": 0.3, "min_up_time": 3, "start_up_cost": 50} if committable else {}
            unit |= {"committable": committable, "ramp_limit_up": 0.6, "marginal_cost": cost}
            n.add("Generator", f"unit {b} {g}", bus=bus, p_nom=rng.uniform(20, 30), **unit)
    return n


@pytest.mark.parametrize("committable", [False, True])
def test_a_network_gets_what_its_own_call_to_highs_gives(committable):
    ours, theirs = network(committable), network(committable)
    theirs.optimize(solver_name="highs", output_flag=False)
    result = covey.solve(ours, gap=1e-6)
    assert result.split.blocks > 1
    assert ours.objective == pytest.approx(theirs.objective, rel=1e-4)
    made = ours.generators_t.p.sum(axis=1) + ours.storage_units_t.p.sum(axis=1)
    np.testing.assert_allclose(made, ours.loads_t.p.sum(axis=1), atol=1e-4)
    if not committable:
        prices = ours.buses_t.marginal_price, theirs.buses_t.marginal_price
        np.testing.assert_allclose(*prices, rtol=1e-3)
