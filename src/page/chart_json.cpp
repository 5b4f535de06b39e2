#include "page/chart_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "covey/data.h"
#include "page/escape.h"
#include "page/thinner.h"
#include "page/words.h"

namespace covey::report {
namespace {

constexpr int kAllDigits = 15;
constexpr int kReadDigits = 6;  // Of a number that is there to be read, and not to place a mark.

// Without a `<`, nothing can end the script element or open a comment in it.
std::string text(std::string_view words) {
  std::string json = "\"";
  for (const char c : readable(words)) {
    if (c == '"' || c == '\\' || c == '<' || (c >= '\t' && c <= '\r')) {
      json += fmt::format("\\u{:04x}", int{c});
    } else {
      json += c;
    }
  }
  return json + '"';
}

template <class Items, class Write>
std::string list(const Items& items, Write write) {
  std::string json;
  for (const auto& item : items) json += (json.empty() ? "" : ",") + write(item);
  return '[' + json + ']';
}

std::string number(double value, int digits = kAllDigits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "null";
}

// Four digits of what varies: 1000.001 and 1000.002 must stay apart.
int digits_for(const std::vector<double>& values) {
  double least = kInfinity;
  double most = -kInfinity;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (!(least < most)) return 10;
  const double shared = std::ceil(std::log10(std::max(-least, most) / (most - least)));
  return 4 + static_cast<int>(std::clamp<double>(shared, 1, kAllDigits - 4));
}

std::string numbers(const std::vector<double>& values, int digits) {
  return list(values, [&](double value) { return number(value, digits); });
}

std::string axis(const Axis& given) {
  constexpr std::array kScales{"linear", "zero", "whole", "log"};
  const auto offset = [](const ClockOffset& clock) {
    return numbers({clock.from, clock.ahead}, kAllDigits);
  };
  return fmt::format(R"({{"label":{},"scale":"{}","names":{},"clock":{}}})", text(given.label),
                     kScales[static_cast<int>(given.scale)], list(given.names, text),
                     list(given.clock, offset));
}

// Gives every series a value at every position, and at most kMostPoints of them.
std::size_t fit(Plot& plot) {
  std::vector<std::vector<double>*> traces;
  for (Series& series : plot.series) {
    const bool held = series.mark == Series::Mark::kSteps || series.mark == Series::Mark::kArea;
    if (held && !series.values.empty() && series.values.size() + 1 == plot.at.size())
      series.values.push_back(series.values.back());
    traces.push_back(&series.values);
    if (series.mark == Series::Mark::kBand) traces.push_back(&series.lower);
  }
  for (std::vector<double>* trace : traces) trace->resize(plot.at.size(), kGap);
  Thinner thinner(traces.size());
  std::vector<double> values(traces.size());
  for (std::size_t p = 0; p < plot.at.size(); ++p) {
    for (std::size_t k = 0; k < traces.size(); ++k) values[k] = (*traces[k])[p];
    thinner.add(plot.at[p], values);
  }
  if (plot.at.size() > Plot::kMostPoints) plot.x.names.clear();
  plot.at = thinner.at();
  for (std::size_t k = 0; k < traces.size(); ++k) *traces[k] = thinner.trace(k);
  return thinner.stretch();
}

std::string describe(Plot plot, std::string& cut) {
  constexpr std::array kMarks{"line", "steps", "area", "bars", "dots", "levels", "band"};
  if (const std::size_t stretch = fit(plot); stretch > 2) cut = thinning_note(stretch, "points");
  const auto series = [&](const Series& one) {
    const int digits = digits_for(one.values);
    return fmt::format(
        R"({{"name":{},"mark":"{}","colour":{},"dashed":{},"right":{},"values":{},"lower":{}}})",
        text(one.name), kMarks[static_cast<int>(one.mark)], static_cast<int>(one.colour),
        one.dashed, one.right, numbers(one.values, digits), numbers(one.lower, digits));
  };
  return fmt::format(R"({{"title":{},"x":{},"y":{},"right":{},"at":{},"series":{}}})",
                     text(plot.title), axis(plot.x), axis(plot.y), axis(plot.right),
                     numbers(plot.at, kAllDigits), list(plot.series, series));
}

std::string describe(RowChart chart, std::string& cut) {
  constexpr std::array kMarks{"solid", "pale", "tick", "dot", "cell"};
  if (chart.rows.size() > RowChart::kMostRows) {
    cut = fmt::format("The first {} of {} rows are drawn.", RowChart::kMostRows,
                      grouped(static_cast<double>(chart.rows.size())));
    chart.rows.resize(RowChart::kMostRows);
  }
  for (RowChart::Layer& layer : chart.layers) {
    std::erase_if(layer.spans, [&](const RowChart::Span& span) {
      return span.row >= chart.rows.size() || !std::isfinite(span.from + span.to);
    });
  }
  const auto row = [](const RowChart::Row& one) {
    return fmt::format("[{},{}]", text(one.name), text(one.note));
  };
  const auto span = [](const RowChart::Span& one) {
    return fmt::format("[{},{},{}{}]", one.row, number(one.from), number(one.to),
                       one.size > 0 ? ',' + number(one.size, kReadDigits) : "");
  };
  const auto layer = [&](const RowChart::Layer& one) {
    return fmt::format(R"({{"name":{},"mark":"{}","colour":{},"spans":{}}})", text(one.name),
                       kMarks[static_cast<int>(one.mark)], static_cast<int>(one.colour),
                       list(one.spans, span));
  };
  return fmt::format(R"({{"title":{},"x":{},"rows":{},"series":{}}})", text(chart.title),
                     axis(chart.x), list(chart.rows, row), list(chart.layers, layer));
}

}  // namespace

std::string to_json(const Chart& chart, std::string& cut) {
  return std::visit([&](const auto& one) { return describe(one, cut); }, chart);
}

std::string to_json(const Directory& directory) {
  const auto item = [](const Directory::Item& one) {
    return fmt::format("{},{}", one.label, number(one.value, kReadDigits));
  };
  const auto items = [&](const std::vector<Directory::Item>& all) { return list(all, item); };
  const auto entry = [&](const Directory::Entry& one) {
    return fmt::format("[{},{},{}]", text(one.name), text(one.note), list(one.lists, items));
  };
  return fmt::format(R"({{"prompt":{},"headings":{},"labels":{},"entries":{}}})",
                     text(directory.prompt), list(directory.headings, text),
                     list(directory.labels, text), list(directory.entries, entry));
}

std::string thinning_note(std::size_t stretch, const std::string& noun) {
  if (stretch <= 2) return "";
  return fmt::format("Each stretch of {} {} is drawn by its high and low.",
                     grouped(static_cast<double>(stretch)), noun);
}

}  // namespace covey::report
