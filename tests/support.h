#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.h"
#include "covey/fleet.h"

namespace covey::test {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

// A temporary folder, removed with everything in it.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

// The message of the InputError that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

// The value, or a failed test.
double value_of(std::optional<double> value);

class Dice : public Random {
 public:
  explicit Dice(int seed) : Random(seed, Purpose::kParameter) {}
  int roll(int least, int most) { return least + static_cast<int>(uniform() * (most - least + 1)); }
  bool chance(double probability) { return uniform() < probability; }
};

struct Shape {
  int integers = 5;
  int continuous = 0;  // Free to move.
  int pinned = 0;      // Continuous, each set by an equality.
  int rows = 3;
};

// A small bounded model, usually feasible, with its variables and rows in random order.
Model random_model(Dice& dice, const Shape& shape);

// All the agents in one model, with nominal values in place of samples.
Model assemble(const Fleet& fleet);

// HiGHS's optimum, through its own interface alone. Empty if the model is infeasible.
std::optional<double> highs_optimum(const Model& model);
void highs_write(const Model& model, const std::filesystem::path& file);
Model highs_read(const std::filesystem::path& file);

// By how much x passes the model's worst bound or row.
double violation(const Model& model, const std::vector<double>& x);

}  // namespace covey::test
