#include <cmath>

#include "base/fail.h"
#include "covey/files.h"
#include "formats/sheet.h"
#include "formats/text_file.h"

namespace covey {
namespace {

using Shape = Network::Shape;

Network read_edges(const std::filesystem::path& file) {
  const io::Sheet sheet(file);
  // The ends may go by other names, such as i and j. pandas puts an unnamed index before them.
  const std::vector<std::string>& headers = sheet.headers();
  const int first = headers[0].empty() ? 1 : 0;
  const int columns = static_cast<int>(headers.size()) - first;
  const bool named = sheet.find("from") >= 0 && sheet.find("to") >= 0;
  if (columns < 2 || (columns > 3 && !named) || io::parse_number(headers[first])) {
    fail(place(sheet.source(), 1), "not a list of edges. Start it with from,to or from,to,weight.");
  }
  Network network{.shape = Shape::kEdges, .weighted = columns > 2, .origin = sheet.source()};
  const int from = named ? sheet.find("from") : first;
  const int to = named ? sheet.find("to") : first + 1;
  const int weight = columns > 3 ? sheet.require("weight") : 3 + 3 * first - from - to;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const auto agent = [&](int column) {
      const double value = sheet.number(row, column);
      if (value != std::floor(value) || value < 0 || value > 1e9) {
        fail(sheet.place(row), "{} is not an agent. Number them from 0.", value);
      }
      return static_cast<int>(value);
    };
    network.edges.push_back(
        {agent(from), agent(to), network.weighted ? sheet.number(row, weight) : 0});
  }
  return network;
}

}  // namespace

Network read_network(const std::filesystem::path& shape_or_file) {
  if (shape_or_file.has_extension()) return read_edges(shape_or_file);
  const std::vector<std::string> shapes{"ring", "complete", "erdos-renyi", "grid"};
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    if (shape_or_file == shapes[k]) return {static_cast<Shape>(k)};
  }
  const std::string name = shape_or_file.string();
  fail("", "unknown graph {}. {}", quote(name), suggest(name, shapes));
}

}  // namespace covey
