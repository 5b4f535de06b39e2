#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "covey/frame.h"

namespace covey::io {

// A frame's cells as text, for a Sheet. Numbers and times are written out only where someone looks,
// which is mostly the first rows and those at fault.
class FrameCells {
 public:
  // Throws InputError unless the columns fit each other.
  FrameCells(std::shared_ptr<const Frame> frame, std::string_view source);

  std::size_t rows() const { return frame_->columns[0].values.size(); }
  const Frame::Column& column(std::size_t column) const { return frame_->columns[column]; }
  const std::vector<std::string>& words(std::size_t column) const { return words_[column]; }
  std::string_view text(std::size_t row, std::size_t column);

 private:
  static constexpr std::size_t kBand = 128;  // Rows that are written out together.

  std::shared_ptr<const Frame> frame_;
  std::vector<std::vector<std::string>> words_;  // Trimmed and composed, as a file's are.
  std::vector<std::vector<std::unique_ptr<std::array<std::string, kBand>>>> bands_;
};

}  // namespace covey::io
