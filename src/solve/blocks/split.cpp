#include "solve/blocks/split.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "covey/files.h"
#include "formats/gzip_file.h"
#include "formats/model_file.h"
#include "solve/blocks/components.h"
#include "solve/blocks/detect.h"

namespace covey {
namespace blocks {
namespace {

constexpr int kInNoBlock = -1;
constexpr int kInSeveral = -2;

void check(const Model& model) {
  for (const Row& row : model.rows) {
    for (const Term term : row.terms) {
      if (term.index >= 0 && term.index < std::ssize(model.variables)) continue;
      fail("", "the row {} has a term in variable {}, of {}. Count them from 0.", quote(row.name),
           term.index, model.variables.size());
    }
  }
  for (const auto [first, second, coefficient] : model.products) {
    if (std::min(first, second) >= 0 && std::max(first, second) < std::ssize(model.variables))
      continue;
    fail("", "a product has the variables {} and {}, of {}. Count them from 0.", first, second,
         model.variables.size());
  }
}

void check(const Model& model, const Blocks& blocks) {
  const auto is_known = [&](int b) { return b >= Blocks::kShared && b < std::ssize(blocks.names); };
  if (blocks.names.empty() || blocks.of_row.size() != model.rows.size() ||
      !std::ranges::all_of(blocks.of_row, is_known)) {
    fail("", "the blocks do not fit the model. Name at least one, and give each row its own.");
  }
}

class Splitter {
 public:
  Splitter(Model model, Blocks blocks)
      : model_(std::move(model)), blocks_(std::move(blocks)), places_(model_.variables.size()) {}

  SplitModel finish(bool found) {
    const int count = static_cast<int>(blocks_.names.size());
    for (std::string& name : blocks_.names) fleet_.agents.push_back({std::move(name), {}});
    const int linking = place_variables();
    for (Agent& agent : fleet_.agents) agent.model.sense = model_.sense;
    fleet_.agents[0].model.constant = model_.constant;
    for (const auto [first, second, coefficient] : model_.products) {
      fleet_.agents[places_[first].agent].model.products.push_back(
          {places_[first].index, places_[second].index, coefficient});
    }
    move_rows();
    fleet_.split = {.found = found && (count > 1 || !fleet_.limits.empty()),
                    .blocks = count,
                    .shared_rows = static_cast<int>(fleet_.limits.size()),
                    .linking_variables = linking};
    tie_copies();
    return {std::move(fleet_), std::move(places_), std::move(blocks_.of_row)};
  }

 private:
  struct Copy {
    int index = 0;       // In its block.
    double largest = 1;  // Of its coefficients there, and 1.
  };

  std::vector<int> find_owners() const {
    // A model that stays whole keeps its variables together, rows or no rows.
    const bool whole =
        fleet_.agents.size() == 1 && std::ranges::count(blocks_.of_row, Blocks::kShared) == 0;
    std::vector<int> owners(model_.variables.size(), whole ? 0 : kInNoBlock);
    for (std::size_t r = 0; r < model_.rows.size(); ++r) {
      const int block = blocks_.of_row[r];
      if (block == Blocks::kShared) continue;
      for (const Term term : model_.rows[r].terms) {
        int& owner = owners[term.index];
        owner = owner == kInNoBlock || owner == block ? block : kInSeveral;
      }
    }
    if (!model_.products.empty()) keep_products_whole(owners);
    return owners;
  }

  // Variables that products join go to one agent: their block if they have just one, and else the
  // master.
  void keep_products_whole(std::vector<int>& owners) const {
    Components sets(owners.size());
    for (const Product& product : model_.products)
      sets.join(sets.root(product.first), sets.root(product.second));
    std::vector<int> common(owners.size(), kInNoBlock);
    for (int k = 0; k < std::ssize(owners); ++k) {
      int& owner = common[sets.root(k)];
      if (owners[k] != kInNoBlock)
        owner = owner == kInNoBlock || owner == owners[k] ? owners[k] : kInSeveral;
    }
    for (int k = 0; k < std::ssize(owners); ++k) {
      const int owner = common[sets.root(k)];
      if (owners[k] != kInNoBlock || owner != kInSeveral) owners[k] = owner;
    }
  }

  // Returns how many are in several blocks.
  int place_variables() {
    const std::vector<int> owners = find_owners();
    const int master = static_cast<int>(fleet_.agents.size());
    std::vector<int> sizes(master + 1);
    for (std::size_t k = 0; k < owners.size(); ++k) {
      const int agent = owners[k] < 0 ? master : owners[k];
      places_[k] = {agent, sizes[agent]++};
    }
    if (sizes[master] > 0) fleet_.agents.push_back({"master", {}});
    for (std::size_t i = 0; i < fleet_.agents.size(); ++i)
      fleet_.agents[i].model.variables.reserve(sizes[i]);
    for (std::size_t k = 0; k < owners.size(); ++k)
      fleet_.agents[places_[k].agent].model.variables.push_back(std::move(model_.variables[k]));
    model_.variables = std::vector<Variable>();  // Frees them before the rows are moved.
    return static_cast<int>(std::ranges::count(owners, kInSeveral));
  }

  void move_rows() {
    std::vector<int> sizes(fleet_.agents.size());
    for (const int block : blocks_.of_row) {
      if (block != Blocks::kShared) ++sizes[block];
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) fleet_.agents[i].model.rows.reserve(sizes[i]);
    for (std::size_t r = 0; r < model_.rows.size(); ++r) {
      Row& row = model_.rows[r];
      const int block = blocks_.of_row[r];
      if (block == Blocks::kShared) {
        add_limit(row);
        continue;
      }
      for (Term& term : row.terms) {
        const Place place = places_[term.index];
        term.index = place.agent == block ? place.index : copy_for(block, place.index, term);
      }
      fleet_.agents[block].model.rows.push_back(std::move(row));
    }
  }

  void add_limit(Row& row) {
    const int limit = static_cast<int>(fleet_.limits.size());
    fleet_.limits.push_back({std::move(row.name), row.lower, row.upper});
    for (const auto [index, coefficient] : row.terms) {
      std::vector<Share>& shares = fleet_.agents[places_[index].agent].shares;
      if (shares.empty() || shares.back().limit != limit) shares.push_back({limit, {}});
      shares.back().terms.push_back({places_[index].index, coefficient});
    }
  }

  // The index of the block's copy of one of the master's variables.
  int copy_for(int block, int original, Term term) {
    std::vector<Variable>& variables = fleet_.agents[block].model.variables;
    const auto [at, added] =
        copies_.try_emplace({original, block}, Copy{static_cast<int>(variables.size())});
    if (added) variables.emplace_back(fleet_.agents.back().model.variables[original]).cost = 0;
    at->second.largest = std::max(at->second.largest, std::abs(term.coefficient));
    return at->second.index;
  }

  // Each tie is multiplied by the copy's largest coefficient. What its tolerance lets pass then
  // moves none of the block's rows by more, when the original is put in the copy's place.
  void tie_copies() {
    Agent& master = fleet_.agents.back();
    for (const auto& [key, copy] : copies_) {
      const auto [original, block] = key;
      Agent& agent = fleet_.agents[block];
      const Variable& variable = master.model.variables[original];
      const double scale = variable.integer ? 1 : copy.largest;
      const int limit = static_cast<int>(fleet_.limits.size());
      fleet_.limits.push_back({variable.name + "@" + agent.name, 0, 0});
      agent.shares.push_back({limit, {{copy.index, scale}}});
      master.shares.push_back({limit, {{original, -scale}}});
    }
  }

  Model model_;
  Blocks blocks_;
  std::vector<Place> places_;
  std::map<std::pair<int, int>, Copy> copies_;  // By the master's index and the block.
  Fleet fleet_{.agents = {}, .may_pool = true};
};

}  // namespace

SplitModel split(Model model, std::optional<Blocks> blocks) {
  check(model);
  for (Row& row : model.rows)
    std::erase_if(row.terms, [](Term term) { return term.coefficient == 0; });
  std::erase_if(model.products, [](const Product& product) { return product.coefficient == 0; });
  const bool found = !blocks;
  if (found) blocks = detect(model);
  check(model, *blocks);
  return Splitter(std::move(model), *std::move(blocks)).finish(found);
}

Blocks read_dec(const Model& model, const std::filesystem::path& file) {
  return io::parse_dec(model, *io::open_unpacked(file), file.string());
}

std::string dec_text(const Fleet& fleet) {
  const Split split = fleet.split.value_or(Split{});
  std::string text = fmt::format("PRESOLVED\n0\nNBLOCKS\n{}\n", split.blocks);
  const auto add = [&](const std::string& line) { text.append(line).push_back('\n'); };
  for (int i = 0; i < split.blocks; ++i) {
    add(fmt::format("BLOCK {}", i + 1));
    for (const Row& row : fleet.agents[i].model.rows) add(row.name);
  }
  add("MASTERCONSS");
  for (int j = 0; j < split.shared_rows; ++j) add(fleet.limits[j].name);
  return text;
}

}  // namespace blocks

Fleet split(Model model, const Blocks& blocks) {
  return blocks::split(std::move(model), blocks).fleet;
}

Fleet split(Model model) { return blocks::split(std::move(model), std::nullopt).fleet; }

FleetInput read_blocks(const std::filesystem::path& model, const std::filesystem::path& blocks) {
  if (blocks.empty()) return {split(read_model(model)), {model}};
  Model whole = read_model(model);
  const Blocks listed = blocks::read_dec(whole, blocks);
  return {split(std::move(whole), listed), {model, blocks}};
}

}  // namespace covey
