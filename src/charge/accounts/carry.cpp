// Takes an earlier plan's promises and deliveries into the next.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "charge/checks.h"
#include "charge/clock.h"
#include "charge/files/site_clock.h"
#include "charge/report/words.h"
#include "charge/schedule/dispatch.h"
#include "formats/text_file.h"

namespace covey::charging {
namespace {

// Without an arrival, a car is taken to be on the same stay for at least this long.
constexpr Time kSameStay = 16 * kHour;

using report::Json;

class PlanFile {
 public:
  PlanFile(std::string source, const Clock& clock) : source_(std::move(source)), clock_(clock) {}

  PlanSummary read(const Json& json) const {
    PlanSummary plan;
    plan.clock = clock_;
    plan.start = time(json.at("start"));
    plan.last_plan = time_or_null(json.at("last_plan"));
    plan.options.power_kw = json.at("power_kw");
    for (const Json& entry : json.at("cars")) {
      CarPlan& car = plan.cars.emplace_back(static_cast<int>(plan.drivers.size()));
      plan.drivers.push_back(entry.at("user"));
      car.arrival = time_or_null(entry.at("arrival"));
      car.energy_kwh = entry.at("energy_kwh");
      car.delivered_kwh = entry.at("delivered_kwh");
      car.promise = promise(entry);
      const std::string on = entry.at("on");
      for (int t = 0; t < std::ssize(on); ++t) {
        if (on[t] == '1') car.slots.push_back(t);
      }
    }
    return plan;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    fail(source_, "cannot be read as an earlier plan ({}). Give the summary.json that covey wrote.",
         fault);
  }

 private:
  Time time(const std::string& text) const {
    const std::optional<io::Stamp> stamp = io::parse_time(text);
    if (!stamp) refuse(quote(text) + " is no time");
    return instant_of(*stamp, clock_);
  }

  std::optional<Time> time_or_null(const Json& json) const {
    return json.is_null() ? std::nullopt : std::optional(time(json));
  }

  Promise promise(const Json& car) const {
    const std::string verdict = car.at("verdict");
    const auto* const found = std::ranges::find(kVerdictNames, verdict);
    if (found == kVerdictNames.end()) refuse(quote(verdict) + " is no verdict");
    Promise promise{static_cast<Verdict>(found - kVerdictNames.begin()),
                    time(car.at("first_plan")),
                    std::nullopt,
                    car.at("epsilon"),
                    car.at("beta"),
                    car.at("stays"),
                    car.at("left_early"),
                    std::nullopt,
                    car.at("like")};
    promise.deadline = time_or_null(car.at("deadline"));
    promise.lost = time_or_null(car.at("lost"));
    if (!car.at("stays_needed").is_null()) promise.stays_needed = car["stays_needed"].get<double>();
    return promise;
  }

  std::string source_;
  const Clock& clock_;
};

// Finds a problem's cars in an earlier plan.
class Register {
 public:
  Register(const PlanSummary& earlier, const Problem& problem)
      : earlier_(earlier), problem_(problem), stays_(problem.drivers.size()) {
    for (const CarPlan& car : earlier.cars)
      known_[{earlier.drivers.at(car.driver), car.arrival}] = &car;
    for (const Stay& stay : problem.history) {
      if (has_driver(stay.driver)) stays_[stay.driver].push_back(&stay);
    }
  }

  // Null unless it is on the same stay at `time`.
  const CarPlan* find(const Car& car, Time time) const {
    if (!has_driver(car.driver)) return nullptr;  // plan() refuses it.
    const auto match = known_.find({problem_.drivers[car.driver], car.arrival});
    if (match == known_.end()) return nullptr;
    const CarPlan& before = *match->second;
    if (car.arrival) return &before;
    const Time made = before.promise.made;
    const bool live =
        time < made + kSameStay || time < before.promise.deadline || runs(before, time);
    const bool left = has_left(
        car, time, [&](const Stay& stay) { return stay.arrival <= made && stay.departure > made; });
    return live && !left ? &before : nullptr;
  }

  // Whether it has a slot from `time` on.
  bool runs(const CarPlan& car, Time time) const {
    return !car.slots.empty() && earlier_.start + car.slots.back() * kSlot >= time;
  }

  // Whether the history has such a stay of this car's driver that has ended by `time`.
  template <class Such>
  bool has_left(const Car& car, Time time, Such such) const {
    return has_driver(car.driver) && std::ranges::any_of(stays_[car.driver], [&](const Stay* stay) {
             return stay->departure <= time && such(*stay);
           });
  }

 private:
  bool has_driver(int driver) const { return driver >= 0 && driver < std::ssize(stays_); }

  const PlanSummary& earlier_;
  const Problem& problem_;
  std::map<std::pair<std::string_view, std::optional<Time>>, const CarPlan*> known_;
  std::vector<std::vector<const Stay*>> stays_;
};

// Whether a daily plan must start at `next` rather than wait for its time.
bool is_under_way(const PlanSummary& earlier, const Register& known, const Problem& problem,
                  Time next, int at) {
  if (next < earlier.start) return false;
  // Files say only that it is no earlier than this. Nearer to the next daily plan, it is that one.
  if (problem.now_guessed && next > earlier.start &&
      (next_plan(problem.clock, next, at) - next < kDay / 2 ||
       std::ranges::none_of(
           problem.cars, [](const Car& car) { return car.arrival.has_value(); }))) {
    return false;
  }
  return std::ranges::any_of(problem.cars, [&](const Car& car) {
    const CarPlan* before = known.find(car, next);
    return before && known.runs(*before, next);
  });
}

// Settles when the plan starts, given the earlier one.
Time place_start(const PlanSummary& earlier, const Register& known, Problem& problem,
                 const Options& options) {
  const Clock& clock = problem.clock;
  const Time asked = plan_start(problem, options);
  const auto stayed = [&](const Car& car) { return known.find(car, earlier.start) != nullptr; };
  if (problem.now_guessed && (problem.cars.empty() || std::ranges::any_of(problem.cars, stayed)))
    problem.now = std::max(problem.now, earlier.start);
  const Time next = round_up(round_down(problem.now, 60), kSlot);
  problem.under_way = options.at && is_under_way(earlier, known, problem, next, *options.at);
  const Time start = plan_start(problem, options);
  if (earlier.start > start) {
    fail("",
         "the earlier plan starts at {}, after this one at {}. Give a later --now, or a new --out.",
         clock.text(earlier.start), clock.text(start));
  }
  if (start == asked) return start;
  problem.warnings.push_back(
      fmt::format("To follow on from the earlier plan, this one starts at {}, and not at {}.",
                  clock.text(start), clock.text(asked)));
  // The cars were those of another moment.
  std::erase_if(problem.cars, [&](const Car& car) {
    if (car.arrival > start) {
      problem.skipped.push_back({quote(problem.drivers.at(car.driver)), kNotYetThere});
      return true;
    }
    return known.has_left(car, start,
                          [&](const Stay& stay) { return stay.arrival == car.arrival; });
  });
  return start;
}

// Gives a car what an earlier plan promised and delivered.
void inherit(const PlanSummary& earlier, const CarPlan& before, Time start, Car& car) {
  const double planned = before.energy_kwh - before.delivered_kwh;
  double delivered = before.delivered_kwh;
  for (std::size_t k = 0; k < before.slots.size(); ++k) {
    if (earlier.start + before.slots[k] * kSlot < start)
      delivered += drawn_kwh(planned, k, earlier.options);
  }
  Promise& promise = car.promise.emplace(before.promise);
  car.reserved_kwh = before.energy_kwh - delivered;
  car.delivered_kwh = car.delivered_kwh.value_or(delivered);
  // No time has passed since it found no room, so it may ask again, after those that did.
  if (promise.lost == start) {
    promise.verdict = Verdict::kCertified;
    promise.lost.reset();
    car.reserved_kwh = 0;
  }
}

std::size_t carry(const PlanSummary& earlier, Problem& problem, const Options& options,
                  bool may_rethink) {
  check(options);
  const Register known(earlier, problem);
  const Time start = place_start(earlier, known, problem, options);
  problem.last_plan = earlier.start < start ? earlier.start : earlier.last_plan;
  const bool same_cars = problem.cars.size() == earlier.cars.size() &&
                         std::ranges::all_of(problem.cars, [&](const Car& car) {
                           return known.find(car, start) != nullptr;
                         });
  std::size_t found = 0;
  for (Car& car : problem.cars) {
    const CarPlan* before = known.find(car, start);
    if (!before) continue;
    const bool changed = std::abs(car.energy_kwh - before->energy_kwh) > 1e-6;
    if (may_rethink && before->promise.made == start && (same_cars || changed)) continue;
    // What is left to deliver, written as the need, would have the delivery taken off it twice.
    if (!car.delivered_kwh && changed) {
      fail("",
           "{} needed {} kWh in the earlier plan and needs {} now. Give the need of the whole stay "
           "as energy_kwh, and add a column delivered_kwh with what the car has had.",
           quote(problem.drivers[car.driver]), before->energy_kwh, car.energy_kwh);
    }
    inherit(earlier, *before, start, car);
    ++found;
  }
  return found;
}

}  // namespace

std::optional<PlanSummary> read_plan(const std::filesystem::path& file, const Clock& clock) {
  const PlanFile reader(file.string(), clock);
  try {
    const Json json = Json::parse(io::read_text(file));
    if (!json.contains("cars")) return std::nullopt;
    return reader.read(json);
  } catch (const Json::exception& error) {
    reader.refuse(error.what());
  }
}

std::size_t carry_over(const PlanSummary& earlier, Problem& problem, const Options& options) {
  return carry(earlier, problem, options, false);
}

std::size_t supersede(const PlanSummary& earlier, Problem& problem, const Options& options) {
  return carry(earlier, problem, options, true);
}

}  // namespace covey::charging
