// The fuzz targets on their seeds, on seeded changes to those, and on what once made them fail.
#include <fmt/ranges.h>

#include <map>

#include "../../fuzz/files.h"
#include "../../fuzz/formulas.h"
#include "../../fuzz/models.h"
#include "../../fuzz/states.h"
#include "covey/certify.h"
#include "covey/files.h"
#include "support.h"

namespace covey::test {
namespace {

// `in_place` keeps the size, without which little of a binary format is read.
std::string changed(std::string text, Dice& dice, bool in_place) {
  for (int edits = dice.roll(1, 3); edits > 0 && !text.empty(); --edits) {
    const auto anywhere = [&] { return dice.roll(0, static_cast<int>(text.size()) - 1); };
    const std::size_t at = anywhere();
    const std::string part = text.substr(anywhere(), dice.roll(1, 12));
    switch (dice.roll(0, in_place ? 2 : 4)) {
      case 0:
        text[at] = static_cast<char>(dice.roll(0, 255));
        break;
      case 1:
        text[at] = part[0];
        break;
      case 2:
        part.copy(&text[at], text.size() - at);
        break;
      case 3:
        text.insert(at, part);
        break;
      default:
        text.erase(at, part.size());
    }
  }
  return text;
}

void shake(const fuzz::Target& target, int rounds, bool in_place = false) {
  Dice dice(rounds);
  int accepted = 0;
  int refused = 0;
  for (const std::string& seed : target.seeds()) {
    REQUIRE(target.accepts(seed));
    for (int round = 0; round < rounds; ++round) {
      const std::string input = changed(seed, dice, in_place && round % 8 != 0);
      CAPTURE(fmt::format("{:?}", input));
      REQUIRE_NOTHROW(++(target.accepts(input) ? accepted : refused));
    }
  }
  CHECK(accepted > 0);
  CHECK(refused > 0);
}

}  // namespace

TEST_CASE("A changed model file is valid or refused") {
  shake(fuzz::kMps, 3000);
  shake(fuzz::kLp, 3000);
  shake(fuzz::kDec, 3000);
}

TEST_CASE("A changed formula runs as it reads, or is refused") { shake(fuzz::kFormula, 3000); }

TEST_CASE("A changed table or TOML file is read or refused") {
  shake(fuzz::kTable, 3000);
  shake(fuzz::kSettings, 1000);
}

TEST_CASE("A changed fleet of uncertain states and limits is certified or refused") {
  const std::map<std::string, std::string> files{
      {"f.toml",
       "coupling = 'l.csv'\n[certificate]\nshare = 0.5\nbeta = 0.1\ndatasets = ['common']\n"
       "discard = true\nbound = 'profile'\n[site]\nsamples = 'a.csv'\n"
       "max = { 'site_*' = 'nominal - w_{}' }\n[[agents]]\nmodels = 'a.lp'\nstates = 't*'\n"
       "rhs = { 'room_*' = 'nominal + w_{}', site_1 = '-w_0' }\n"},
      {"l.csv", "row,min,max\nsite_0,-50,50\nsite_1,,60\n"},
      {"a.lp",
       "min\n u\nst\n room_0: t0 - u = 1\n room_1: t1 - 0.9 t0 = 2\n both: 1 <= t0 + t1 <= 90\n"
       " site_0: t0 <= 0\n site_1: u <= 0\nbounds\n 2 <= t1 <= 70\nend\n"},
      {"a.csv", "w_0,w_1\n1,5\n4,2\n2,8\n7,1\n3,3\n9,4\n5,7\n2,2\n6,9\n8,3\n1,6\n4,4\n"}};
  const Folder folder;
  for (const auto& [name, text] : files) folder.write(name, text);
  const auto accepts = [&] {
    return error_of([&] {
             const Fleet fleet = read_fleet(folder.path() / "f.toml", {.threads = 1}).fleet;
             certify_plan(fleet, {std::vector(fleet.agents[0].model.variables.size(), 1.0)},
                          {.threads = 1});
           }) == "no error";
  };
  REQUIRE(accepts());
  Dice dice(1);
  for (const auto& [name, text] : files) {
    int accepted = 0;
    for (int round = 0; round < 1000; ++round) {
      const std::string input = changed(text, dice, false);
      CAPTURE(fmt::format("{:?}", input));
      folder.write(name, input);
      REQUIRE_NOTHROW(accepted += accepts() ? 1 : 0);
    }
    CHECK(accepted > 0);
    folder.write(name, text);
  }
}

TEST_CASE("A changed message counts once or changes nothing") { shake(fuzz::kMessage, 1000, true); }

TEST_CASE("A changed checkpoint goes on or is refused") { shake(fuzz::kCheckpoint, 80, true); }

TEST_CASE("LP rows stay apart, and their numbers finite") {
  CHECK(fuzz::accepts_lp("min\n x\nst\n R2: x >= 1\n x <= 2\nend"));
  CHECK(fuzz::accepts_lp("min\n x\nst\n x <= 2\n R1: x >= 1\n R1_: x >= 0\nend"));
  CHECK(fuzz::accepts_lp("min\n gen + bin\nend"));
  CHECK_FALSE(fuzz::accepts_lp("min\n x\nst\n a: \u2212x <= 2\nend"));
  CHECK_FALSE(fuzz::accepts_lp("min\n 9e14 x + 9e14 x\nend"));
  CHECK_FALSE(fuzz::accepts_lp("min\n x\nst\n x - inf <= 2\nend"));
}

TEST_CASE("A message about an MPS file prints none of its control characters") {
  CHECK_FALSE(fuzz::accepts_mps("ROWS\n N c\nCOLUMNS\n    a b       'MARKER'  \x1b[2J\nENDATA\n"));
}

TEST_CASE("A checkpoint cannot have diverged at a step that it never took") {
  std::string input = fuzz::checkpoint_seeds()[static_cast<int>(fuzz::Saved::kTracker)];
  const std::size_t never = input.find("\xFF\xFF\xFF\x7F");
  REQUIRE(never < input.size());
  for (const std::int32_t step : {-128, 3, 4}) {
    std::ranges::copy(pack(step), &input[never]);
    CHECK(fuzz::accepts_checkpoint(input) == (step == 3));
  }
}

TEST_CASE("A checkpoint's links are those of its graph") {
  const std::string whole = fuzz::checkpoint_seeds()[static_cast<int>(fuzz::Saved::kFaultyRun)];
  Archive first;  // The places of two agents' links, their number, and the first one's neighbour.
  first.put("", std::array<std::uint64_t, 4>{0, 2, 4, 4}).put("", 1);
  const std::size_t at = whole.find(std::string(first.bytes().begin(), first.bytes().end()));
  REQUIRE(at < whole.size());
  for (const std::int32_t neighbour : {0, 1, 1'000'000}) {
    std::string input = whole;
    std::ranges::copy(pack(neighbour), &input[at + 32]);
    CHECK(fuzz::accepts_checkpoint(input) == (neighbour == 1));
  }
}

TEST_CASE("What toml++ does not survive is refused before it") {
  for (const std::string& input :
       {std::string("a = [}"), std::string("a = 1{\"\u024C\""), std::string("\u00E9 = 1"),
        std::string("a = \"\"\"\\\n\u00E9\"\"\""), std::string(R"("a\n" = 1)"),
        fmt::format("a{} = 1", fmt::join(std::vector<std::string>(100'000, ".a"), ""))}) {
    CHECK_FALSE(fuzz::accepts_settings(input));
  }
}

TEST_CASE("A journal that does not fit its run is refused") {
  const auto journal = [](std::int32_t step, const std::vector<std::vector<double>>& decisions) {
    Archive entry;
    entry.put("", step).put("", false).put("", false).put("", decisions);
    const Bytes bytes = pack(entry.bytes());
    return static_cast<char>(fuzz::Saved::kJournal) + std::string(bytes.begin(), bytes.end());
  };
  CHECK(fuzz::accepts_checkpoint(journal(0, {{1, 2}})));
  CHECK_FALSE(fuzz::accepts_checkpoint(journal(0, {{1}})));
  CHECK_FALSE(fuzz::accepts_checkpoint(journal(0, {})));
  CHECK_FALSE(fuzz::accepts_checkpoint(journal(-1, {{1, 2}})));
  std::string unreadable = journal(0, {{1, 2}});
  unreadable[1 + 8 + 4] = 2;  // Neither true nor false.
  CHECK_FALSE(fuzz::accepts_checkpoint(unreadable));
}

}  // namespace covey::test
