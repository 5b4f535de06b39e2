#include "track/learn/preference.h"

#include <cmath>
#include <cstdlib>
#include <map>

#include "formats/sheet.h"
#include "support.h"
#include "track/learn/belief.h"

namespace covey::test {
namespace {

using Values = std::vector<double>;
constexpr auto kVotes = learn::Belief::Scale::kVotes;

Values gradient_at(learn::Preference& preference, const Values& point) {
  Values slopes(point.size());
  learn::MlpScratch scratch;
  preference.gradient(point, slopes, scratch);
  return slopes;
}

// Four ratings a step around (100, 2) in the given unit, every other one near.
Values learn_from(const std::function<double(double, double)>& user, double unit, bool local = true,
                  int steps = 80) {
  Dice dice(4);
  const Values centre{100 * unit, 2 * unit};
  const auto fit = learn::make_quadratic({unit, 10 * unit}, local);
  for (int step = 0; step < steps; ++step) {
    for (int q = 0; q < 4; ++q) {
      const double reach = unit * (q % 2 == 0 ? 1 : learn::kNear);
      const Values point{centre[0] + reach * dice.uniform(-1, 1),
                         centre[1] + reach * dice.uniform(-10, 10)};
      fit->add({step, q, point, user(point[0] / unit, point[1] / unit)});
    }
    gradient_at(*fit, centre);
  }
  Values slopes = gradient_at(*fit, centre);
  for (double& slope : slopes) slope *= unit;
  return slopes;
}

double bowl(double x, double y) { return x * x + 3 * x * y - y; }

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

struct Ballot {
  double x;
  int vote;
};

// The log loss of the ordered logit with (centre, log tolerance, log blur).
double loss(const std::array<double, 3>& model, const std::vector<Ballot>& ballots) {
  double sum = 0;
  for (const auto [x, vote] : ballots) {
    const double less = sigmoid((x - model[0] - std::exp(model[1])) / std::exp(model[2]));
    const double more = sigmoid((model[0] - std::exp(model[1]) - x) / std::exp(model[2]));
    sum -= std::log(std::array{less, 1 - less - more, more}[vote + 1]);
  }
  return sum / static_cast<double>(ballots.size());
}

std::array<double, 3> fit_everybody(const std::vector<Ballot>& ballots) {
  std::array<double, 3> model{25, 1, 1};
  for (int halving = 0; halving < 12; ++halving) {
    for (int pass = 0; pass < 120; ++pass) {
      std::array<double, 3> trial = model;
      trial[pass % 3] += std::ldexp(pass % 2 == 0 ? 1 : -1, -halving);
      if (loss(trial, ballots) < loss(model, ballots)) model = trial;
    }
  }
  return model;
}

}  // namespace

TEST_CASE("Least squares recovers a quadratic's gradient in any units") {
  for (const double unit : {1e-3, 1.0, 1e3}) {
    for (const bool local : {false, true}) {
      const Values slopes = learn_from(bowl, unit, local);
      CHECK_THAT(slopes[0], WithinRel(206.0, 1e-6));
      CHECK_THAT(slopes[1], WithinRel(299.0, 1e-6));
    }
  }
}

TEST_CASE("The local fit is far closer for a user who is not quadratic") {
  const auto cubic = [](double x, double y) { return x * x + y * y * y; };
  CHECK(std::abs(learn_from(cubic, 1)[1] - 12) <
        0.2 * std::abs(learn_from(cubic, 1, false)[1] - 12));
}

TEST_CASE("Wild ratings barely move the fit") {
  Dice dice(8);
  const auto careless = [&](double x, double y) {
    return bowl(x, y) + dice.normal() + (dice.chance(0.1) ? 1e5 * dice.normal() : 0);
  };
  const Values slopes = learn_from(careless, 1);
  CHECK_THAT(slopes[0], WithinRel(206.0, 0.01));
  CHECK_THAT(slopes[1], WithinRel(299.0, 0.01));
}

TEST_CASE("Silence forgets nothing, and ratings that are all alike teach nothing") {
  const auto fit = learn::make_quadratic({1}, true);
  for (int step = 0; step < 30; ++step) {
    fit->add({step, 0, Values{step % 7 / 7.0}, 3});
    CHECK(gradient_at(*fit, {0.5}) == Values{0});
  }
  for (int step = 0; step < 30; ++step)
    fit->add({step, 0, Values{step % 7 / 7.0}, std::pow(step % 7 / 7.0, 2)});
  const Values learned = gradient_at(*fit, {0.5});
  CHECK_THAT(learned[0], WithinRel(1.0, 0.1));
  for (int step = 0; step < 10'000; ++step) gradient_at(*fit, {0.5});
  CHECK(gradient_at(*fit, {0.5}) == learned);
  // Far beyond its ratings it holds the slope, and does not follow the curve.
  CHECK(gradient_at(*fit, {1000})[0] < 2);
}

TEST_CASE("Votes locate the preferred value, and a repeated vote replaces the first") {
  Dice dice(2);
  double sum = 0;
  for (int person = 0; person < 20; ++person) {
    learn::Belief votes(kVotes, 0, {24, 3, 1, 0.5});
    for (int step = 0; step < 150; ++step) {
      const double x = dice.uniform(18, 28);
      const double felt = x - 21.5 + 0.5 * dice.normal();
      votes.add({step, 0, Values{x}, 1});
      votes.add({step, 0, Values{x}, std::abs(felt) < 1 ? 0 : std::copysign(1.0, -felt)});
    }
    sum += gradient_at(votes, {25})[0];
  }
  CHECK_THAT(sum / 20, WithinAbs(3.5, 0.1));
}

TEST_CASE("On real votes, each person's own model beats one model for everybody") {
  const char* given = std::getenv("COVEY_DATA");
  const auto file =
      std::filesystem::path(given ? given : COVEY_SOURCE_DIR "/build/data") / "cozie_singapore.csv";
  if (!exists(file)) SKIP("COVEY_DATA is not set");
  const io::Sheet sheet(file);
  std::map<std::string_view, std::vector<Ballot>> people;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const std::string_view word = sheet.text(row, sheet.require("preference"));
    const int vote =
        static_cast<int>(word.ends_with("warmer")) - static_cast<int>(word.ends_with("cooler"));
    people[sheet.text(row, sheet.require("person"))].push_back(
        {sheet.number(row, sheet.require("temp_c")), vote});
  }
  std::vector<Ballot> first;
  std::vector<Ballot> second;
  double own = 0;
  for (const auto& [name, ballots] : people) {
    // The default prior for a decision between 18 and 32 degrees.
    learn::Belief votes(kVotes, 0, learn::Belief::prior_for(kVotes, 18, 32));
    for (int k = 0; k < std::ssize(ballots); ++k) {
      const auto [x, vote] = ballots[k];
      const bool known = k < std::ssize(ballots) / 2;
      (known ? first : second).push_back(ballots[k]);
      if (known) votes.add({k, 0, Values{x}, static_cast<double>(vote)});
      if (!known) own -= std::log(votes.predict(x, vote));
    }
  }
  CHECK(own / static_cast<double>(second.size()) < loss(fit_everybody(first), second));
}

}  // namespace covey::test
