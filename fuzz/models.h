// MPS, LP and dec files.
#pragma once

#include <cmath>
#include <set>
#include <sstream>

#include "base/squares.h"
#include "formats/model_file.h"
#include "target.h"

namespace covey::fuzz {

inline void check_model(const Model& model) {
  const auto check_named = [](const auto& items, bool unique) {
    std::set<std::string_view> names;
    for (const auto& item : items) {
      check(!item.name.empty() && (!unique || names.insert(item.name).second));
      check(kInfinity > item.lower && item.upper > -kInfinity);
    }
  };
  check_named(model.variables, /*unique=*/true);
  check_named(model.rows, /*unique=*/false);
  check(std::isfinite(model.constant));
  for (const Variable& x : model.variables) check(std::abs(x.cost) < io::kLargestCoefficient);
  for (const auto [first, second, coefficient] : model.products) {
    check(std::min(first, second) >= 0 && std::max(first, second) < std::ssize(model.variables));
    check(std::abs(coefficient) < io::kLargestCoefficient);
  }
  const Squares found = find_squares(model);
  for (const Square& square : found.squares) check(square.weight > 0);
  for (const Row& row : model.rows) {
    check(std::isfinite(row.moved));
    std::set<int> held;
    for (const auto [index, coefficient] : row.terms) {
      check(index >= 0 && index < std::ssize(model.variables) && held.insert(index).second);
      check(std::abs(coefficient) < io::kLargestCoefficient);
    }
  }
}

inline bool accepts_mps(std::string_view input) {
  std::istringstream stream{std::string(input)};
  return succeeds("m.mps:", [&] { check_model(io::parse_mps(stream, "m.mps")); });
}

inline std::vector<std::string> mps_seeds() {
  return {
      "*SENSE:Maximize\nNAME m\nOBJSENSE\n MAX\nOBJNAME cost\nROWS\n N cost\n G need\n L cap\n"
      " E tie\n N spare\nCOLUMNS\n m 'MARKER' 'INTORG'\n x cost 1 need 1\n x cap 9e14\n"
      " m 'MARKER' 'INTEND'\n y cost -2.5 tie 1\n z tie -1 spare 3\nRHS\n r need 1 cap 1e30\n"
      " r cost 4\nRANGES\n g tie -2 need 3\nBOUNDS\n UP b x 4\n MI b y\n BV b z\n FX b y 2\n"
      " LI b z -1\n UI b z 3\n FR b x\n PL b x\n LO b x -inf\nENDATA\n",
      "NAME          fixed\r\nROWS\r\n N  the cost\r\n L  a row\r\nCOLUMNS\r\n"
      "    my x      the cost  1.5            a row     2\r\nRHS\r\n"
      "    set       a row     4\r\nBOUNDS\r\n UP bnd       my x      3\r\nENDATA\r\n",
      "* Format:     Free MPS\nROWS\n N c\nLAZYCONS\n L $r 1\nCOLUMNS\n w $r 0 $ empty\nRHS\n r c "
      "1\n"
      "ENDATA\nIMPORTANCES\n",
      "ROWS\n N c\nCOLUMNS\n x c 1\n y c 1\n z c 1\nQUADOBJ\n x x 2 y -1\nQSECTION c\n y y 4\n"
      "QMATRIX\n z z 2\n z y 1\n y z 1\nENDATA\n"};
}

inline bool accepts_lp(std::string_view input) {
  return succeeds("m.lp:", [&] { check_model(io::parse_lp(input, "m.lp")); });
}

inline std::vector<std::string> lp_seeds() {
  return {
      "\\ A comment\nMaximize\n cost: 3 x + 2 * y[-1,a] - z + 4\nSubject To\n a: x + y[-1,a] <= 4\n"
      " R3: -1 <= x - z <= 1e30\n c: 9e14 x + 1 - x >= -inf\n x + z = 2\nBounds\n -inf <= z <= 3\n"
      " y[-1,a] free\n x >= 1\nGenerals\n x\nBinaries\n b\nsemi-continuous\nEnd\n",
      "min\r\n gen + bin\r\ns.t.\r\n c_u_a_:\r\n+1 gen\r\n+2 bin\r\n=< 5\r\nlazy constraints\r\n"
      " 0 >= -2\r\nbounds\r\n 2 >= gen\r\nend",
      "\\* p *\\\nMinimize\nOBJ: 3 gen + p(2025-01-01)#0 + end + q_00:30\nSubject To\na:2 gen >= "
      "1\n"
      "a: end <= 3\nBounds\ngen <= -1\n gen Free\nGenerals\ngen\nend\nBinaries\nq_00:30\nEnd\n",
      "\\* Problem: m *\\\n\nMinimize\n x\n\\* constant term = 5 *\\\nLazy Constraints 2\n x >= "
      "1\nEnd\n",
      "\\ Model m\n\\ LP format - for model browsing.\nMinimize\n  2 a-b + [ c->d ^2 ] / 2\n"
      "Subject To\n r-0: a-b\n   + c->d >= 1\n e: <= 0\nBounds\nBinaries\n a-b\nEnd\n",
      "max\n o: 2 x - [ 4 x ^ 2 - 2 x * y[1] + y[1]^2]/2 - 3 z^2 + [\n] / 2\nst\n x >= 1\nend\n"};
}

// A split keeps every row, and the value of each at a point where no two variables are equal.
inline bool accepts_dec(std::string_view input) {
  static const Model whole = [] {
    Model model = io::parse_lp(
        "min\n x + 2 y + 3 z + 4 u + 5 v\nst\n a: x + 0 y <= 3\n b: y - z >= 1\n c: z <= 2\n"
        " d: 7 u = 1\n both: x + y + 3 v <= 4\n none: 0 x <= 1\n e: u <= 2\nend\n",
        "m.lp");
    model.rows.back().name = "a row";
    return model;
  }();
  const auto sum = [](const Model& model, const std::vector<Term>& terms) {
    double total = 0;
    for (const Term term : terms) total += term.coefficient * model.variables.at(term.index).cost;
    return total;
  };
  std::istringstream stream{std::string(input)};
  return succeeds("m.dec:", [&] {
    const Fleet fleet = split(whole, io::parse_dec(whole, stream, "m.dec"));
    const Split counts = fleet.split.value_or(Split{});
    const std::size_t copies = fleet.limits.size() - counts.shared_rows;
    std::size_t variables = 0;
    std::size_t rows = fleet.limits.size();
    for (const Agent& agent : fleet.agents) {
      check_model(agent.model);
      variables += agent.model.variables.size();
      rows += agent.model.rows.size();
    }
    check(variables == whole.variables.size() + copies && rows == whole.rows.size() + copies);
    if (copies > 0) return;  // They have no cost, by which the sums below tell variables apart.
    for (const Row& original : whole.rows) {
      double value = 0;
      for (const auto& agent : fleet.agents) {
        for (const Row& row : agent.model.rows)
          value += row.name == original.name ? sum(agent.model, row.terms) : 0;
        for (const Share& share : agent.shares) {
          if (fleet.limits.at(share.limit).name == original.name)
            value += sum(agent.model, share.terms);
        }
      }
      check(value == sum(whole, original.terms));
    }
  });
}

inline std::vector<std::string> dec_seeds() {
  return {
      "\\ A comment\nPRESOLVED\n0\nNBLOCKS\n3\nBLOCK 1\na\nBLOCK 2\nb c\nBLOCK 3\nd\na row\n"
      "MASTERCONSS\nboth\n",
      "CONSDEFAULTMASTER 1\r\nnblocks 1\r\nblockconss 0\r\nnone\r\nBLOCKVARS 0\r\nx\r\n"
      "LINKINGVARS\r\ny\r\n"};
}

inline constexpr Target kMps{accepts_mps, mps_seeds};
inline constexpr Target kLp{accepts_lp, lp_seeds};
inline constexpr Target kDec{accepts_dec, dec_seeds};

}  // namespace covey::fuzz
