// Faulty networks, devices and saved state. The frozen problem's optimum has a closed form.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/exact_sum.h"
#include "covey/device.h"
#include "ranks.h"
#include "support.h"
#include "track/spread.h"

namespace covey::test {
namespace {

using Values = std::vector<double>;
using Verdict = Receipt::Verdict;
using Shape = Network::Shape;

double wish(int agent) { return 1 + (agent * 7) % 11; }

// V = ½(x − wish)² + ½σ², so that x = wish − σ and σ is half the mean wish.
TrackingProblem frozen(int agents, Shape shape = Shape::kErdosRenyi) {
  AgentKind kind{.agents = {static_cast<std::size_t>(agents), {{"wish", {}}}}};
  for (int i = 0; i < agents; ++i) kind.agents.columns[0].values.push_back(wish(i));
  kind.decisions = {{.name = "x", .min = {{"-20"}}, .max = {{"20"}}}};
  kind.aggregates = {{"load", {"x"}}};
  kind.known_cost = {"0.5 * (x - wish)^2 + 0.5 * load^2"};
  return {.kinds = {kind}, .network = {shape, 0.25}};
}

// Over the agents that are not NaN.
double distance_to_optimum(const Values& x) {
  double total = 0;
  double present = 0;
  for (int i = 0; i < std::ssize(x); ++i) {
    total += std::isnan(x[i]) ? 0 : wish(i);
    present += std::isnan(x[i]) ? 0 : 1;
  }
  double worst = 0;
  for (int i = 0; i < std::ssize(x); ++i) {
    if (!std::isnan(x[i])) worst = std::max(worst, std::abs(x[i] - wish(i) + total / present / 2));
  }
  return worst;
}

TrackingProblem with_people(Learner learner) {
  TrackingProblem problem = frozen(6, Shape::kRing);
  problem.kinds[0].known_cost = {"0.5 * (x - wish - t / 20)^2 + 0.5 * load^2"};
  problem.kinds[0].user = User{.simulated = {{"0.5 * (x - 3)^2"}},
                               .noise = 0.1,
                               .learner = learner,
                               .hidden = {6, 6},
                               .train_steps = 5};
  return problem;
}

std::vector<Device> devices_of(const TrackingProblem& problem, const TrackOptions& options) {
  std::vector<Device> devices;
  for (int i = 0; std::cmp_less(i, problem.kinds[0].agents.rows); ++i)
    devices.emplace_back(problem, options, DeviceOptions{i});
  return devices;
}

void take_steps(std::vector<Device>& devices, int steps, double loss = 0, int silent = -1) {
  Dice dice(steps);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < std::ssize(devices); ++i) {
      for (const auto& [to, bytes] : devices[i].outgoing()) {
        if (i != silent && to != silent && !dice.chance(loss)) devices[to].receive(bytes);
      }
    }
    for (Device& device : devices) device.advance();
  }
}

Values decisions_of(const std::vector<Device>& devices) {
  Values x;
  for (const Device& device : devices) x.push_back(device.decision()[0]);
  return x;
}

TEST_CASE("An exact sum does not depend on the order or the split of its terms") {
  Dice dice(1);
  Values terms;
  for (int k = 0; k < 500; ++k)
    terms.push_back(std::ldexp(dice.uniform(-1, 1), dice.roll(-1074, 1000)));
  for (int k = 0; k < 500; ++k) terms.push_back(-terms[k]);
  for (const double rest : {0.1, -3e-320, -7e200, 0.0}) {
    std::array<ExactSum, 3> parts;
    parts[0].add(rest);
    for (const double term : terms) parts[dice.roll(0, 2)].add(term);
    for (const int k : {1, 2}) parts[0].add(unpack<ExactSum>(pack(parts[k])));
    CHECK(parts[0].value() == rest);
  }
}

TEST_CASE("Without a fault, edge flows are the paper's update") {
  TrackingProblem problem = with_people(Learner::kExact);
  const TrackOptions options{.steps = 50, .method = TrackMethod::kPat};
  const Values plain = track(problem, options).decisions[0];
  problem.faults.emplace();
  const Values flowing = track(problem, options).decisions[0];
  for (std::size_t i = 0; i < plain.size(); ++i) CHECK_THAT(flowing[i], WithinAbs(plain[i], 1e-12));
}

TEST_CASE("A frozen problem converges through each kind of fault") {
  const std::vector<Faults> trials{{.loss = 0.5},
                                   {.loss = 0.9},
                                   {.duplication = 1, .delay = 1},
                                   {.delay = 10},
                                   {.outage = 0.4, .outage_steps = 15},
                                   {0.5, 0.3, 4, 0.1}};
  for (const Shape shape : {Shape::kRing, Shape::kComplete, Shape::kErdosRenyi, Shape::kGrid}) {
    for (std::size_t k = 0; k < trials.size(); ++k) {
      CAPTURE(shape, k);
      TrackingProblem problem = frozen(12, shape);
      problem.faults = trials[k];
      for (const auto& [method, steps] :
           {std::pair(TrackMethod::kDefault, 500), {TrackMethod::kGradient, 20'000}}) {
        const TrackSummary summary = track(
            problem, {.steps = steps, .seed = k, .threads = 1, .method = method, .regret = false});
        REQUIRE(summary.usable());
        CHECK(distance_to_optimum(summary.decisions[0]) < 1e-9);
      }
    }
  }
}

TEST_CASE("Chosen steps settle a cost that pulls the decision after the aggregate") {
  for (const double own : {0.05, 0.33}) {
    for (const double pull : {0.5, 0.8, 1.0, 3.0}) {
      CAPTURE(own, pull);
      TrackingProblem problem = frozen(9, Shape::kComplete);
      problem.kinds[0].known_cost = {
          fmt::format("{} * (x - wish)^2 + (x - {} * load)^2", own, pull)};
      CHECK(value_of(track(problem, {.steps = 6000, .threads = 1, .method = TrackMethod::kGradient})
                         .relative_error) < 1e-6);
    }
  }
}

TEST_CASE("A chosen drift does not set a stiff aggregate ringing") {
  TrackingProblem problem = frozen(20, Shape::kRing);
  problem.kinds[0].known_cost = {"0.1 * (x - wish)^2 + 20 * (load - 3)^2"};
  CHECK(value_of(track(problem, {.steps = 12'000, .threads = 1, .method = TrackMethod::kGradient})
                     .relative_error) < 2e-3);
  problem.kinds[0].known_cost = {"0.5 * (x - wish - t / 1e9)^2 + 500 * (load - 3)^2"};
  CHECK(value_of(
            track(problem,
                  {.steps = 50'000, .threads = 1, .method = TrackMethod::kGradient, .regret = true})
                .relative_error) < 1e-2);
}

TEST_CASE("Loss is really injected") {
  TrackingProblem problem = frozen(12, Shape::kComplete);
  const auto distance = [&](double loss) {
    problem.faults = Faults{loss};
    return distance_to_optimum(track(problem, {.steps = 4, .regret = false}).decisions[0]);
  };
  CHECK(distance(0.8) > 10 * distance(0));
}

TEST_CASE("Those who remain reach their own optimum, and so they do with one who joins") {
  TrackingProblem problem = frozen(30);
  problem.faults = Faults{.loss = 0.5, .delay = 2};
  problem.faults->leaves = {{1500, {2, 13, 21}}};
  problem.faults->joins = {{3000, {13, 5}}};
  std::vector<Values> seen;
  TrackOptions options{.steps = 4499, .threads = 1};
  options.on_step = [&](const TrackStep& step) {
    if (step.step % 1500 != 1499) return;
    seen.emplace_back(step.decisions[0].begin(), step.decisions[0].end());
    CHECK(value_of(step.relative_error) < 1e-9);
  };
  track(problem, options);
  REQUIRE(seen.size() == 3);
  for (std::size_t k = 0; k < 3; ++k) {
    CHECK(std::ranges::count_if(seen[k], [](double x) { return std::isnan(x); }) ==
          std::array{1, 4, 2}[k]);
    CHECK(distance_to_optimum(seen[k]) < 1e-9);
  }
}

TEST_CASE("Leaving that would cut the network, or is out of turn, is refused") {
  TrackingProblem problem = frozen(6, Shape::kRing);
  const auto error = [&](std::vector<Faults::Change> leaves) {
    problem.faults = Faults{.leaves = std::move(leaves)};
    return error_of([&] { track(problem, {.steps = 5}); });
  };
  CHECK_THAT(error({{2, {1}}, {4, {3}}}), ContainsSubstring("at step 4 no path joins"));
  CHECK_THAT(error({{2, {1}}, {4, {1}}}), ContainsSubstring("by turns"));
  CHECK_THAT(error({{2, {6}}}), ContainsSubstring("agent 6 cannot leave"));
  CHECK_THAT(error({{2, {0, 1, 2, 3, 4, 5}}}), ContainsSubstring("no agent is present"));
}

TEST_CASE("Ranks give one process's bits, regret included, with and without faults") {
  for (const bool faulty : {false, true}) {
    TrackingProblem problem = with_people(Learner::kLocal);
    problem.kinds[0].known_cost = {"log(1 + exp(x - wish)) + 0.1 * x^2 + 0.01 * load^4"};
    if (faulty) problem.faults = Faults{0.3, 0.2, 3, 0.1, 4, {}, {{20, {4}}}, {{10, {4}}}};
    const TrackOptions options{.steps = 40, .threads = 1, .regret = true};
    const TrackSummary alone = track(problem, options);
    const std::vector ranks{1, 3, 3, 2, 1, 2};
    const TrackSummary spread = on_ranks(
        4, [&](Link& link) { return tracking::track(problem, options, {&link, ranks}, true); })[0];
    CHECK(spread.decisions == alone.decisions);
    CHECK(value_of(spread.regret) == value_of(alone.regret));
    CHECK(std::tie(spread.alpha, spread.queries) == std::tie(alone.alpha, alone.queries));
  }
}

TEST_CASE("Closed rounds give the same bits on threads and ranks, and in one kind or two") {
  constexpr int kAgents = 9000;  // More than a tile.
  for (const Shape shape : {Shape::kGrid, Shape::kRing, Shape::kErdosRenyi}) {
    TrackingProblem problem = frozen(kAgents, shape);
    problem.network.probability = 0.002;
    problem.kinds[0].decisions[0].max = {{"6 + sin(t)"}};
    problem.kinds[0].known_cost = {"0.5 * (x - wish - t / 9)^2 + 0.1 * (x - load)^2"};
    TrackOptions options{.steps = 15, .threads = 1, .regret = false, .rounds = 2};
    const TrackSummary alone = track(problem, options);
    options.threads = 2;
    CHECK(track(problem, options).decisions == alone.decisions);
    std::vector<int> ranks(kAgents);
    for (int i = 0; i < kAgents; ++i) ranks[i] = i < kAgents / 2 ? i * i % 3 : 3;
    const TrackSummary spread = on_ranks(
        5, [&](Link& link) { return tracking::track(problem, options, {&link, ranks}, true); })[0];
    CHECK(spread.decisions == alone.decisions);
    CHECK(spread.residual == alone.residual);

    constexpr int kFirst = 101;
    problem.kinds.push_back(problem.kinds[0]);
    problem.kinds[0].agents.columns[0].values.resize(problem.kinds[0].agents.rows = kFirst);
    Values& rest = problem.kinds[1].agents.columns[0].values;
    rest.erase(rest.begin(), rest.begin() + kFirst);
    problem.kinds[1].agents.rows = rest.size();
    std::vector<Values> kinds = track(problem, options).decisions;
    kinds[0].insert(kinds[0].end(), kinds[1].begin(), kinds[1].end());
    CHECK(kinds[0] == alone.decisions[0]);
  }
}

// The mean wish is over 5, and the limit holds the mean of x at 1.
TrackingProblem limited(int agents) {
  TrackingProblem problem = frozen(agents, Shape::kGrid);
  AgentKind& kind = problem.kinds[0];
  kind.decisions = {{.name = "x", .size = 3, .min = {{"0"}}, .max = {{"20"}}}};
  kind.constraints = {{{"x[1:] - x[:2]"}, {{"-0.5"}}, {{"0.5"}}}};
  kind.known_cost = {"sum((x - wish * [1, 0.1, 1 + sin(t)])^2 + abs(x - 2)) + max(load)"};
  problem.limits = {{"load", {}, {{"1 + t / 100"}}}};
  return problem;
}

TEST_CASE("Curves under a limit give the same bits on threads, ranks and devices") {
  TrackingProblem problem = limited(40);
  TrackOptions options{.steps = 12, .threads = 1, .rounds = 3};
  const TrackSummary alone = track(problem, options);
  CHECK(alone.worst_excess == 0);
  options.threads = 2;
  CHECK(track(problem, options).decisions == alone.decisions);
  std::vector<int> ranks(40);
  for (int i = 0; i < 40; ++i) ranks[i] = i * i % 3;
  const TrackSummary spread = on_ranks(
      3, [&](Link& link) { return tracking::track(problem, options, {&link, ranks}, true); })[0];
  CHECK(spread.decisions == alone.decisions);
  CHECK(spread.residual == alone.residual);

  std::vector<Device> whole = devices_of(problem, options);
  std::vector<Device> broken = devices_of(problem, options);
  for (const int rounds : {1, 16, 19}) {
    take_steps(whole, rounds, 0.3);
    take_steps(broken, rounds, 0.3);
    for (int i = 0; i < 40; ++i) broken[i] = Device(problem, options, {i}, broken[i].save());
  }
  const Values x = decisions_of(whole);
  CHECK(decisions_of(broken) == x);
  CHECK_FALSE(whole[0].running());
  CHECK(std::reduce(x.begin(), x.end()) / 40 <= 1.12 + 1e-9);
}

TEST_CASE("Devices keep a limit while they are cut in two, and share out a dead one's part") {
  TrackingProblem problem = frozen(8, Shape::kRing);
  problem.kinds[0].decisions[0].min = {{"0.5"}};
  problem.kinds[0].known_cost = {"(x - 0.5 - agent^2)^2"};
  problem.limits = {{"load", {}, {{"1"}}}};
  std::vector<Device> devices = devices_of(problem, {});
  Dice dice(5);
  const auto run = [&](int rounds, auto joined) {
    double most = 0;
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < std::ssize(devices); ++i) {
        for (const auto& [to, bytes] : devices[i].outgoing()) {
          if (to < std::ssize(devices) && joined(i, to) && dice.chance(0.6))
            devices[to].receive(bytes);
        }
      }
      for (Device& device : devices) device.advance();
      const Values x = decisions_of(devices);
      most = std::max(most, std::reduce(x.begin(), x.end()));
    }
    return most;
  };
  const auto whole = [](int, int) { return true; };
  for (const int rounds : {50, 100, 200, 400, 800}) {
    CHECK(run(400, whole) < 8 + 1e-9);
    CHECK_THAT(devices[7].decision()[0], WithinAbs(4.5, 1e-3));
    CHECK(run(rounds, [](int a, int b) { return (a < 3) == (b < 3); }) < 8 + 1e-9);
  }
  CHECK(run(400, whole) < 8 + 1e-9);
  devices.pop_back();
  CHECK(run(1000, whole) < 7 + 1e-9);
  CHECK_THAT(devices[6].decision()[0], WithinAbs(4, 1e-3));
}

TEST_CASE("An outage lasts for steps, however many rounds they have") {
  TrackingProblem problem = frozen(12, Shape::kGrid);
  problem.faults = Faults{.outage = 0.5, .outage_steps = 2};
  const Values by_steps = track(problem, {.steps = 3, .rounds = 4}).decisions[0];
  problem.faults->outage_steps = 8;
  CHECK(by_steps == track(problem, {.steps = 12}).decisions[0]);
}

TEST_CASE("A round costs one message for each neighbouring rank") {
  const TrackingProblem problem = frozen(40, Shape::kRing);
  std::vector<int> ranks(40);
  for (int i = 0; i < 40; ++i) ranks[i] = i / 10;
  const auto sent = on_ranks(4, [&](ThreadLink& link) {
    TrackOptions options{.steps = 30, .threads = 1, .regret = false};
    std::map<int, int> counts;
    options.on_step = [&](const TrackStep& step) {
      if (step.step == 5) link.sent.clear();
      if (step.step == 25) counts = link.sent;
    };
    tracking::track(problem, options, {&link, ranks}, false);
    return counts;
  });
  CHECK(sent[1] == std::map<int, int>{{0, 20}, {2, 20}});
}

TEST_CASE("Divergence on one rank ends all, with one process's message") {
  TrackingProblem problem = frozen(6, Shape::kRing);
  problem.kinds[0].known_cost = {"0.5 * (x - wish)^2 + load * sqrt(45 - t - agent)"};
  const TrackOptions options{.steps = 100, .alpha = 0.1, .delta = 0.5, .regret = false};
  const TrackSummary alone = track(problem, options);
  REQUIRE(alone.status == TrackStatus::kDiverged);
  const auto spread = on_ranks(2, [&](Link& link) {
    return tracking::track(problem, options, {&link, {0, 0, 0, 1, 1, 1}}, false);
  });
  CHECK(spread[0].message == alone.message);
}

TEST_CASE("Devices take the simulator's steps") {
  TrackingProblem problem = with_people(Learner::kLocal);
  const TrackOptions options{.steps = 30, .alpha = 0.2, .delta = 0.5};
  std::vector<Device> devices = devices_of(problem, options);
  take_steps(devices, 30);
  problem.faults.emplace();
  problem.network = {Shape::kEdges, 0, {}, true};
  for (int i = 0; i < 6; ++i) problem.network.edges.push_back({i, (i + 1) % 6, 1.0 / 6});
  CHECK(decisions_of(devices) == track(problem, options).decisions[0]);
}

TEST_CASE("Devices that know only their own data converge as others fall silent and join") {
  std::vector<Device> devices;
  const auto add = [&](int agent) {
    TrackingProblem own = frozen(1, Shape::kRing);
    own.kinds[0].agents.columns[0].values = {wish(agent)};
    devices.emplace_back(own, TrackOptions{}, DeviceOptions{agent, 8});
  };
  for (int agent = 0; agent < 8; ++agent) add(agent);
  take_steps(devices, 2000, 0.5);
  CHECK(distance_to_optimum(decisions_of(devices)) < 1e-9);

  add(8);
  devices[8].connect(2);
  CHECK(devices[2].receive(devices[8].outgoing().at(0).bytes).verdict == Verdict::kStranger);
  devices[2].connect(8);
  CHECK(devices[2].neighbours() == std::vector{1, 3, 8});
  take_steps(devices, 6000, 0.5, 5);
  Values x = decisions_of(devices);
  CHECK_THAT(std::exchange(x[5], std::nan("")), WithinAbs(wish(5) / 2, 1e-9));
  CHECK(distance_to_optimum(x) < 1e-9);

  for (const auto& [from, to] : {std::pair(2, 8), {8, 2}}) devices[from].disconnect(to);
  take_steps(devices, 2000, 0.5);
  x = decisions_of(devices);
  x[8] = std::nan("");
  CHECK(distance_to_optimum(x) < 1e-9);
}

TEST_CASE("Devices learn to wait for one that is far slower") {
  std::vector<Device> devices = devices_of(frozen(6, Shape::kRing), {});
  Dice dice(3);
  double worst = 0;
  for (int tick = 0; tick < 60'000; ++tick) {
    for (int i = tick % 10 == 0 ? 0 : 1; i < 6; ++i) {
      for (const auto& [to, bytes] : devices[i].outgoing()) {
        if (dice.chance(0.5)) devices[to].receive(bytes);
      }
      devices[i].advance();
    }
    if (tick > 55'000) worst = std::max(worst, distance_to_optimum(decisions_of(devices)));
  }
  CHECK(worst < 1e-9);
}

TEST_CASE("A device refuses damaged, foreign and stale messages, and stays as it was") {
  const TrackingProblem problem = frozen(3, Shape::kRing);
  std::vector<Device> devices = devices_of(problem, {});
  const Bytes old = devices[0].outgoing().at(0).bytes;
  take_steps(devices, 2);
  const Bytes message = devices[0].outgoing().at(0).bytes;
  CHECK(message.size() == 40 + 9 * 8);
  const Bytes before = devices[1].save();
  const auto verdict = [&](const Bytes& bytes) { return devices[1].receive(bytes).verdict; };
  for (std::size_t k = 0; k < message.size(); ++k) {
    Bytes flipped = message;
    flipped[k] ^= 1 << k % 8;
    CHECK(verdict(flipped) == Verdict::kDamaged);
    CHECK(verdict({message.begin(), message.begin() + k}) == Verdict::kDamaged);
  }
  Bytes newer(message.begin(), message.end() - 8);
  newer[3] = 2;
  std::ranges::copy(pack(checksum(newer)), std::back_inserter(newer));
  CHECK(verdict(newer) == Verdict::kVersion);
  CHECK(verdict(old) == Verdict::kStale);
  CHECK(verdict(devices[0].outgoing().at(1).bytes) == Verdict::kForeign);
  CHECK(verdict(Device(problem, {}, {0, 0, "next door"}).outgoing()[0].bytes) == Verdict::kForeign);
  CHECK(verdict(Device(with_people(Learner::kNone), {}, {0}).outgoing()[0].bytes) ==
        Verdict::kForeign);
  CHECK(devices[1].save() == before);
  const Receipt receipt = devices[1].receive(message);
  CHECK(std::tie(receipt.verdict, receipt.sender, receipt.round) ==
        std::tuple(Verdict::kAccepted, 0, 2));
  CHECK(verdict(message) == Verdict::kStale);
}

TEST_CASE("A restored device goes on to the same bits, whatever its learner") {
  for (const Learner learner : {Learner::kLocal, Learner::kMlp, Learner::kVotes, Learner::kExact}) {
    const TrackingProblem problem = with_people(learner);
    std::vector<Device> whole = devices_of(problem, {});
    std::vector<Device> broken = devices_of(problem, {});
    for (const int steps : {1, 17, 60}) {
      take_steps(whole, steps, 0.3);
      take_steps(broken, steps, 0.3);
      for (int i = 0; i < 6; ++i) broken[i] = Device(problem, {}, {i}, broken[i].save());
    }
    CHECK(decisions_of(broken) == decisions_of(whole));
    const auto error = [&](int agent, const Bytes& saved) {
      return error_of([&] { const Device device(problem, {}, {agent}, saved); });
    };
    Bytes saved = whole[0].save();
    CHECK_THAT(error(1, saved), ContainsSubstring("of another run"));
    saved[saved.size() / 2] ^= 4;
    CHECK_THAT(error(0, saved), ContainsSubstring("damaged"));
    CHECK_THAT(error(0, {}), ContainsSubstring("damaged"));
  }
}

TEST_CASE("A restored tracker keeps its parameters, and takes ratings from before the restart") {
  TrackingProblem problem = frozen(3, Shape::kRing);
  problem.kinds[0].user = User{.weight = 1, .higher_is_better = false};
  const auto run = [&](bool restart) {
    auto tracker = std::make_unique<Tracker>(problem, TrackOptions{});
    std::vector<Rating> owed;
    for (int step = 0; step < 40; ++step) {
      std::vector<Rating> due;
      if (step % 5 == 4) due.swap(owed);
      for (const Question& asked : tracker->questions())
        owed.push_back({asked.agent, step, asked.number, std::pow(asked.decision[0] - 4, 2)});
      const std::vector<ParameterValue> change(step == 7 ? 1 : 0, {"wish", 1, -3});
      tracker->advance(due, change);
      if (restart) tracker = std::make_unique<Tracker>(problem, TrackOptions{}, tracker->save());
    }
    return tracker->summary();
  };
  const TrackSummary whole = run(false);
  CHECK(whole.ratings > 100);
  CHECK(run(true).decisions == whole.decisions);
}

}  // namespace
}  // namespace covey::test
