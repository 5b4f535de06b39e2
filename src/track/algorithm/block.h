#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/graph.h"
#include "track/algorithm/flows.h"
#include "track/algorithm/mixer.h"
#include "track/algorithm/people.h"

namespace covey::tracking {

// The trackers (s, r) of some agents: component k of the j-th is at values[k * stride + j].
struct Messages {
  const double* values = nullptr;
  std::size_t stride = 0;
};

// The state of some agents of one kind in Algorithm 2. It neither communicates nor starts threads.
// For each step its driver takes outgoing(), calls next_step(), and then for each tile, in any
// order or at once, calls advance(), passes ratings to people(), and calls observe().
class Block {
 public:
  Block(const Context& context, const Graph& graph);

  // The agents whose messages the inbox must hold, in its order, after this block's own.
  const std::vector<int>& outsiders() const { return mixer_.outsiders(); }

  // Stays valid until the second next_step() from now.
  Messages outgoing() const { return {trackers_[step_ % 2].data(), count_}; }
  // Null on a perfect network. Otherwise messages go to these, and there is no inbox.
  Flows* flows() const { return flows_.get(); }
  // Writes one agent's message: its trackers and, with flows, those of this link.
  void compose(std::size_t lane, std::size_t link, std::span<double> message) const;
  // An absent agent stays where it is, and asks nothing.
  void set_absent(std::size_t lane, bool absent);
  std::span<const std::uint8_t> absent() const { return absent_; }  // Empty if nobody ever was.
  void next_step() { ++step_; }

  // Moves x and s, and draws the questions.
  void advance(Messages inbox, Tile tile, Workspace& work);
  People* people() { return people_.get(); }  // Null if nothing is learned.
  const People* people() const { return people_.get(); }
  // Learns from the ratings and updates r. It may be called again within a step.
  void observe(Tile tile, Workspace& work);

  struct Trouble {
    int agent = -1;           // In the fleet; −1 if all is well.
    bool oscillates = false;  // For good. Otherwise its state is not a finite number.
  };
  Trouble find_trouble(Tile tile) const;
  std::int64_t back_offs() const;

  Lanes lanes(Tile tile) const;
  // Component k of the block's agent i is at [k * count + i].
  std::span<const double> decisions() const { return x_; }
  std::span<const double> directions() const { return direction_; }
  std::span<const double> slopes() const { return slopes_; }

  void keep(Archive& archive);

 private:
  // What an agent remembers of its steps, to size the next and to notice a lasting swing.
  struct Pace {
    float gain = 1;    // On the step.
    float peak = 0;    // Of recent moves' lengths.
    float record = 0;  // The peak when it last turned back, half as fast again as ever before.
    std::uint8_t records = 0;
    std::uint8_t suspicion = 0;
    std::uint16_t back_offs = 0;
    void keep(Archive& archive);
  };

  double* s() { return trackers_[step_ % 2].data(); }
  double* r() { return s() + m_ * count_; }
  void size_memories();
  void mix(Messages inbox, Tile tile);
  void move(Tile tile, Workspace& work);
  void propose(Tile tile, Workspace& work);
  void measure_strides(Tile tile, Workspace& work) const;
  bool back_off(Tile tile, Workspace& work);
  void keep_pace(Tile tile, Workspace& work);
  void add_changes(const double* fresh, Tile tile, std::vector<double>& last,
                   double* tracker) const;

  Context context_;
  std::size_t count_, n_, m_;
  int step_ = 0;

  Mixer mixer_;
  std::unique_ptr<Flows> flows_;
  std::vector<std::uint8_t> absent_;

  // Arrays of components, each holding one value an agent.
  std::vector<double> x_;
  std::vector<double> direction_;  // ∇₁f̂ + ∇φ r
  std::vector<double> velocity_;
  std::vector<double> last_move_;
  std::vector<double> shares_;                   // φ, as last added to s.
  std::vector<double> slopes_;                   // ∇₂f̂, as last added to r.
  std::array<std::vector<double>, 2> trackers_;  // (s, r) of even and odd steps.
  std::vector<Pace> paces_;

  std::unique_ptr<People> people_;
};

}  // namespace covey::tracking
