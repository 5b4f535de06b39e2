// Charts as plain data. Any text may be a user's, and any size will do: the page escapes the one,
// thins the other, and says so in the caption.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace covey::report {

using Rows = std::vector<std::vector<std::string>>;

inline constexpr double kGap = std::numeric_limits<double>::quiet_NaN();  // A missing value.

// Okabe and Ito's, which colour-blind readers can tell apart. kNext goes by position in the chart.
enum class Colour { kNext, kBlue, kOrange, kGreen, kPurple, kSky, kRed, kBlack, kGrey };

enum class Scale {
  kLinear,
  kFromZero,  // Linear, and reaching 0.
  kWhole,     // Linear, with ticks at whole numbers only.
  kLog,       // What is not positive lies below the axis.
};

// From this instant on, the site's clock is this far ahead of UTC. Both are in seconds.
struct ClockOffset {
  double from = 0;
  double ahead = 0;
};

struct Axis {
  std::string label{};
  Scale scale = Scale::kLinear;
  // For a horizontal axis, at most one of these:
  std::vector<std::string> names{};  // Of the positions 0, 1, 2, ...
  // Positions are seconds since 1970 UTC, labelled by this clock. The offsets are in order, and
  // the first also holds before its instant: {{0, 0}} labels the positions as they are.
  std::vector<ClockOffset> clock{};
};

struct Series {
  enum class Mark {
    kLine,
    kSteps,  // Each value holds until the next position.
    kArea,   // Steps, filled down to 0.
    kBars,
    kDots,
    kLevels,  // A short level line at each position, such as a bar's limit.
    kBand,    // From `lower` up to `values`.
  };

  std::string name;
  std::vector<double> values;  // One a position. Steps may leave out the last, where they end.
  Mark mark = Mark::kLine;
  Colour colour = Colour::kNext;
  bool dashed = false;
  bool right = false;  // Whether it is read on the right axis.
  std::vector<double> lower{};
};

// Series over shared positions. Later series are drawn over earlier ones.
struct Plot {
  static constexpr std::size_t kMostPoints = 1000;  // Beyond this, only highs and lows are kept.

  Axis x, y;
  std::vector<double> at{};  // Increasing.
  std::vector<Series> series{};
  Axis right{};
  std::string title{};  // Only for one of several charts in a figure.
};

// Named rows along one horizontal axis: bars to compare, or a schedule of what is on when.
struct RowChart {
  static constexpr std::size_t kMostRows = 60;  // Later ones are left out.

  struct Row {
    std::string name;
    std::string note{};  // A figure or a few words, at its right.
  };
  struct Span {
    std::size_t row = 0;
    double from = 0;
    double to = 0;
    double size = 0;  // Of a cell.
  };
  struct Layer {
    // A tick, a dot or a cell stands at `to`. A cell is for an axis of names, and its colour is as
    // strong as its size is large among the cells at that place.
    enum class Mark { kSolid, kPale, kTick, kDot, kCell };

    std::string name;
    std::vector<Span> spans{};
    Mark mark = Mark::kSolid;
    Colour colour = Colour::kNext;
  };

  Axis x;
  std::vector<Row> rows{};
  std::vector<Layer> layers{};  // Later layers are drawn over earlier ones.
  std::string title{};          // Only for one of several charts in a figure.
};

using Chart = std::variant<Plot, RowChart>;

// More things than can be shown, of which the reader looks up one by its name.
struct Directory {
  struct Item {
    std::size_t label = 0;  // A position in `labels`, which the entries share.
    double value = 0;
  };
  struct Entry {
    std::string name;
    std::string note{};
    std::vector<std::vector<Item>> lists{};  // One for each heading.
  };

  std::string prompt;
  std::vector<std::string> headings{};
  std::vector<std::string> labels{};
  std::vector<Entry> entries{};
};

// A section of the page. Several charts stand side by side, under one legend.
struct Figure {
  std::string title;
  std::string caption;  // How to read it.
  std::vector<Chart> charts{};
  Rows table{};  // Under its header. A long one is folded away, and cut at kMostTableRows.
  std::optional<Directory> directory{};

  static constexpr std::size_t kMostTableRows = 200;
};

inline constexpr std::size_t kMostRanked = 12;  // Rows of a chart of the riskiest or the tightest.

// One span from 0 for each row, in order. A gap has none.
std::vector<RowChart::Span> bars(const std::vector<double>& values);

// Every value, from the largest down: the shape of a crowd too large to list.
Plot ranking(std::vector<double> values, const std::string& across, Axis up);

bool any_finite(const std::vector<double>& values);  // Whether there is anything to draw.

// kLog if the positive values differ twentyfold or more, else kFromZero.
Scale scale_for(const std::vector<double>& values);

}  // namespace covey::report
