// Reads a .dec file, GCG's format for the rows of each block.
#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <set>
#include <unordered_map>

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

enum class Keyword {
  kNone,
  kSetting,
  kCount,
  kBlockRows,
  kSharedRows,
  kBlockVariables,
  kVariables
};

// The settings say what becomes of rows that are not listed. Sharing them is always right.
constexpr auto kKeywords = std::to_array<std::pair<std::string_view, Keyword>>({
    {"presolved", Keyword::kSetting},
    {"incomplete", Keyword::kSetting},
    {"consdefaultmaster", Keyword::kSetting},
    {"nblocks", Keyword::kCount},
    {"block", Keyword::kBlockRows},
    {"blockcons", Keyword::kBlockRows},
    {"blockconss", Keyword::kBlockRows},
    {"mastercons", Keyword::kSharedRows},
    {"masterconss", Keyword::kSharedRows},
    {"blockvar", Keyword::kBlockVariables},
    {"blockvars", Keyword::kBlockVariables},
    {"mastervar", Keyword::kVariables},
    {"mastervars", Keyword::kVariables},
    {"staticvar", Keyword::kVariables},
    {"staticvars", Keyword::kVariables},
    {"linkingvar", Keyword::kVariables},
    {"linkingvars", Keyword::kVariables},
});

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
    std::set<int> mentioned;
    Keyword section = Keyword::kNone;
    int block = kCoupling;
    for (std::string_view word = next(); !word.empty(); word = next()) {
      const Keyword keyword = keyword_of(word, section);
      if (keyword == Keyword::kNone) {
        take_name(word, section, block);
        continue;
      }
      section = keyword;
      block = kCoupling;
      if (keyword == Keyword::kSharedRows || keyword == Keyword::kVariables) continue;
      const int value = number(std::string(word));
      if (keyword == Keyword::kCount) declared = value;
      if (keyword == Keyword::kBlockRows) block = start_block(value);
      if (keyword == Keyword::kBlockRows || keyword == Keyword::kBlockVariables)
        mentioned.insert(value);
    }
    if (result_.names.empty() ||
        (declared != std::ssize(result_.names) && declared != std::ssize(mentioned))) {
      fail(here(),
           "the file lists {} blocks and declares {}. Give at least one, after NBLOCKS and "
           "their number.",
           result_.names.size(), declared.value_or(0));
    }
    check_repeated_names();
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

  // A row or a variable may be called block or incomplete. Then it stands alone on its line, and
  // is not in capitals as GCG's keywords are.
  Keyword keyword_of(std::string_view word, Keyword section) {
    const auto* const found = std::ranges::find_if(
        kKeywords, [&](const auto& keyword) { return is_word(word, keyword.first); });
    if (found == kKeywords.end()) return Keyword::kNone;
    if (!rest_.empty() || word.back() != lower_case(word.back())) return found->second;
    const bool rows = section == Keyword::kBlockRows || section == Keyword::kSharedRows;
    const bool variables = section == Keyword::kBlockVariables || section == Keyword::kVariables;
    const bool named =
        (rows && find(word) >= 0) ||
        (variables && std::ranges::count(model_.variables, word, &Variable::name) > 0);
    return named ? Keyword::kNone : found->second;
  }

  // A variable's block follows from its rows. What comes before the first keyword is a title.
  void take_name(std::string_view word, Keyword section, int block) {
    if (section == Keyword::kBlockRows || section == Keyword::kSharedRows) {
      assign(word, block);
    } else if (section == Keyword::kSetting || section == Keyword::kCount) {
      fail(here(), "{} is outside any block. Put BLOCK 1 before it.", quote(word));
    }
  }

  // Rows of one name are listed in their order. If only some are, nobody can tell which.
  void check_repeated_names() const {
    io::NameIndex<Row> unlisted(model_.rows);
    for (int r = 0; r < std::ssize(model_.rows); ++r) {
      if (result_.line[r] == 0) unlisted.add(r);
    }
    for (int r = 0; unlisted.size() > 0 && r < std::ssize(model_.rows); ++r) {
      if (result_.block[r] == kCoupling || unlisted.find(model_.rows[r].name) < 0) continue;
      fail(place(source_, result_.line[r]),
           "the model has several rows named {}. Give each its own name, or list it once for each.",
           quote(model_.rows[r].name));
    }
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
    if (following_ < std::ssize(model_.rows) && model_.rows[following_].name == name &&
        result_.line[following_] == 0) {
      return following_;
    }
    if (name.find(' ') != std::string_view::npos && is_word(name.substr(0, 6), "block ")) return -1;
    if (index_.size() == 0) {
      for (int r = 0; r < std::ssize(model_.rows); ++r) {
        if (!index_.add(r)) namesakes_[index_.find(model_.rows[r].name)].push_back(r);
      }
    }
    const int first = index_.find(name);
    if (first < 0 || result_.line[first] == 0) return first;
    std::deque<int>& others = namesakes_[first];
    while (!others.empty() && result_.line[others.front()] != 0) others.pop_front();
    return others.empty() ? first : others.front();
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
  std::unordered_map<int, std::deque<int>> namesakes_;  // Of the first row with a name.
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
