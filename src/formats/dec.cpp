// Reads a .dec file, GCG's format for the rows of each block.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "formats/model_file.h"
#include "formats/name_index.h"
#include "formats/text_file.h"

namespace covey {
namespace {

constexpr int kCoupling = Blocks::kShared;

struct Decomposition {
  std::vector<std::string> names;   // Of the blocks.
  std::vector<int> block;           // Of each row.
  std::vector<std::uint32_t> line;  // On which each row was listed, or 0.
};

class DecReader {
 public:
  DecReader(std::istream& stream, const std::string& source, const Model& model)
      : source_(source),
        model_(model),
        lines_(stream, source),
        result_{{},
                std::vector(model.rows.size(), kCoupling),
                std::vector<std::uint32_t>(model.rows.size())} {}

  Decomposition read() {
    std::optional<int> declared;
    std::optional<int> block;
    bool in_variables = false;
    for (std::string_view word = next(); !word.empty(); word = next()) {
      if (is_word(word, "presolved") || is_word(word, "consdefaultmaster")) {
        number(std::string(word));
      } else if (is_word(word, "nblocks")) {
        declared = number(std::string(word));
      } else if (is_word(word, "block") || is_word(word, "blockconss")) {
        block = start_block(number(std::string(word)));
        in_variables = false;
      } else if (is_word(word, "masterconss") || is_word(word, "mastercons")) {
        block = kCoupling;
        in_variables = false;
      } else if (is_word(word, "blockvars") || is_word(word, "mastervars") ||
                 is_word(word, "linkingvars")) {
        in_variables = true;  // A variable's block follows from its rows.
      } else if (!in_variables) {
        if (!block) fail(here(), "{} is outside any block. Put BLOCK 1 before it.", quote(word));
        assign(word, *block);
      }
    }
    if (!declared || *declared != std::ssize(result_.names) || *declared == 0) {
      fail(here(),
           "the file lists {} blocks and declares {}. Give at least one, after NBLOCKS and "
           "their number.",
           result_.names.size(), declared.value_or(0));
    }
    return std::move(result_);
  }

 private:
  std::string here() const { return place(source_, std::max<std::size_t>(1, lines_.number())); }

  std::string_view next() {
    while (rest_.empty() || rest_[0] == '\\') {
      if (!lines_.next(rest_)) return {};
      rest_ = trim(rest_);
    }
    std::string_view word(rest_.begin(), std::ranges::find_if(rest_, is_space));
    // A row from a fixed MPS file may have a space in its name.
    if (word.size() < rest_.size() && find(rest_) >= 0) word = rest_;
    rest_ = trim(rest_.substr(word.size()));
    return word;
  }

  int number(const std::string& keyword) {
    const double value = io::parse_number(next()).value_or(-1);
    if (value < 0 || value > 1e9 || value != std::floor(value)) {
      fail(here(), "{} is not followed by a whole number. Add one.", keyword);
    }
    return static_cast<int>(value);
  }

  int start_block(int number) {
    if (!numbers_.insert(number).second) {
      fail(here(), "block {} is listed twice. Give each its own number.", number);
    }
    result_.names.push_back(std::to_string(number));
    return static_cast<int>(result_.names.size()) - 1;
  }

  int find(std::string_view name) {
    // Rows mostly come in the model's order, and then no index is needed.
    if (following_ < std::ssize(model_.rows) && model_.rows[following_].name == name) {
      return following_;
    }
    if (name.find(' ') != std::string_view::npos && is_word(name.substr(0, 6), "block ")) return -1;
    if (index_.size() == 0) {
      for (int r = 0; r < std::ssize(model_.rows); ++r) index_.add(r);
    }
    return index_.find(name);
  }

  void assign(std::string_view name, int block) {
    const int row = find(name);
    if (row < 0) {
      std::vector<std::string> names;
      names.reserve(model_.rows.size());
      for (const Row& known : model_.rows) names.push_back(known.name);
      fail(here(), "{} lists the row {}, which the model does not have. {}",
           block == kCoupling ? "MASTERCONSS" : "block " + result_.names[block], quote(name),
           suggest(name, names));
    }
    if (result_.line[row] != 0) {
      fail(here(), "the row {} is already listed on line {}. Keep one.", quote(name),
           result_.line[row]);
    }
    result_.block[row] = block;
    result_.line[row] = static_cast<std::uint32_t>(lines_.number());
    following_ = row + 1;
  }

  const std::string& source_;
  const Model& model_;
  io::Lines lines_;
  std::string_view rest_;
  io::NameIndex<Row> index_{model_.rows};
  int following_ = 0;
  std::set<int> numbers_;
  Decomposition result_;
};

}  // namespace

Blocks io::parse_dec(const Model& model, std::istream& stream, const std::string& source) {
  Decomposition listed = DecReader(stream, source, model).read();
  return {std::move(listed.names), std::move(listed.block)};
}

}  // namespace covey
