#include "formats/sheet_layout.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

// It looks at the first lines only, and at fewer if they are long.
constexpr std::size_t kLinesSeen = 40;
constexpr std::size_t kFewestSeen = 8;
constexpr std::ptrdiff_t kBytesSeen = 1 << 16;
constexpr std::string_view kMarks = "\t;|,";

struct Line {
  std::string_view text;
  std::size_t number;
};

struct Shape {
  std::size_t cells = 0;
  std::size_t filled = 0;
  bool has_number = false;  // Or a date, or a number with its unit.
};

// Also what stands in for a number that is missing.
bool is_like_number(std::string_view cell) {
  cell = trim(cell.substr(0, cell.find('"')));
  const std::size_t digit = cell.find_first_not_of("+-.,−$");
  if (digit == std::string_view::npos) return !cell.empty();
  const auto is = [&](std::string_view word) { return is_word(cell.substr(digit), word); };
  return is_digit(cell[digit]) || is("inf") || is("nan") || is("n/a") || is("#n/a") ||
         (cell[0] == '#' && cell.ends_with('!'));
}

Shape shape_of(std::string_view line, char delimiter) {
  Shape shape;
  bool quoted = false;
  for (std::size_t k = 0, start = 0; k <= line.size(); ++k) {
    if (k < line.size() && line[k] == '"') quoted = !quoted;
    if (k < line.size() && (quoted || line[k] != delimiter)) continue;
    std::string_view cell = line.substr(start, k - start);
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of("\" \t")));
    ++shape.cells;
    shape.filled += cell.empty() ? 0 : 1;
    shape.has_number = shape.has_number || is_like_number(cell);
    start = k + 1;
  }
  return shape;
}

std::vector<Shape> shapes_of(const std::vector<Line>& lines, char delimiter) {
  std::vector<Shape> shapes;
  shapes.reserve(lines.size());
  for (const Line& line : lines) shapes.push_back(shape_of(line.text, delimiter));
  return shapes;
}

// The fullest line without a number; the lowest such above the numbers, as titles come first.
// Lines with numbers may stand above it too, such as "Exported,2024-03-01".
std::size_t find_header(const std::vector<Shape>& shapes) {
  std::size_t width = 0;  // Of the fullest line with a number.
  for (const Shape& shape : shapes) width = std::max(width, shape.has_number ? shape.filled : 0);
  if (width == 0) return std::ranges::max_element(shapes, {}, &Shape::filled) - shapes.begin();
  std::size_t header = 0;
  std::size_t fullest = 0;
  std::size_t lowest = 0;
  for (std::size_t k = 0, above = 0; k < shapes.size(); ++k) {
    const std::size_t filled = std::min(shapes[k].filled, width);
    if (!shapes[k].has_number && filled >= above) {
      lowest = k;
      above = filled;
    } else if (shapes[k].has_number && above > fullest) {
      header = lowest;
      fullest = above;
    }
  }
  if (fullest > 1 || (fullest == 1 && width <= 2)) return header;
  // Some of its names are numbers, or there is none.
  const auto wide = [&](const Shape& shape) { return 2 * shape.filled > width; };
  return std::ranges::find_if(shapes, wide) - shapes.begin();
}

// Commas also turn up in numbers and titles, so any other mark that divides most lines wins,
// unless commas make an even table whose header lacks that mark.
char find_delimiter(const std::vector<Line>& lines) {
  const std::vector<Shape> by_commas = shapes_of(lines, ',');
  const std::size_t header = find_header(by_commas);
  const bool even = by_commas[header].filled > 1 && !by_commas[header].has_number &&
                    std::all_of(by_commas.begin() + header, by_commas.end(),
                                [&](const Shape& s) { return s.cells == by_commas[header].cells; });
  for (const char mark : kMarks) {
    const auto divided = [&](const Line& line) {
      return line.text.find(mark) < line.text.size() && shape_of(line.text, mark).cells > 1;
    };
    if (even && !divided(lines[header])) continue;
    const auto count = std::ranges::count_if(lines, divided);
    if (2 * count >= std::ssize(lines) || (count > 1 && divided(lines.back()))) return mark;
  }
  return ',';
}

// Whether the line ends inside a quoted cell.
bool is_open(std::string_view line) {
  const std::size_t quote = line.rfind('"');
  return std::ranges::count(line, '"') % 2 == 1 &&
         (quote == 0 || kMarks.find(line[quote - 1]) != std::string_view::npos);
}

}  // namespace

Layout find_layout(std::string_view text) {
  std::vector<Line> lines;
  char stated = 0;
  Lines reader(text);
  for (std::string_view line; lines.size() < kLinesSeen && reader.next(line);) {
    const std::size_t number = reader.number();
    bool open = is_open(line);
    for (std::string_view more; open && reader.next(more); line = {line.begin(), more.end()})
      open = std::ranges::count(more, '"') % 2 == 0;
    const std::string_view bare = line.substr(line.starts_with('"') ? 1 : 0);
    if (lines.empty() && bare.size() > 4 && bare.starts_with("sep=")) {  // For spreadsheets.
      stated = kMarks.find(bare[4]) < kMarks.size() ? bare[4] : '\0';
    } else if (line.find_first_not_of(" \t\r,;|\"") != std::string_view::npos) {
      lines.push_back({line, number});
    }
    if (lines.size() >= kFewestSeen && line.end() - text.begin() > kBytesSeen) break;
  }
  if (lines.empty()) return {};
  const char delimiter = stated != 0 ? stated : find_delimiter(lines);
  const std::vector<Shape> shapes = shapes_of(lines, delimiter);
  const std::size_t header = find_header(shapes);
  // In a single column, a comma can only be part of a number.
  return {shapes[header].cells == 1 ? kNoDelimiter : delimiter,
          static_cast<std::size_t>(lines[header].text.begin() - text.begin()),
          lines[header].number};
}

}  // namespace covey::io
