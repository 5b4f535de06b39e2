#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/graph.h"
#include "track/algorithm/block.h"
#include "track/gradient/mixer.h"

namespace covey::tracking {

// Agents that follow the paper's Algorithm 2: a projected gradient step on their estimates (s, r)
// of the aggregate and of the costs' mean slope in it. A step is one round.
class GradientBlock final : public Block {
 public:
  GradientBlock(const Context& context, const Graph& graph);

  // Its trackers and, with links, the flows of this one.
  void compose(std::size_t lane, std::size_t link, std::span<double> message) const override;
  // Stays valid until the second begin() from now.
  Messages outgoing() const override { return {trackers_[step_ % 2].data(), count_}; }
  std::span<const int> outsiders() const override { return mixer_.outsiders(); }
  void set_absent(std::size_t lane, bool absent) override;

  void begin(const Round& round, Messages inbox) override;
  void advance(Tile tile, Workspace& work) override;  // Moves x and s.
  void observe(Tile tile, Workspace& work) override { update_slopes(tile, work); }
  Trouble find_trouble(Tile tile) const override { return inspect(tile); }
  std::int64_t back_offs() const;

  std::size_t tile_size() const override;
  Lanes lanes(Tile tile) const override;
  // Component k of the block's agent i is at [k * count + i].
  std::span<const double> directions() const { return direction_; }
  std::span<const double> slopes() const { return slopes_; }

  void keep(Archive& archive, int format) override;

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
  // A virtual function cannot be compiled for several vector widths.
  void update_slopes(Tile tile, Workspace& work);
  Trouble inspect(Tile tile) const;
  void size_memories();
  void mix(Tile tile);
  void move(Tile tile, Workspace& work);
  void propose(Tile tile, Workspace& work);
  void measure_strides(Tile tile, Workspace& work) const;
  bool back_off(Tile tile, Workspace& work);
  void keep_pace(Tile tile, Workspace& work);
  void add_changes(const double* fresh, Tile tile, std::vector<double>& last,
                   double* tracker) const;

  Mixer mixer_;

  // Arrays of components, each holding one value an agent.
  std::vector<double> direction_;  // ∇₁f̂ + ∇φ r
  std::vector<double> velocity_;
  std::vector<double> last_move_;
  std::vector<double> shares_;                   // φ, as last added to s.
  std::vector<double> slopes_;                   // ∇₂f̂, as last added to r.
  std::array<std::vector<double>, 2> trackers_;  // (s, r) of even and odd steps.
  std::vector<Pace> paces_;
};

}  // namespace covey::tracking
