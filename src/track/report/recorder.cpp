#include "track/report/recorder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "base/fail.h"
#include "page/chart.h"

namespace covey {
namespace report {

Components::Components(const TrackingProblem& problem) {
  std::unordered_map<std::string, std::size_t> known;
  for (const AgentKind& kind : problem.kinds) {
    agents.push_back(kind.agents.rows);
    std::vector<std::size_t>& own = starts.emplace_back();
    std::size_t start = 0;
    for (const std::string& name : component_names(kind)) {
      const auto [found, fresh] = known.emplace(name, names.size());
      if (fresh) names.push_back(name);
      own.resize(names.size(), kAbsent);
      own[found->second] = start;
      start += kind.agents.rows;
    }
    sizes.push_back(start);
  }
  for (std::vector<std::size_t>& own : starts) own.resize(names.size(), kAbsent);
}

void Components::check(std::span<const std::span<const double>> decisions) const {
  const auto size = [](std::span<const double> values) { return values.size(); };
  if (names.empty() || !std::ranges::equal(decisions, sizes, {}, size))
    fail("", "these decisions are of another problem. Give the problem that was tracked.");
}

Spread spread(const Components& components, std::size_t component,
              std::span<const std::span<const double>> decisions) {
  double least = kInfinity;
  double most = -kInfinity;
  double sum = 0;
  std::size_t present = 0;
  for (std::size_t k = 0; k < decisions.size(); ++k) {
    const std::size_t start = components.starts[k][component];
    if (start == Components::kAbsent) continue;
    for (const double value : decisions[k].subspan(start, components.agents[k])) {
      if (std::isnan(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
      sum += value;
      ++present;
    }
  }
  if (present == 0) return {kGap, kGap, kGap};
  return {least, most, sum / static_cast<double>(present)};
}

}  // namespace report

TrackRecorder::Data::Data(const TrackingProblem& problem) : components(problem) {
  paths.resize(std::min(components.names.size(), kMostComponents));
  for (std::size_t c = 0; c < paths.size(); ++c) {
    Path& path = paths[c];
    std::size_t first = 0;
    for (std::size_t k = 0; k < components.agents.size(); first += components.agents[k++]) {
      const std::size_t start = components.starts[k][c];
      if (start == report::Components::kAbsent) continue;
      path.agents += components.agents[k];
      for (std::size_t i = 0; i < components.agents[k] && path.lines.size() < kMostLines; ++i)
        path.lines.push_back({first + i, k, start + i});
    }
    if (path.agents > kMostLines) path.lines.resize(kFewLines);
    path.traces = report::Thinner(kFirstLine + path.lines.size());
  }
}

void TrackRecorder::Data::record(const TrackStep& step) {
  components.check(step.decisions);
  for (std::size_t c = 0; c < paths.size(); ++c) {
    const auto [least, most, mean] = report::spread(components, c, step.decisions);
    std::array<double, kFirstLine + kMostLines> values{least, most, mean};
    std::size_t count = kFirstLine;
    for (const Line& line : paths[c].lines)
      values[count++] = step.decisions[line.kind][line.position];
    paths[c].traces.add(step.step, std::span(values).first(count));
  }
  if (!step.regret) return;
  // R_T sums from step 1: equation (2).
  if (step.step > 0) regret += *step.regret;
  errors.add(step.step, std::array{step.relative_error.value_or(report::kGap),
                                   step.step > 0 ? regret / step.step : report::kGap});
}

TrackRecorder::TrackRecorder() = default;
TrackRecorder::~TrackRecorder() = default;
TrackRecorder::TrackRecorder(TrackRecorder&&) noexcept = default;
TrackRecorder& TrackRecorder::operator=(TrackRecorder&&) noexcept = default;

void TrackRecorder::record(const TrackingProblem& problem, const TrackStep& step) {
  if (!data_ || step.step == 0) data_ = std::make_unique<Data>(problem);
  data_->record(step);
}

}  // namespace covey
