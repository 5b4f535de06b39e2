#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "track/algorithm/links.h"
#include "track/algorithm/people.h"

namespace covey::tracking {

// What some agents tell all their neighbours: number k of the j-th is at values[k * stride + j].
struct Messages {
  const double* values = nullptr;
  std::size_t stride = 0;
};

// One exchange of messages. A step has one or more.
struct Round {
  int step = 0;
  int number = 0;     // Counted over the whole run.
  bool first = true;  // Of its step.
  bool last = true;
  bool news = false;   // Ratings or parameters have come since the round before.
  int departures = 0;  // Steps so far at which agents have left, by the problem's list.
};

// The state of some agents of one kind. It neither communicates nor starts threads. For each round
// its driver delivers the messages, calls begin(), and then for each tile, in any order or at once,
// calls advance(), passes ratings to people(), and calls observe().
class Block {
 public:
  virtual ~Block() = default;

  // With links, each neighbour gets a message of its own, which goes to them.
  Links* links() const { return links_.get(); }
  // Writes one agent's message; with links, for this one.
  virtual void compose(std::size_t lane, std::size_t link, std::span<double> message) const = 0;
  // Without links, messages go to an inbox: the block's own outgoing(), and then its outsiders'.
  virtual Messages outgoing() const { return {}; }
  virtual std::span<const int> outsiders() const { return {}; }

  // An absent agent stays where it is, and asks nothing.
  virtual void set_absent(std::size_t lane, bool absent) {
    absent_.resize(count_);
    absent_[lane] = absent ? 1 : 0;
  }
  std::span<const std::uint8_t> absent() const { return absent_; }  // Empty if nobody ever was.

  virtual void begin(const Round& round, Messages /*inbox*/) { step_ = round.step; }
  // Moves the decisions and the estimates, and in a step's last round draws the questions.
  virtual void advance(Tile tile, Workspace& work) = 0;
  // Takes in the ratings. It may be called again within a step.
  virtual void observe(Tile /*tile*/, Workspace& /*work*/) {}
  People* people() const { return people_.get(); }  // Null if nothing is learned.

  struct Trouble {
    int agent = -1;           // In the fleet; −1 if all is well.
    bool oscillates = false;  // For good. Otherwise its state is not a finite number.
  };
  virtual Trouble find_trouble(Tile tile) const = 0;

  // The worst of the agents present. Only demand curves know it.
  struct Condition {
    double residual = 0;   // How much the last round still changed, relative to the values' sizes.
    bool stuck = false;    // No price can keep some limit.
    bool concave = false;  // A cost has been seen not to be convex.

    void merge(const Condition& other) {
      *this = {std::max(residual, other.residual), stuck || other.stuck, concave || other.concave};
    }
    void keep(Archive& archive) {
      archive("residual", residual)("stuck", stuck)("concave", concave);
    }
  };
  virtual Condition condition() const { return {}; }

  // Agents in a tile: few enough to share the work evenly, and enough to fill formulas' lanes.
  virtual std::size_t tile_size() const = 0;
  virtual Lanes lanes(Tile tile) const = 0;
  // Component k of the block's agent i is at [k * count + i].
  std::span<const double> decisions() const { return x_; }

  virtual void keep(Archive& archive, int format) = 0;

 protected:
  explicit Block(const Context& context)
      : context_(context),
        count_(context.costs.agents),
        n_(context.costs.n),
        m_(context.costs.m),
        x_(n_ * count_) {}

  bool is_absent(std::size_t lane) const { return !absent_.empty() && absent_[lane] != 0; }
  void take_over(Block& other) {
    step_ = other.step_;
    x_ = other.x_;
    people_ = std::move(other.people_);
  }

  Context context_;
  std::size_t count_, n_, m_;
  int step_ = 0;
  std::vector<double> x_;
  std::vector<std::uint8_t> absent_;
  std::unique_ptr<Links> links_;
  std::unique_ptr<People> people_;
};

}  // namespace covey::tracking
