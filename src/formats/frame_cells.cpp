#include "formats/frame_cells.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "formats/times.h"
#include "formats/unicode.h"

namespace covey::io {
namespace {

using Kind = Frame::Column::Kind;

std::string written(const Frame::Column& column, std::size_t row) {
  if (std::isnan(column.values[row])) return {};
  if (column.kind == Kind::kNumbers) return fmt::to_string(column.values[row]);
  const std::optional<Stamp> stamp = stamp_at(column, row);
  return stamp ? to_text(*stamp) : "a date outside 1970 to 2099";
}

}  // namespace

FrameCells::FrameCells(std::shared_ptr<const Frame> frame, std::string_view source)
    : frame_(std::move(frame)) {
  if (frame_->columns.empty()) fail(source, "it has no columns. Give a table with a header.");
  for (const auto& [name, kind, values, words, ahead] : frame_->columns) {
    if (values.size() != rows() || (!ahead.empty() && ahead.size() != rows()))
      fail(source, "its columns differ in length. Make them agree.");
    const auto strays = [count = static_cast<double>(words.size())](double position) {
      return position < 0 || position >= count;
    };
    if (kind == Kind::kWords && std::ranges::any_of(values, strays))
      fail(source, "column {} points outside its words. Correct it.", quote(name));
    std::vector<std::string>& own = words_.emplace_back();
    own.reserve(words.size());
    for (const std::string& word : words) own.push_back(composed(std::string(trim(word))));
    bands_.emplace_back(kind == Kind::kWords ? 0 : rows() / kBand + 1);
  }
}

std::string_view FrameCells::text(std::size_t row, std::size_t column) {
  const Frame::Column& own = frame_->columns[column];
  if (std::isnan(own.values[row])) return {};
  if (own.kind == Kind::kWords) return words_[column][static_cast<std::size_t>(own.values[row])];
  auto& band = bands_[column][row / kBand];
  if (!band) {
    band = std::make_unique<std::array<std::string, kBand>>();
    for (std::size_t k = 0, first = row - row % kBand; k < kBand && first + k < rows(); ++k)
      (*band)[k] = written(own, first + k);
  }
  return (*band)[row % kBand];
}

}  // namespace covey::io
