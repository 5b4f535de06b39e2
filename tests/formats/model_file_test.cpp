#include "formats/model_file.h"

#include <algorithm>
#include <map>
#include <regex>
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
  CHECK_THAT(lp_error("x\033[0m >= 1"), ContainsSubstring("holds a control character"));
  CHECK_THAT(lp_error("2 (x+y) >= 1"), ContainsSubstring("m.lp:4: brackets"));
  CHECK_THAT(lp_error("1_a + 2_a >= 1"), ContainsSubstring("m.lp:4: '1_a' may be a name"));
  CHECK_THAT(lp_error("x + 2 inf >= 1"), ContainsSubstring("is a variable, rename it"));
  CHECK_THAT(lp_error("x >= 1\nbounds\n b1:x <= 2"), ContainsSubstring("m.lp:6: 'b1' labels"));
  CHECK_THAT(lp_error("x >= 1\nGeneral Constraints\n g: y = MAX ( x , 1 )"),
             ContainsSubstring("m.lp:5: 'General' starts functions"));
  CHECK_THAT(error_of([] { lp("Minimize multi-objectives\n a: Priority=2\n x\nEnd"); }),
             ContainsSubstring("several objectives"));
  CHECK_THAT(error_of([] { lp("\\* p *\\\nMinimize\nOBJ: 1st + 2nd\nEnd"); }),
             ContainsSubstring("m.lp:3: '1st' may be a name"));
  CHECK_THAT(lp_error("x <= 1\nbounds\n x <= -2"), ContainsSubstring("m.lp:6: 'x' has a negative"));
  CHECK_THAT(error_of([] { lp("min\n x\nst\n x >= 1\n"); }), ContainsSubstring("ends before End"));
}

TEST_CASE("LP: a variable may be named as a section is") {
  // As each tool lays out integers NAME and z, a binary b, and a continuous c.
  const std::map<std::string, std::string> layouts{
      {"PuLP",
       "\\* p *\\\nMinimize\nOBJ: 3 NAME + b + c + z\nSubject To\nr: 2 NAME + b >= 1\nBounds\n"
       " 0 <= NAME\nGenerals\nNAME\nz\nBinaries\nb\nEnd\n"},
      {"JuMP",
       "minimize\nobj: 3 NAME + 1 b + 1 c + 1 z\nsubject to\nr: 2 NAME + 1 b >= 1\nBounds\n"
       "NAME >= 0\nGeneral\nz\nNAME\nBinary\nb\nEnd\n"},
      {"Cbc",
       "Minimize\nobj: 3 NAME + b + c + z\nSubject To\nr: 2 NAME + b >= 1\nBounds\n 0 <= b <= 1\n"
       "Integers\nNAME b z \nEnd\n"},
      {"HiGHS",
       "min\n obj: +3 NAME +1 b +1 c +1 z\nst\n r: +2 NAME +1 b >= +1\nbounds\nbin\n b\ngen\n"
       " NAME\n z\nsemi\nend\n"},
      {"a person",
       "min\n 3 NAME + b + c + z\nst\n r: b + 2\nNAME\n >= 1\nbinary\n b\ngeneral\n z NAME\nend"}};
  for (const auto& entry : layouts) {
    const std::string writer = entry.first;
    const auto with = [&](const std::string& name) {
      return lp(std::regex_replace(entry.second, std::regex("NAME"), name));
    };
    for (const std::string name :
         {"gen", "bin", "end", "End", "st", "max", "min", "bound", "bounds", "semi", "sos",
          "integer", "binary", "general", "free", "user"}) {
      CAPTURE(writer, name);
      Model model = with(name);
      REQUIRE(model.variables[0].name == name);
      model.variables[0].name = "x";
      CHECK(contents(model) == contents(with("x")));
    }
  }
  const auto binary = contents(lp("min\n gen + x\nst\nBinaries\ngen\nx\nEnd"));
  CHECK(binary.at("x upper") == 1);
  CHECK(binary.at("gen upper") == 1);
  CHECK(contents(lp("min\n gen\nst\n r: gen >= 1\nbin\ngen\nsemi\nend")).at("gen integer") == 0);
  CHECK_THAT(error_of([] { lp("min\n gen + x\nst\nbinary\ngen\nx\nend"); }),
             ContainsSubstring("m.lp:5: 'gen' may be the variable, or the start of a section"));
}

TEST_CASE("Nothing but comments may follow a model's end") {
  CHECK(lp("min\n x\nend\n\\ Done.\n\n").variables.size() == 1);
  CHECK_THAT(lp_error("x >= 0.5\nend\ngeneral\n x"), ContainsSubstring("m.lp:6: this follows"));
  CHECK(mps(mps_with("") + "* Done.\n\n").variables.size() == 1);
  CHECK_THAT(mps_error("ENDATA\nNAME q\nQUADOBJ\n x x 2\n"),
             ContainsSubstring("m.mps:8: 'NAME' follows ENDATA"));
}

TEST_CASE("LP: names may hold dates and times, and labels need no space") {
  const auto all = contents(
      lp("max\nobj:p(2025-01-0100:00:00+01:00)#0+2 q_00:30\nst\nroom(2025-01-0100:00:00)#0:\n"
         "+1.0 p(2025-01-0100:00:00+01:00)#0\n<= 3.5\ncap_00:30: q_00:30 <= 2\nc10:20 x(1)-y<=1 "
         "c2:y<=1\nq_00:30 >= 1\nbounds\n q_00:30 <= 7\nend"));
  CHECK(all.at("p(2025-01-0100:00:00+01:00)#0 cost") == 1);
  CHECK(all.at("room(2025-01-0100:00:00)#0 upper") == 3.5);
  CHECK(all.at("cap_00:30 q_00:30") == 1);
  CHECK(all.at("c10 x(1)") == 20);
  CHECK(all.at("c10 y") == -1);
  CHECK(all.at("c2 y") == 1);
  CHECK(all.at("R5 q_00:30") == 1);
  CHECK(all.at("q_00:30 upper") == 7);
}

TEST_CASE("LP: free lifts the lower bound, and leaves an upper one as Cbc means it to") {
  const auto all = contents(lp("max\n x + y\nBounds\nx <= -1\n x Free\n y free\n y <= 4\nEnd"));
  CHECK(all.at("x upper") == -1);
  CHECK(all.at("x lower") == -kInfinity);
  CHECK(all.at("y upper") == 4);
  CHECK_THAT(lp_error("x <= 9\nbounds\n x >= 1\n x free"), ContainsSubstring("m.lp:7: 'x' has a"));
}

TEST_CASE("Gurobi's lazy rows and cuts are rows, and its rows may share a name") {
  CHECK(highs_optimum(lp("Maximize\n  3 x + 2 y\nSubject To\n b: x + y <= 6\n b: x - y <= 1\n"
                         "Lazy Constraints 2\n l: y <= 2\nUser Cuts\n u: x <= 4\nEnd")) == 13);
  CHECK(highs_optimum(mps("ROWS\n N c\nLAZYCONS\n G l 2\nUSERCUTS\n G u\nCOLUMNS\n x c 1 l 1\n"
                          " x u 1\nRHS\n r l 3 u 2\nENDATA")) == 3);
}

TEST_CASE("Gurobi's names end only at a space") {
  const auto gurobi = [](const std::string& rest) {
    return lp(
        "\\ Model m\n\\ LP format - for model browsing. Use MPS format to capture full model "
        "detail.\nMaximize\n  3 to_A-1 + 2 a->b\n   + 5 Constant\nSubject To\n"
        " room_A-1: to_A-1 + a->b <= 4\n unused: <= 0\n" +
        rest + "End\n");
  };
  const Model model = gurobi("Bounds\n to_A-1 <= 1.5\n Constant = 1\nGenerals\n to_A-1\n");
  CHECK(model.rows[0].name == "room_A-1");
  CHECK(highs_optimum(model) == 3 + 2 * 3 + 5);
  CHECK_THAT(error_of([&] { gurobi(" typed: Constant+x <= 1\n"); }),
             ContainsSubstring("or a term with"));
  CHECK_THAT(error_of([&] { gurobi(" digits: 24h_shift <= 1\n"); }),
             ContainsSubstring("'24h_shift'"));
  CHECK_THAT(
      error_of([&] { gurobi("Binaries\n a->b\nScenario low\nSubject To\n room_A-1: <= 2\n"); }),
      ContainsSubstring("'Scenario' is no section"));
}

TEST_CASE("LP: a slip in typing never becomes a variable of its own") {
  for (const std::string heading : {"int", "Genrals", "s.c.", "free"}) {
    CHECK_THAT(lp_error("x + y >= 1\nbinary\ny\n" + heading + "\nx"),
               ContainsSubstring("m.lp:7: '" + heading + "' is no section"));
  }
  CHECK_THAT(lp_error("x >= 1\ngeneral\n X"), ContainsSubstring("Spell them alike"));
  CHECK_THAT(lp_error("x >= 1\nbounds\n X <= 3"), ContainsSubstring("Spell them alike"));
  CHECK_THAT(lp_error("x + y >= 1\ngeneral\n x, y"), ContainsSubstring("'x,' is no name"));
  CHECK_THAT(lp_error("x + y >= 1\ngeneral\n x # not y"), ContainsSubstring("'#' is no name"));
  CHECK_THAT(lp_error("y/2 >= 1\ny <= 5"), ContainsSubstring("or a term with 'y'"));
  CHECK(lp_error("x + a/b + km/2 >= 1\nbinary\nspare\ngen_1") == "no error");
}

TEST_CASE("JuMP's files are read as it writes them") {
  const std::string rows =
      "maximize\nobj: 1.5 + 1 x_1_ - 2 y + 1 n\nsubject to\nc1: 0 <= 5\n"
      "c2: -3 <= 1 x_1_ + 1 y <= 2.5\nBounds\n-infinity <= x_1_ <= 4\ny free\n0 <= n <= "
      "2.5\nGeneral\nn\n";
  CHECK(highs_optimum(lp(rows + "End\n")) == 1.5 + 4 + 2 * 7 + 2);
  CHECK_THAT(error_of([&] { lp(rows + "Semicontinuous\ny\nEnd\n"); }),
             ContainsSubstring("semi-continuous"));
  const Model fixed =
      mps("NAME\nROWS\n N  OBJ\n L  c1\n N  c2\nCOLUMNS\n    MARKER    'MARKER'                 "
          "'INTORG'\n"
          "    n[1]      c1        2\n    n[1]      OBJ       1\n    MARKER    'MARKER'            "
          "     'INTEND'\n"
          "    y         OBJ       0\nRHS\n    rhs       c1        9\n    rhs       OBJ       "
          "-10\nRANGES\n"
          "    rhs       c1        4\nBOUNDS\n LO bounds    n[1]      0\n PL bounds    n[1]\n FR "
          "bounds    y\nENDATA\n");
  CHECK(highs_optimum(fixed) == 13);
}

TEST_CASE("GLPK's comments and constants are read as it means them") {
  CHECK(lp("\\* Problem: m *\\\n\nMinimize\n c: + x\n\\* constant term = -9 *\\\n\nSubject To\n"
           " r: + x >= 1\n\nEnd\n")
            .constant == -9);
  const auto all =
      contents(mps("* Format:     Free MPS\nROWS\n N c\n L $r\nCOLUMNS\n x c 1 $r 2\n"
                   " w $r 0 $ empty column\nRHS\n RHS1 c -9\nENDATA\n"));
  CHECK(all.at("constant") == -9);
  CHECK(all.at("$r x") == 2);
  CHECK(all.at("w cost") == 0);
  const auto fixed =
      contents(mps("ROWS\n N  c\n L  r\nCOLUMNS\n    x         c                    1\n"
                   "              r                    2   $ Of x, still.\nENDATA\n"));
  CHECK(fixed.at("r x") == 2);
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
  CHECK_THAT(mps_error("QCMATRIX need\n x x 1\n"), ContainsSubstring("m.mps:7: quadratic"));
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

TEST_CASE("dec: all of GCG's keywords are read, and a row may be named as one") {
  const auto shared_rows = [](const std::string& model, const std::string& dec) {
    const Fleet fleet = blocks(model, dec).fleet;
    std::string names;
    for (const Limit& limit : fleet.limits) names += limit.name + ' ';
    return names;
  };
  for (const std::string keyword : {"BLOCKVAR 1", "BLOCKVARS 1", "MASTERVAR", "MASTERVARS",
                                    "STATICVAR", "STATICVARS", "LINKINGVAR", "LINKINGVARS"}) {
    CHECK(shared_rows(kTwoBlocks,
                      "My blocks\nINCOMPLETE\n1\nPRESOLVED 0\nNBLOCKS 2\nBLOCKCONS 1\n"
                      "a\n" +
                          keyword + "\nx\nBLOCKCONSS 2\nb\nMASTERCONS\nboth\n") == "both ");
  }
  const std::string named = "max\n x\nst\n block: x <= 3\n incomplete: y <= 3\n c: x + y <= 4\nend";
  CHECK(shared_rows(named, "nblocks 2\nblock 1\nblock\nblock 2\nincomplete\n") == "c ");
  const std::string twins = "max\n x\nst\n c: x + y <= 4\n a: x <= 3\n a: y <= 3\nend";
  CHECK(shared_rows(twins, "NBLOCKS 2\nBLOCK 1\na\nBLOCK 2\na\n") == "c ");
  CHECK_THAT(error_of([&] { blocks(twins, "NBLOCKS 1\nBLOCK 1\na\n"); }),
             ContainsSubstring("m.dec:3: the model has several rows named 'a'"));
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
