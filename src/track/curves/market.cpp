// Near the last point (l₀, s₀), with the mean curve's slope (φ, b) there, B = −M_ll and
// E = I − M_ls, the price that balances use with an aggregate s₀ + d is
//
//   l = l₀ + B⁻¹ (φ − s₀ − E d).
//
// Putting that in leaves g(s₀ + d) + qᵀd + ½ dᵀQ d to be minimized, where
//
//   Q = M_ss + Eᵀ B⁻¹ E,   q = b − l₀ − Eᵀ B⁻¹ (φ − s₀).
#include "track/curves/market.h"

#include "base/wide.h"

namespace covey::tracking {
namespace {

using newton::each;
using newton::LaneArray;

// B's diagonal is raised by this share, for components of the aggregate that move as one. That only
// holds back the price's change. With much less, the rounding in B⁻¹ would swamp its small part.
constexpr double kRegularization = 1e-6;
// A limit's price stops at this many times the agents' costs for each unit that they can move.
constexpr double kHighestPrice = 1e6;
// Where g is undefined at s₀, starts are tried on each side, from this share of its size and ever
// twice as far.
constexpr double kNearestStart = 1.0 / 64;
constexpr int kMostStarts = 32;
// Where the agents' own costs depend on s, their mean curve may be flat in it, or concave. So s
// moves in a round by at most this many times its size and the lane's own range.
constexpr double kLongestLeap = 3;

class Market {
 public:
  Market(const Coupling& coupling, std::size_t lanes, MarketWork& work)
      : coupling_(coupling), work_(work), task_(work.task), lanes_(lanes), m_(coupling.m) {}

  COVEY_WIDE void eliminate_prices() {
    work_.slope.assign(2 * m_, lanes_, 0);
    std::copy_n(work_.means[coupling_.layout.slope], coupling_.passive * lanes_, work_.slope[0]);
    coupling_.add_product(work_.means, coupling_.layout.bend, work_.point, 1, lanes_, work_.slope);
    std::size_t squares = 0;
    for (const Group& group : coupling_.groups) squares += group.size() * group.size();
    work_.response.resize(squares, lanes_);
    work_.quadratic.resize(m_ + (squares + m_) / 2, lanes_);
    for (std::size_t square = 0, triangle = m_; const Group& group : coupling_.groups) {
      newton::with_count<newton::kFewLanes>(lanes_, [&](auto lanes) { invert(group, lanes); });
      reduce(group, square, triangle);
      square += group.size() * group.size();
      triangle += group.size() * (group.size() + 1) / 2;
    }
  }

  void minimize(int step, std::span<const double> limits) {
    bind(step);
    task_.lanes = lanes_;
    for (LaneArray* array : {&task_.lower, &task_.upper, &task_.width, &work_.start})
      array->resize(m_, lanes_);
    for (std::size_t k = 0; k < m_; ++k) {
      std::fill_n(task_.lower[k], lanes_, limits[k]);
      std::fill_n(task_.upper[k], lanes_, limits[m_ + k]);
      for (std::size_t j = 0; j < lanes_; ++j) {
        const double s = work_.start[k][j] = work_.point[m_ + k][j];
        const double range =
            coupling_.sides.empty() ? 0 : work_.means[coupling_.layout.range + k][j];
        const double width = std::abs(s) + std::abs(work_.slope[k][j]) + range;
        task_.width[k][j] = width > 0 ? width : 1;
        if (!coupling_.cross) continue;
        const double leap = kLongestLeap * (width + work_.own_range[k][j]);
        task_.lower[k][j] = std::clamp(s - leap, limits[k], limits[m_ + k]);
        task_.upper[k][j] = std::clamp(s + leap, limits[k], limits[m_ + k]);
      }
    }
    for (int attempt = 0; attempt <= kMostStarts; ++attempt) {
      task_.x = work_.start;
      coupling_.market->solve(task_);
      if (!newton::any(task_.undefined)) return;
      const double shift =
          std::ldexp(attempt % 2 == 0 ? -kNearestStart : kNearestStart, attempt / 2);
      for (std::size_t at = 0; at < m_ * lanes_; ++at) {
        if (task_.undefined[at % lanes_] != 0)
          work_.start[0][at] = work_.point[m_][at] + shift * task_.width[0][at];
      }
    }
  }

  COVEY_WIDE void set_prices() {
    for (std::size_t square = 0; const Group& group : coupling_.groups) {
      for (const std::size_t a : group) {
        double* price = work_.point[a];
        each(lanes_, [&](std::size_t j) { price[j] += work_.product[a][j]; });
        for (const std::size_t b : group) {
          const double* response = work_.response[square++];
          each(lanes_, [&](std::size_t j) {
            price[j] -= response[j] * (task_.x[b][j] - work_.point[m_ + b][j]);
          });
        }
      }
    }
    for (std::size_t k = 0; k < m_; ++k)
      each(lanes_, [&](std::size_t j) {
        work_.point[m_ + k][j] = task_.undefined[j] != 0 ? NAN : task_.x[k][j];
      });
    work_.stuck.assign(lanes_, 0);
    for (const std::size_t k : coupling_.limited) {
      each(lanes_, [&](std::size_t j) {
        const double stake = work_.means[coupling_.layout.stake][j];
        const double most =
            kHighestPrice * (stake > 0 ? stake : 1) / work_.means[coupling_.layout.range + k][j];
        const double price = work_.point[k][j];
        work_.stuck[j] = greater(work_.stuck[j], newton::flag(std::abs(price) > most));
        work_.point[k][j] = lesser(greater(price, -most), most);
      });
    }
  }

 private:
  using Group = std::vector<std::size_t>;

  const double* bend(std::size_t a, std::size_t b) const {
    return work_.means[coupling_.layout.bend + coupling_.blocks.at(a, b)];
  }

  // B⁻¹, by Gauss and Jordan. A component that nobody can move gets a pivot of 1.
  template <class Count>
  void invert(const Group& group, Count lanes) {
    const std::size_t size = group.size();
    LaneArray& inverse = work_.inverse;
    inverse.resize(size * size + 1, lanes_);
    double* factor = inverse[size * size];
    for (std::size_t at = 0; at < size * size; ++at) {
      const double* entry = bend(group[at / size], group[at % size]);
      const double scale = at / size == at % size ? -1 - kRegularization : -1;
      each(lanes, [&](std::size_t j) { inverse[at][j] = scale * entry[j]; });
    }
    for (std::size_t k = 0; k < size; ++k) {
      double* pivot = inverse[k * size + k];
      const double* diagonal = bend(group[k], group[k]);
      each(lanes, [&](std::size_t j) {
        const double size_of_pivot = greater(pivot[j], -kRegularization * diagonal[j]);
        factor[j] = 1 / (size_of_pivot > 0 ? size_of_pivot : 1);
        pivot[j] = 1;
      });
      for (std::size_t b = 0; b < size; ++b)
        each(lanes, [&](std::size_t j) { inverse[k * size + b][j] *= factor[j]; });
      for (std::size_t a = 0; a < size; ++a) {
        if (a == k) continue;
        each(lanes, [&](std::size_t j) { factor[j] = std::exchange(inverse[a * size + k][j], 0); });
        for (std::size_t b = 0; b < size; ++b)
          each(lanes, [&](std::size_t j) {
            inverse[a * size + b][j] -= factor[j] * inverse[k * size + b][j];
          });
      }
    }
  }

  // Sets the group's B⁻¹ (φ − s₀), its B⁻¹ E, its q and its Q.
  void reduce(const Group& group, std::size_t square, std::size_t triangle) {
    const std::size_t size = group.size();
    const std::size_t crossing = coupling_.cross ? size : 0;
    work_.product.resize(m_, lanes_);
    const auto response = [&](std::size_t a, std::size_t b) {
      return work_.response[square + a * size + b];
    };
    const auto subtract = [&](double* from, const double* a, const double* b) {
      each(lanes_, [&](std::size_t j) { from[j] -= a[j] * b[j]; });
    };
    std::copy_n(work_.inverse[0], size * size * lanes_, response(0, 0));
    for (std::size_t a = 0; a < size; ++a) {
      double* product = work_.product[group[a]];
      std::fill_n(product, lanes_, 0);
      for (std::size_t b = 0; b < size; ++b) {
        const double* inverse = work_.inverse[a * size + b];
        each(lanes_, [&](std::size_t j) {
          product[j] += inverse[j] * (work_.slope[group[b]][j] - work_.point[m_ + group[b]][j]);
        });
        for (std::size_t c = 0; c < crossing; ++c)
          subtract(response(a, c), inverse, bend(group[b], m_ + group[c]));
      }
    }
    for (std::size_t a = 0; a < size; ++a) {
      const std::size_t k = group[a];
      double* q = work_.quadratic[k];
      each(lanes_, [&](std::size_t j) {
        q[j] = work_.slope[m_ + k][j] - work_.point[k][j] - work_.product[k][j];
      });
      for (std::size_t c = 0; c < crossing; ++c)
        each(lanes_, [&](std::size_t j) {
          q[j] += bend(group[c], m_ + k)[j] * work_.product[group[c]][j];
        });
      for (std::size_t b = 0; b <= a; ++b) {
        double* entry = work_.quadratic[triangle++];
        std::copy_n(response(a, b), lanes_, entry);
        if (coupling_.cross)
          each(lanes_, [&](std::size_t j) { entry[j] += bend(m_ + k, m_ + group[b])[j]; });
        for (std::size_t c = 0; c < crossing; ++c)
          subtract(entry, bend(group[c], m_ + k), response(c, b));
      }
    }
  }

  void bind(int step) {
    task_.inputs.assign(m_, {});
    work_.shared.clear();
    for (const auto [costs, input] : coupling_.shared)
      work_.shared.push_back(costs->shared_input(input, step));
    for (const double& value : work_.shared) task_.inputs.push_back({&value, true});
    for (std::size_t k = coupling_.layout.weights; k < coupling_.layout.stake; ++k)
      task_.inputs.push_back({work_.means[k]});
    for (std::size_t k = 0; k < m_; ++k) task_.inputs.push_back({work_.point[m_ + k]});
    for (std::size_t k = 0; k < work_.quadratic.rows(); ++k)
      task_.inputs.push_back({work_.quadratic[k]});
  }

  const Coupling& coupling_;
  MarketWork& work_;
  newton::Task& task_;
  std::size_t lanes_, m_;
};

}  // namespace

void clear_market(const Coupling& coupling, int step, std::span<const double> limits,
                  std::size_t lanes, MarketWork& work) {
  Market market(coupling, lanes, work);
  market.eliminate_prices();
  market.minimize(step, limits);
  market.set_prices();
}

}  // namespace covey::tracking
