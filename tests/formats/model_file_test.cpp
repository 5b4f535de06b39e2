#include "formats/model_file.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "covey/files.h"
#include "covey/solve.h"
#include "formats/text_file.h"
#include "support.h"

namespace covey::test {
namespace {

Model lp(const std::string& text) { return io::parse_lp(text, "m.lp"); }
Model mps(const std::string& text) {
  std::istringstream stream(text);
  return io::parse_mps(stream, "m.mps");
}

std::string lp_error(const std::string& rows) {
  return error_of([&] { lp("min\n x\nst\n" + rows + "\nend\n"); });
}

// The argument starts on line 7.
std::string mps_with(const std::string& rest) {
  return "NAME m\nROWS\n N cost\n G need\nCOLUMNS\n x cost 1 need 1\n" + rest + "ENDATA\n";
}
std::string mps_error(const std::string& rest) {
  return error_of([&] { mps(mps_with(rest)); });
}

// Every number in the model, by name, whatever the order.
std::map<std::string, double> contents(const Model& model) {
  std::map<std::string, double> all{{"constant", model.constant},
                                    {"sense", static_cast<int>(model.sense)}};
  for (const Variable& x : model.variables) {
    all.insert({{x.name + " lower", x.lower},
                {x.name + " upper", x.upper},
                {x.name + " cost", x.cost},
                {x.name + " integer", x.integer ? 1 : 0}});
  }
  for (const Row& row : model.rows) {
    all.insert({{row.name + " lower", row.lower}, {row.name + " upper", row.upper}});
    for (const auto [index, value] : row.terms) {
      if (value != 0) all[row.name + " " + model.variables[index].name] = value;
    }
  }
  return all;
}

FleetInput blocks(const std::string& model, const std::string& dec) {
  const Folder folder;
  return read_blocks(folder.write("m.lp", model), folder.write("m.dec", dec));
}

constexpr auto kTwoBlocks =
    "max\n x + 2 y\nst\n a: x <= 3\n b: y <= 3\n both: x + y <= 4\ngeneral\n x y\nend\n";

}  // namespace

TEST_CASE("The readers agree with HiGHS on files that it writes") {
  const Folder folder;
  for (int seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    Model model = random_model(dice, {4, 3, 2, 5});
    model.constant = dice.roll(-3, 3);
    model.sense = seed % 2 == 0 ? Sense::kMinimize : Sense::kMaximize;
    if (dice.chance(0.5)) model.variables[0].lower = -kInfinity;
    if (dice.chance(0.5)) model.variables[dice.roll(0, 1)].upper = kInfinity;
    for (const char* name : {"m.mps", "m.lp"}) {
      CAPTURE(seed, name);
      highs_write(model, folder.path() / name);
      CHECK(contents(read_model(folder.path() / name)) ==
            contents(highs_read(folder.path() / name)));
    }
  }
}

TEST_CASE("LP: a constant on the left moves right, and repeated terms add up") {
  CHECK(highs_optimum(lp("Minimize\n x\nSubject To\n x - 1 >= 2\nEnd")) == 3);
  CHECK(highs_optimum(lp("Minimize\n x\nSubject To\n x + x >= 2\nEnd")) == 1);
  CHECK(highs_optimum(lp("Maximize\n x + 2 + x\nSubject To\n r: 1 <= x + 1 <= 4\nEnd")) == 8);
}

TEST_CASE("LP: the spellings of modelling tools") {
  const auto all = contents(
      lp("\\* Pyomo *\\\r\nmin \r\nobj:\r\n+2 x(1)\r\n-1.5e0 y[a,-1]\r\n+3gen\r\n\r\ns.t.\r\n\r\n"
         "c_u_cap_:\r\n+1 x(1)\r\n+ 2 * gen\r\n=< 5\r\n empty: 0 >= -1\r\n gen - y[a,-1] > - 2\r\n"
         "bounds\r\n -inf <= y[a,-1] <= +INF\r\n gen <= 1e30\r\n 0 <= b <= 0\r\n 4 >= x(1)\r\n"
         "binary\r\n b\r\ngenerals\r\n gen\r\nsemi-continuous\r\nend\r\n"));
  CHECK(all.at("y[a,-1] cost") == -1.5);
  CHECK(all.at("y[a,-1] lower") == -kInfinity);
  CHECK(all.at("c_u_cap_ gen") == 2);
  CHECK(all.at("c_u_cap_ upper") == 5);
  CHECK(all.at("empty lower") == -1);
  CHECK(all.at("R3 lower") == -2);
  CHECK(all.at("gen integer") == 1);
  CHECK(all.at("gen upper") == kInfinity);
  CHECK(all.at("b upper") == 0);
  CHECK(all.at("x(1) upper") == 4);
}

TEST_CASE("LP: what is not supported is named, with its line") {
  CHECK_THAT(error_of([] { lp("Dear colleague,\nhere is the model.\n"); }),
             ContainsSubstring("m.lp:1: this is not an LP model"));
  CHECK_THAT(lp_error("this is only prose"), ContainsSubstring("m.lp:4: found 'is'"));
  CHECK_THAT(lp_error("x + [ x ^ 2 ] <= 1"), ContainsSubstring("m.lp:4: quadratic"));
  CHECK_THAT(lp_error("x * y <= 1"), ContainsSubstring("m.lp:4: quadratic"));
  CHECK_THAT(lp_error("b = 1 -> x >= 2"), ContainsSubstring("m.lp:4: indicator"));
  CHECK_THAT(lp_error("x >= 1\nsos\n s1: S1:: x:1 y:2"), ContainsSubstring("m.lp:6: SOS"));
  CHECK_THAT(lp_error("x >= 1\nsemi-continuous\n x"), ContainsSubstring("m.lp:6: semi"));
  CHECK_THAT(lp_error("x >= 1,5"), ContainsSubstring("m.lp:4: unexpected ','"));
  CHECK_THAT(lp_error("x + nan y >= 1"), ContainsSubstring("m.lp:4: a value is not a number"));
  CHECK_THAT(lp_error("x >= 2 + y"), ContainsSubstring("variables belong on the left"));
  CHECK_THAT(lp_error("a: x >= 1\na: x <= 2"), ContainsSubstring("m.lp:5: the row 'a'"));
  CHECK_THAT(lp_error("x <= 1\nbounds\n x <= -2"), ContainsSubstring("m.lp:6: 'x' has a negative"));
  CHECK_THAT(error_of([] { lp("min\n x\nst\n x >= 1\n"); }), ContainsSubstring("ends before End"));
}

TEST_CASE("MPS: the objective's sense is read however it is written") {
  for (const std::string sense : {"OBJSENSE MAXIMIZE\n", "OBJSENSE\n    MAX\n",
                                  "OBJSENSE\nMAXIMIZE\n", "*SENSE:Maximize\n"}) {
    CHECK(mps(sense + mps_with("")).sense == Sense::kMaximize);
  }
  CHECK(mps(mps_with("")).sense == Sense::kMinimize);
}

TEST_CASE("MPS: a marked integer is binary only while it has no bound") {
  const auto all = contents(mps(mps_with(
      " M 'MARKER' 'INTORG'\n y cost 1\n z cost 1\n M 'MARKER' 'INTEND'\nBOUNDS\n LO b z 2\n")));
  CHECK(all.at("y upper") == 1);
  CHECK(all.at("y integer") == 1);
  CHECK(all.at("z upper") == kInfinity);
  CHECK(all.at("x upper") == kInfinity);
}

TEST_CASE("MPS: ranges, the objective's constant, and sets without names") {
  const auto all = contents(
      mps("ROWS\n N c\n L l\n G g\n E up\n E down\nCOLUMNS\n x l 1\nRHS\n l 5 g 5\n up 5 down 5\n"
          " c 7\nRANGES\n l -2 g 2\n up 2 down -2\nBOUNDS\n MI x\n UP x -1\nENDATA"));
  for (const auto& [key, value] : std::map<std::string, double>{{"l lower", 3},
                                                                {"g upper", 7},
                                                                {"up upper", 7},
                                                                {"down lower", 3},
                                                                {"constant", -7},
                                                                {"x upper", -1}}) {
    CHECK(all.at(key) == value);
  }
}

TEST_CASE("MPS: fixed format allows spaces in names") {
  const auto all = contents(
      mps("NAME          a model\nROWS\n N  the cost\n G  my row\nCOLUMNS\n"
          "    my col    the cost  2.5            my row    1\nRHS\n              my row    4\n"
          "BOUNDS\n UP bound     my col    9\nENDATA\n"));
  CHECK(all.at("my col cost") == 2.5);
  CHECK(all.at("my row my col") == 1);
  CHECK(all.at("my row lower") == 4);
  CHECK(all.at("my col upper") == 9);
}

TEST_CASE("MPS: mistakes are errors with their line") {
  for (const std::string value : {"1,5", "abc", "nan"}) {
    CHECK_THAT(mps_error(" y need " + value + "\n"),
               ContainsSubstring("m.mps:7: '" + value + "' is not a number"));
  }
  CHECK_THAT(mps_error(" x need 2\n"), ContainsSubstring("m.mps:7: 'x' has two entries"));
  CHECK_THAT(mps_error(" y need 2\n x cost 2\n"), ContainsSubstring("m.mps:8: the column 'x'"));
  CHECK_THAT(mps_error(" y ned 2\n"), ContainsSubstring("m.mps:7: unknown row 'ned'"));
  CHECK_THAT(mps_error("RHS\n r need 1\n r need 2\n"),
             ContainsSubstring("m.mps:9: the row 'need'"));
  CHECK_THAT(mps_error("BOUNDS\n UP b y 1\n"),
             ContainsSubstring("m.mps:8: a bound on the unknown"));
  CHECK_THAT(mps_error("BOUNDS\n UP b x -1\n"), ContainsSubstring("m.mps:8: 'x' has a negative"));
  CHECK_THAT(mps_error("BOUNDS\n SC b x 1\n"), ContainsSubstring("m.mps:8: semi-continuous"));
  CHECK_THAT(mps_error("QUADOBJ\n x x 1\n"), ContainsSubstring("m.mps:7: quadratic"));
  CHECK_THAT(mps_error("SOS\n S1 SOS s 1\n"), ContainsSubstring("m.mps:7: SOS"));
  CHECK_THAT(mps_error("INDICATORS\n IF need x 1\n"), ContainsSubstring("m.mps:7: indicator"));
  CHECK_THAT(error_of([] { mps("ROWS\n N c\n L a\n G a\n"); }),
             ContainsSubstring("m.mps:4: the row 'a' is declared twice"));
  CHECK_THAT(error_of([] { mps("ROWS\n N c\n"); }), ContainsSubstring("ends before ENDATA"));
}

TEST_CASE("A damaged model is read or refused, never a crash") {
  const Folder folder;
  Dice dice(3);
  int refused = 0;
  for (const std::string name : {"m.mps", "m.lp"}) {
    highs_write(random_model(dice, {3, 2, 1, 3}), folder.path() / name);
    const std::string text = io::read_text(folder.path() / name);
    for (int trial = 0; trial < 2000; ++trial) {
      std::string damaged = text;
      const int at = dice.roll(0, static_cast<int>(text.size()) - 1);
      damaged.replace(at, dice.roll(0, 12), text.substr(dice.roll(0, at), dice.roll(0, 12)));
      const std::string error = error_of([&] { name == "m.lp" ? lp(damaged) : mps(damaged); });
      CHECK((error == "no error" || error.starts_with(name + ':')));
      refused += error == "no error" ? 0 : 1;
    }
  }
  CHECK(refused > 1000);
}

TEST_CASE("dec: a row left out is a coupling row") {
  const Fleet fleet =
      blocks(kTwoBlocks, "PRESOLVED\n1\nNBLOCKS\n2\nBLOCK 1\na\nBLOCK 2\nb\n").fleet;
  REQUIRE(fleet.limits.size() == 1);
  CHECK(fleet.limits[0].name == "both");
  CHECK(solve(fleet).plan == Plan{{1}, {3}});
}

TEST_CASE("dec: mistakes name both sides") {
  const auto refusal = [](const std::string& dec) {
    return error_of([&] { blocks(kTwoBlocks, dec); });
  };
  CHECK_THAT(
      refusal("NBLOCKS 1\nBLOCK 1\nboht\n"),
      ContainsSubstring("m.dec:3: block 1 lists the row 'boht'") && ContainsSubstring("'both'"));
  CHECK_THAT(refusal("NBLOCKS 1\nBLOCK 1\na\nMASTERCONSS\na\n"), ContainsSubstring("on line 3"));
  CHECK_THAT(refusal("NBLOCKS 3\nBLOCK 1\na\n"),
             ContainsSubstring("lists 1 blocks and declares 3"));
}

TEST_CASE("dec: variables outside every block are solved and in the plan") {
  const Fleet fleet =
      blocks(
          "min\n 3 peak + x + 2 y - bonus + 5\nst\n a: x >= 2\n b: y >= 1.5\n p: x + y - peak + f "
          "<= 0\n"
          " q: f + 2 n = 4.5\n r: f >= 0\nbounds\n bonus <= 2\n f free\ngeneral\n x y n\nend\n",
          "NBLOCKS 2\nBLOCK 1\na\nBLOCK 2\nb\n")
          .fleet;
  const SolveSummary summary = solve(fleet);
  CHECK(summary.status == SolveStatus::kOptimal);
  CHECK_THAT(value_of(summary.objective), WithinAbs(3 * 4.5 + 2 + 4 - 2 + 5, 1e-6));
  CHECK((summary.plan.size() == 3 && summary.plan[2].size() == 4));
}

TEST_CASE("dec: a block that only the coupling rows bound is solved") {
  const Fleet fleet =
      blocks(
          "max\n 2 x + y + z\nst\n a: x - y <= 1\n b: z >= 1\n c: x + y + z <= 10.5\n"
          "general\n x\nend\n",
          "NBLOCKS 2\nBLOCK 1\na\nBLOCK 2\nb\n")
          .fleet;
  CHECK_THAT(value_of(solve(fleet).objective), WithinAbs(15.5, 1e-6));
}

}  // namespace covey::test
