#include "risk/scenario/site.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "base/sum.h"
#include "risk/scenario/reduce.h"

namespace covey::scenario {
namespace {

// Who moves the limits, over all ranks.
struct Census {
  std::vector<double> moved;  // 1 for each limit with an uncertain share. Empty if there is none.
  std::int64_t sources = 0;
  // Numbers of samples, each with a file that has so many.
  std::pair<std::uint64_t, std::string> fewest{UINT64_MAX, ""}, most{};

  void count(const Table& samples) {
    merge({{}, 1, {samples.rows, samples.source}, {samples.rows, samples.source}});
  }
  void merge(const Census& other) {
    moved.resize(std::max(moved.size(), other.moved.size()));
    for (std::size_t j = 0; j < other.moved.size(); ++j)
      moved[j] = std::max(moved[j], other.moved[j]);
    sources += other.sources;
    fewest = std::min(fewest, other.fewest);
    most = std::max(most, other.most);
  }
  void keep(Archive& archive) {
    archive("moved", moved)("sources", sources)("fewest", fewest)("most", most);
  }
};

Census take_census(const Fleet& fleet, std::span<const SampledRows> agents, bool planned) {
  Census census;
  for (const SampledRows& agent : agents) {
    if (agent.shares().empty()) continue;
    census.count(agent.samples());
    census.moved.resize(fleet.limits.size());
    for (const SampledRows::Entry& share : agent.shares()) {
      const int limit = agent.agent().shares[share.row].limit;
      census.moved[limit] = 1;
      if (planned || share.only_right_side()) continue;
      fail(agent.agent().formulas[0].origin,
           "agent {} has an uncertain coefficient in its share of {}, which only held-out samples "
           "can certify. Plan without it, then use `covey certify` with --holdout.",
           quote(agent.agent().name), quote(fleet.limits[limit].name));
    }
  }
  return census;
}

double nominal_use(const Share& share, std::span<const double> x) {
  double use = share.constant;
  for (const auto [index, coefficient] : share.terms) use += coefficient * x[index];
  return use;
}

// By the limit, and whether the side is its max.
std::map<std::pair<int, bool>, int> formulas_by_side(const Fleet& fleet) {
  std::map<std::pair<int, bool>, int> formulas;
  for (const auto [limit, max, formula] : fleet.site.uncertain) {
    if (limit < 0 || limit >= std::ssize(fleet.limits) || formula < 0 ||
        formula >= std::ssize(fleet.site.formulas) ||
        !formulas.emplace(std::pair(limit, max), formula).second) {
      fail("", "the site: limit {}, formula {} is unknown or repeated. List each once.", limit,
           formula);
    }
  }
  return formulas;
}

}  // namespace

std::unique_ptr<SampledLimits> SampledLimits::find(const Fleet& fleet, const Table& samples,
                                                   std::span<const SampledRows> agents,
                                                   const Plan* plan,
                                                   const Communicator& communicator,
                                                   Workers& workers) {
  if (fleet.limits.empty() && fleet.site.uncertain.empty()) return nullptr;
  Census census = take_census(fleet, agents, plan != nullptr);
  communicator.reduce("uncertain shares", census,
                      [](Census& own, const Census& other) { own.merge(other); });
  if (!fleet.site.uncertain.empty()) census.count(samples);
  if (census.sources == 0) return nullptr;
  if (census.sources > 1 && fleet.certificate.datasets != Datasets::kCommon) {
    fail("",
         "uncertain shares and limits are added up line by line, so the same line of every file of "
         "samples must be the same day. If it is, set datasets = \"common\".");
  }
  const std::size_t days = census.fewest.first;
  if (days > 0 && days != census.most.first) {
    fail(census.fewest.second,
         "uncertain shares and limits are added up line by line, but there are {} samples here and "
         "{} in {}. Give each file one line for every day.",
         days, census.most.first,
         census.most.second.empty() ? "another table" : census.most.second);
  }
  std::unique_ptr<SampledLimits> site(new SampledLimits(fleet));
  site->agent_ = {.name = "site", .model = {}, .formulas = fleet.site.formulas};
  if (days > 0 && !fleet.site.uncertain.empty()) site->agent_.samples = samples;
  site->agent_.samples.rows = days;
  if (site->agent_.samples.source.empty()) site->agent_.samples.source = "the agents' samples";
  site->add_sums(agents, census.moved, plan, communicator, workers);
  site->add_rows();
  return site->sampled_.rows().empty() ? nullptr : std::move(site);
}

// The sums are exact, so that they are the same however the agents are spread.
void SampledLimits::add_sums(std::span<const SampledRows> agents, const std::vector<double>& moved,
                             const Plan* plan, const Communicator& communicator, Workers& workers) {
  std::vector<std::vector<std::pair<std::size_t, const SampledRows::Entry*>>> shares(moved.size());
  for (std::size_t i = 0; i < agents.size(); ++i) {
    for (const SampledRows::Entry& share : agents[i].shares())
      shares[agents[i].agent().shares[share.row].limit].emplace_back(i, &share);
  }
  const std::size_t samples = agent_.samples.rows;
  const auto add_up = [&](std::size_t limit) {
    std::vector<ExactSum> sums(samples);
    std::vector<double> origin;
    for (const auto& [i, share] : samples > 0 ? shares[limit] : decltype(shares)::value_type()) {
      const Agent& agent = agents[i].agent();
      origin.resize(agent.model.variables.size());
      const std::span<const double> x = share->only_right_side() ? origin : (*plan)[i];
      const double nominal = nominal_use(agent.shares[share->row], x);
      agents[i].for_each_excess(*share, x, false,
                                [&](std::size_t first, std::span<const double> uses) {
                                  for (std::size_t j = 0; j < uses.size(); ++j)
                                    sums[first + j].add(uses[j] - nominal);
                                });
    }
    return sums;
  };
  sums_.resize(fleet_.limits.size());
  std::vector<std::size_t> limits;
  for (std::size_t j = 0; j < moved.size(); ++j) {
    if (moved[j] > 0) limits.push_back(j);
  }
  // An exact sum takes half a kilobyte, so only a few limits' are held at once.
  constexpr std::size_t kBatch = 8;
  for (std::size_t first = 0; first < limits.size(); first += kBatch) {
    std::vector<std::vector<ExactSum>> batch(std::min(kBatch, limits.size() - first));
    workers.for_each(batch.size(),
                     [&](std::size_t k, int) { batch[k] = add_up(limits[first + k]); });
    for (std::size_t k = 0; k < batch.size(); ++k) {
      communicator.add("shares' sums", batch[k]);
      Column& column = sums_[limits[first + k]];
      column.name = "the sum of the shares of " + fleet_.limits[limits[first + k]].name;
      for (const ExactSum& sum : batch[k]) column.values.push_back(sum.value());
    }
  }
}

void SampledLimits::add_rows() {
  const auto formulas = formulas_by_side(fleet_);
  // For the sides that only the shares move.
  const auto unchanged = static_cast<int>(agent_.formulas.size());
  agent_.formulas.push_back({"nominal"});
  Model& model = agent_.model;
  for (int j = 0; j < std::ssize(fleet_.limits); ++j) {
    const auto& [name, min, max] = fleet_.limits[j];
    model.variables.push_back({name, -kInfinity, kInfinity});
    for (const bool upper : {true, false}) {
      const auto formula = formulas.find({j, upper});
      const bool given = formula != formulas.end();
      const bool open = !std::isfinite(upper ? max : min);
      if (given && open) {
        fail(agent_.formulas[formula->second].origin,
             "limit {} has no {} to make uncertain. Give it a typical one among the limits.",
             quote(name), upper ? "max" : "min");
      }
      if (open || (!given && sums_[j].name.empty())) continue;
      if (min == max) {
        fail("",
             "limit {} is an equality, which cannot hold for two different samples. Give it room "
             "between its min and its max.",
             quote(name));
      }
      agent_.uncertain.push_back({static_cast<int>(model.rows.size()), Uncertain::kRightSide,
                                  given ? formula->second : unchanged});
      model.rows.push_back({name, {{j, 1}}, upper ? -kInfinity : min, upper ? max : kInfinity});
    }
  }
  sampled_ = SampledRows(agent_, agent_.samples);
  for (std::size_t row = 0; row < model.rows.size(); ++row) {
    const Column& sum = sums_[model.rows[row].terms[0].index];
    if (!sum.name.empty()) sampled_.subtract(row, sum);
  }
}

std::vector<const Column*> SampledLimits::series() const {
  std::vector<const Column*> all = sampled_.columns();
  for (const Column& sum : sums_) {
    if (!sum.name.empty()) all.push_back(&sum);
  }
  return all;
}

std::vector<Limit> SampledLimits::tightened() const {
  std::vector<Limit> limits = fleet_.limits;
  const Reduction reduction(sampled_);
  for (const Row& row : reduction.model().rows) {
    Limit& limit = limits[row.terms[0].index];
    if (std::isfinite(row.upper)) {
      limit.max = row.upper;
    } else {
      limit.min = row.lower;
    }
  }
  return limits;
}

std::vector<Limit> SampledLimits::only(Sides sides, std::vector<Limit> limits) const {
  std::vector<Limit> uncertain(limits.size());
  for (std::size_t j = 0; j < limits.size(); ++j) uncertain[j].name = limits[j].name;
  for (const Row& row : agent_.model.rows) {
    const int j = row.terms[0].index;
    const auto side = std::isfinite(row.upper) ? &Limit::max : &Limit::min;
    std::swap(limits[j].*side, uncertain[j].*side);
  }
  return sides == Sides::kCertain ? limits : uncertain;
}

std::vector<double> SampledLimits::use(const Plan& plan) const {
  std::vector<Sum> sums(fleet_.limits.size());
  for (std::size_t i = 0; i < plan.size(); ++i) {
    for (const Share& share : fleet_.agents[i].shares)
      sums[share.limit].add(nominal_use(share, plan[i]));
  }
  std::vector<double> use(sums.size());
  std::ranges::transform(sums, use.begin(), &Sum::value);
  return use;
}

}  // namespace covey::scenario
