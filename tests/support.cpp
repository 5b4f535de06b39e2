#include "support.h"

#include <Highs.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <numeric>

#include "covey/error.h"

namespace covey::test {
namespace {

void load(Highs& highs, const Model& model) {
  highs.setOptionValue("output_flag", false);
  highs.setOptionValue("threads", 1);
  highs.changeObjectiveOffset(model.constant);
  if (model.sense == Sense::kMaximize) highs.changeObjectiveSense(ObjSense::kMaximize);
  for (const Variable& x : model.variables) {
    highs.addCol(x.cost, x.lower, x.upper, 0, nullptr, nullptr);
    highs.passColName(highs.getNumCol() - 1, x.name);
    if (x.integer) highs.changeColIntegrality(highs.getNumCol() - 1, HighsVarType::kInteger);
  }
  for (const Row& row : model.rows) {
    std::vector<HighsInt> indices;
    std::vector<double> values;
    for (const auto [index, coefficient] : row.terms) {
      indices.push_back(index);
      values.push_back(coefficient);
    }
    highs.addRow(row.lower, row.upper, std::ssize(indices), indices.data(), values.data());
    highs.passRowName(highs.getNumRow() - 1, row.name);
  }
  if (model.products.empty()) return;
  // The lower triangle of Q by columns, for the cost ½ xᵀ Q x.
  std::vector<std::map<int, double>> columns(model.variables.size());
  for (const auto [k, l, value] : model.products)
    columns[std::min(k, l)][std::max(k, l)] += k == l ? 2 * value : value;
  std::vector<HighsInt> starts;
  std::vector<HighsInt> indices;
  std::vector<double> values;
  for (const auto& column : columns) {
    starts.push_back(static_cast<HighsInt>(values.size()));
    for (const auto [row, value] : column) {
      indices.push_back(row);
      values.push_back(value);
    }
  }
  highs.passHessian(std::ssize(columns), std::ssize(values),
                    static_cast<HighsInt>(HessianFormat::kTriangular), starts.data(),
                    indices.data(), values.data());
}

template <class Item>
void shuffle(Dice& dice, std::vector<Item>& items) {
  for (int k = 1; k < std::ssize(items); ++k) std::swap(items[k], items[dice.roll(0, k)]);
}

}  // namespace

Folder::Folder() {
  std::string name = (std::filesystem::temp_directory_path() / "covey-test-XXXXXX").string();
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Folder::write(const std::string& name, std::string_view text) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

double value_of(std::optional<double> value) {
  REQUIRE(value.has_value());
  return value.value_or(0);
}

Model random_model(Dice& dice, const Shape& shape) {
  const int count = shape.integers + shape.continuous + shape.pinned;
  std::vector<int> place(count);
  std::iota(place.begin(), place.end(), 0);
  shuffle(dice, place);
  Model model{std::vector<Variable>(count)};
  std::vector<double> point(count);  // The rows are laid around it.
  const auto random_row = [&](int among, double& activity) {
    Row row{"r" + std::to_string(model.rows.size()), {}};
    for (int k = 0; k < among; ++k) {
      const double coefficient = dice.roll(-20, 30) / 10.0;
      if (coefficient == 0 || dice.chance(0.4)) continue;
      row.terms.push_back({place[k], coefficient});
      activity += coefficient * point[k];
    }
    return row;
  };
  for (int k = 0; k < count; ++k) {
    Variable& x = model.variables[place[k]];
    x = {"x" + std::to_string(k), 0, 1, dice.roll(-50, 50) / 10.0, k < shape.integers};
    if (dice.chance(0.4)) {
      x.lower = dice.roll(-2, 1);
      x.upper = x.lower + dice.roll(0, 3);
    }
    point[k] = dice.roll(static_cast<int>(x.lower), static_cast<int>(x.upper));
    if (k < count - shape.pinned) continue;
    double activity = 2 * point[k];
    Row row = random_row(k, activity);
    row.terms.push_back({place[k], 2});
    row.lower = row.upper = activity;
    model.rows.push_back(row);
    x.lower = point[k] - dice.roll(0, 3);
    x.upper = point[k] + dice.roll(1, 3);
  }
  for (int r = 0; r < shape.rows; ++r) {
    double activity = 0;
    Row row = random_row(count, activity);
    const int kind = dice.roll(0, 9);
    if (kind < 7) row.upper = activity + (kind == 6 ? 0 : dice.roll(-2, 25) / 10.0);
    if (kind > 4)
      row.lower = std::min(row.upper, activity - (kind == 6 ? 0 : dice.roll(0, 25) / 10.0));
    model.rows.push_back(row);
  }
  shuffle(dice, model.rows);
  return model;
}

Model assemble(const Fleet& fleet) {
  Model whole{{}, {}, 0, fleet.agents[0].model.sense};
  for (const Limit& limit : fleet.limits)
    whole.rows.push_back({limit.name, {}, limit.min, limit.max});
  for (const Agent& agent : fleet.agents) {
    const int first = static_cast<int>(whole.variables.size());
    whole.constant += agent.model.constant;
    for (Variable x : agent.model.variables) {
      x.name = agent.name + x.name;
      whole.variables.push_back(x);
    }
    for (const auto [k, l, coefficient] : agent.model.products)
      whole.products.push_back({first + k, first + l, coefficient});
    for (Row row : agent.model.rows) {
      row.name = agent.name + row.name;
      for (Term& term : row.terms) term.index += first;
      whole.rows.push_back(row);
    }
    for (const Share& share : agent.shares) {
      Row& row = whole.rows[share.limit];
      row.lower -= share.constant;
      row.upper -= share.constant;
      for (const Term term : share.terms)
        row.terms.push_back({first + term.index, term.coefficient});
    }
  }
  return whole;
}

std::optional<double> highs_optimum(const Model& model) {
  Highs highs;
  highs.setOptionValue("threads", 1);  // As covey's own use of it has, which may come first.
  load(highs, model);
  highs.setOptionValue("mip_rel_gap", 0.0);
  highs.setOptionValue("mip_feasibility_tolerance", 1e-8);
  highs.setOptionValue("mip_heuristic_run_feasibility_jump", false);
  highs.run();
  if (highs.getModelStatus() == HighsModelStatus::kInfeasible) return std::nullopt;
  REQUIRE(highs.getModelStatus() == HighsModelStatus::kOptimal);
  return highs.getObjectiveValue();
}

void highs_write(const Model& model, const std::filesystem::path& file) {
  Highs highs;
  load(highs, model);
  REQUIRE(highs.writeModel(file.string()) != HighsStatus::kError);
}

Model highs_read(const std::filesystem::path& file) {
  Highs highs;
  highs.setOptionValue("output_flag", false);
  REQUIRE(highs.readModel(file.string()) != HighsStatus::kError);
  const HighsLp& lp = highs.getLp();
  Model model{
      {}, {}, lp.offset_, lp.sense_ == ObjSense::kMaximize ? Sense::kMaximize : Sense::kMinimize};
  for (int r = 0; r < lp.num_row_; ++r) {
    model.rows.push_back({lp.row_names_[r], {}, lp.row_lower_[r], lp.row_upper_[r]});
  }
  for (int k = 0; k < lp.num_col_; ++k) {
    const bool integer = !lp.integrality_.empty() && lp.integrality_[k] == HighsVarType::kInteger;
    model.variables.push_back(
        {lp.col_names_[k], lp.col_lower_[k], lp.col_upper_[k], lp.col_cost_[k], integer});
    for (int e = lp.a_matrix_.start_[k]; e < lp.a_matrix_.start_[k + 1]; ++e) {
      model.rows[lp.a_matrix_.index_[e]].terms.push_back({k, lp.a_matrix_.value_[e]});
    }
  }
  return model;
}

double violation(const Model& model, const std::vector<double>& x) {
  double worst = 0;
  for (std::size_t k = 0; k < x.size(); ++k) {
    const Variable& variable = model.variables[k];
    worst = std::max({worst, variable.lower - x[k], x[k] - variable.upper,
                      variable.integer ? std::abs(x[k] - std::round(x[k])) : 0});
  }
  for (const Row& row : model.rows) {
    double activity = 0;
    for (const auto [index, coefficient] : row.terms) activity += coefficient * x[index];
    worst = std::max({worst, row.lower - activity, activity - row.upper});
  }
  return worst;
}

}  // namespace covey::test
