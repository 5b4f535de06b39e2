"""The module as a guest: signals, threads, forks, exits and other libraries. Each has a process."""

import re
import signal
import subprocess
import sys
import textwrap

import pytest

import covey
import make_fleet

PRELUDE = """
import os, pickle, signal, sys, threading, time
DEPOT = "examples/depot/fleet.toml"

def problem(agents=20_000, **changes):
    return covey.TrackingProblem(**dict(
        agents=agents, steps=10**9, regret=False, decision={"x": dict(start=3, min=0, max=9)},
        aggregate={"load": "x"}, cost=lambda x, load: (x - 1) ** 2 + load**2) | changes)
"""


@pytest.fixture
def python(program):
    def run(script, code=0):
        command = [sys.executable, "-X", "faulthandler", "-c", PRELUDE + textwrap.dedent(script)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode == code, result.stderr
        return result

    return run


@pytest.mark.parametrize(
    "order", ["covey, highspy, pyarrow.parquet", "pyarrow.parquet, highspy, covey"]
)
@pytest.mark.parametrize("first", ["theirs", "ours"])
def test_highspy_and_pyarrow_work_before_and_after(python, order, first):
    python(f"""
        import {order}, pyarrow.csv

        def theirs():
            highs = highspy.Highs()
            highs.setOptionValue("output_flag", False)
            highs.setOptionValue("threads", 3)
            highs.maximize(highs.addIntegral(ub=2.5))
            assert highs.getObjectiveValue() == 2
            table = pyarrow.csv.read_csv("examples/depot/vans/dairy.csv")
            pyarrow.parquet.write_table(table, "dairy.parquet")
            assert covey.Agent(model="a.lp", rhs={{"need": "x"}}, samples="dairy.parquet")

        def ours():
            for method in ("default", "central"):
                for threads in (1, 2):
                    result = covey.solve(DEPOT, method=method, threads=threads)
                    assert result.status == "optimal" and round(result.objective, 2) == 66.33

        for job in ({first}, theirs, ours, theirs):
            job()
    """)


def test_importing_it_imports_no_other_library(python):
    python("""
        import covey
        assert not {"pandas", "scipy", "pyarrow", "highspy"} & set(sys.modules)
    """)


def test_what_c_prints_during_a_solve_stays_off_standard_output(python):
    result = python("""
        import covey, ctypes
        libc = ctypes.CDLL(None)
        notes = iter([lambda: libc.printf(b"a note\\n"), lambda: print("mine", flush=True)])
        covey.solve(DEPOT, log_messages=lambda _: next(notes, int)())
        libc.printf(b"later\\n")
    """)
    assert (result.stdout, result.stderr) == ("mine\nlater\n", "a note\n")


def test_no_call_writes_a_file_unasked(python):
    python("""
        import covey, resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        fleet = covey.Fleet.read(DEPOT).replace(certificate={"beta": 1e-3})
        assert covey.certify(fleet, covey.solve(fleet).plan.table()).usable
        assert covey.samples(continuous=1, rows=1, epsilon=0.1).usable
        history = {"agent": [0], "x": [1.0], "rating": [2.0]}
        user = {"simulated": "x^2", "history": history}
        assert covey.track(problem(cost="x^2", user=user), steps=2).usable
        stays = {"user": ["a"], "arrival": ["2025-01-01T18:00"], "departure": [None]}
        prices = {"time": ["2025-01-01T18:00"], "price": [5]}
        assert covey.charge.plan(stays | {"energy_kwh": [7]}, prices).usable
    """)


def test_ctrl_c_stops_a_solve_and_keeps_its_result(python, tmp_path):
    make_fleet.write(make_fleet.generate("units", 60, 1), tmp_path / "units")
    python("""
        import covey
        try:
            covey.solve("units.mps", blocks="units.dec", gap=0, threads=1,
                        progress=lambda now: now.objective and os.kill(os.getpid(), signal.SIGINT))
        except KeyboardInterrupt as stop:
            assert (stop.result.status, stop.result.stopped_by) == ("feasible", "interrupt")
            assert covey.certify(stop.result.fleet, stop.result).status == "certified"
        else:
            sys.exit("it ran to its end")
    """)


def test_ctrl_c_stops_a_run_that_shows_its_progress(python):
    result = python("""
        import covey
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            covey.track(problem(100, cost="x^2"), progress=True)
        except covey.Interrupted as stop:
            assert stop.result.status == "interrupted" and len(stop.result.decisions["x"]) == 100
            print(stop.result.steps)
    """)
    shown = re.fullmatch(r"0:00  step (\d+) of 1000000000\n", result.stderr)
    assert 0 < int(shown[1]) < int(result.stdout)


def test_ctrl_c_ends_a_wait_for_a_job_that_cannot_stop(python):
    result = python("""
        import covey
        entered, free = threading.Event(), threading.Event()

        def stuck(x):
            if not entered.is_set():
                entered.set()
                os.kill(os.getpid(), signal.SIGINT)
                free.wait()
            return x**2

        try:
            covey.Tracker(problem(3, cost=stuck))
        except KeyboardInterrupt:
            print("back")
        free.set()
    """)
    assert result.stdout == "back\n"


def test_an_uncaught_ctrl_c_ends_the_script(python):
    result = subprocess.run(
        [
            sys.executable,
            "-c",
            PRELUDE
            + "import covey\ncovey.track(problem(), progress=lambda _: signal.raise_signal(2))",
        ],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode in (1, -signal.SIGINT)
    assert "Interrupted" in result.stderr


def test_threads_share_a_fleet_a_problem_and_a_tracker(python):
    python("""
        import covey
        from concurrent.futures import ThreadPoolExecutor
        fleet, shared = covey.Fleet.read(DEPOT), problem()
        tracker = covey.Tracker(shared, steps=15)

        def work(_):
            for _ in range(3):
                tracker.advance()
                tracker.decisions
            plan = covey.solve(fleet).plan
            return plan[0].tobytes() + covey.track(shared, steps=3).decisions["x"].tobytes()

        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(work, range(4))) == {work(0)}
        assert (tracker.decisions["x"] == covey.track(shared, steps=15).decisions["x"]).all()
    """)


def test_a_function_cannot_enter_the_tracker_that_calls_it(python):
    python("""
        import covey
        for agents in (3, 20_000):
            trackers = []

            def cost(x):
                for tracker in trackers:
                    tracker.advance()
                return x**2

            trackers.append(covey.Tracker(problem(agents, cost=cost, steps=9)))
            try:
                trackers[0].advance()
            except RuntimeError as error:
                assert "in the middle of a step" in str(error)
            else:
                sys.exit("it got in")
    """)


def test_forked_children_work_while_the_parent_does(python):
    python("""
        import covey, multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        fleet = covey.Fleet.read(DEPOT)
        tracker, device = covey.Tracker(problem(cost="x^2")), covey.Device(problem(3, steps=99), 0)
        tracker.advance()

        def keep_busy():
            while True:
                covey.solve(fleet)

        def child(_):
            device.advance()
            try:
                tracker.advance()
            except RuntimeError:
                return covey.solve(fleet), covey.track(problem(), steps=2).steps

        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(5):
            with multiprocessing.get_context("fork").Pool(2) as pool:
                for result, steps in pool.map(child, range(2)):
                    assert (round(result.objective, 2), steps) == (66.33, 2)
    """)


@pytest.mark.parametrize(
    "work",
    [
        "covey.track(problem())",
        "covey.solve(DEPOT)",
        "tracker.advance()",
        "tracker.result().to_json()",
    ],
)
def test_the_interpreter_exits_while_a_daemon_thread_works(python, work):
    result = python(f"""
        import covey
        tracker = covey.Tracker(problem())

        def loop():
            while True:
                {work}

        threading.Thread(target=loop, daemon=True).start()
        time.sleep(0.3)
    """)
    assert result.stderr == ""


def test_a_problem_whose_function_holds_it_is_collected(python):
    python("""
        import covey, gc, weakref

        def make():
            cost = lambda x: x**2
            tracker = covey.Tracker(problem(3, cost=cost, steps=9))
            cost.owner = tracker
            return weakref.ref(tracker.problem), tracker.result()

        gone, result = make()
        gc.collect()
        assert gone() is None and "<html" in result.to_html() and result.decisions["x"][0] == 3
    """)


def symbols(*flags):
    command = [
        "nm",
        "--dynamic",
        "--demangle",
        "--format=just-symbols",
        *flags,
        covey._core.__file__,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_no_other_library_can_free_the_modules_memory():
    """See python/bindings/allocator.cpp. A new name here must be shown to keep nothing of ours."""
    assert symbols("--defined-only") == ["PyInit__core"]
    imported = symbols("--undefined-only")
    if "mi_malloc" not in imported:
        pytest.skip("the module was built without mimalloc")
    assert not [name for name in imported if re.search("GLIBCXX|CXXABI", name)]
    assert not [name for name in imported if name.startswith(("arrow::", "parquet::"))]
    plain = r"((un)?signed |long )*(void|bool|char|int|long|double|HighsCallbackType)?( const\*)?"
    harmless = re.compile(
        rf"{plain}|.* const[&*]|std::(shared_ptr|basic_string_view)|.*string_view"
    )
    suspects = set()
    for name in imported:
        while "<" in name and name != (shorter := re.sub(r"<[^<>]*>", "", name)):
            name = shorter
        call = re.match(r"(Highs[\w:]*)(?:\[.*\])?\((.*)\)", name)
        if call and not all(map(harmless.fullmatch, call[2].split(", "))):
            suspects.add(call[1])
    assert suspects <= {
        "Highs::setCallback",  # Its lambda fits inside the std::function.
    }
