#include "base/formula/parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>
#include <optional>

#include "base/fail.h"
#include "base/text.h"

namespace covey::formula {
namespace {

constexpr int kDeepest = 200;
constexpr std::size_t kMostNodes = 1'000'000;
// Operations that change nothing make no nodes, but they do take time.
constexpr std::size_t kMostWork = 20 * kMostNodes;

constexpr std::array<std::pair<std::string_view, Op>, 7> kElementwise{{{"sqrt", Op::kSqrt},
                                                                       {"exp", Op::kExp},
                                                                       {"log", Op::kLog},
                                                                       {"sin", Op::kSin},
                                                                       {"cos", Op::kCos},
                                                                       {"tanh", Op::kTanh},
                                                                       {"abs", Op::kAbs}}};

// Bytes past ASCII are letters, so that names may have accents.
bool starts_name(char c) {
  return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_' || (c & 0x80) != 0;
}
bool continues_name(char c) { return starts_name(c) || is_digit(c); }

// sum     = product {("+" | "-") product}
// product = signed {("*" | "/" | "@") signed}
// signed  = ("+" | "-") signed | indexed ["^" signed]
// indexed = atom {"[" index "]" | "[" [index] ":" [index] "]"}
// atom    = number | name | name "(" list ")" | "(" sum ")" | "[" list "]"
class Parser {
 public:
  Parser(const Formula& formula, const Scope& scope, Expressions& expressions)
      : formula_(formula), text_(formula.text), scope_(scope), out_(expressions) {}

  Vector run() {
    for (const std::string_view lookalike : kLookalikes) {
      if (const std::size_t found = text_.find(lookalike); found != std::string_view::npos) {
        at_ = found;
        stop("this is a typographic sign or space. Type a plain -, * or space.");
      }
    }
    Vector result = sum();
    if (peek() != '\0' || at_ < text_.size()) {
      const bool decimal = peek() == ',' && at_ > 0 && is_digit(text_[at_ - 1]);
      stop(fmt::format("unexpected {}. {}", quote(text_.substr(at_)),
                       decimal ? "Write numbers with a point." : "Join terms with + - * / or ^."));
    }
    return result;
  }

 private:
  [[noreturn]] void stop(std::string_view problem) const {
    fail(formula_.origin, "in {}, at character {}: {}", quote(text_), at_ + 1, problem);
  }

  char peek() {
    while (at_ < text_.size() && is_space(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(std::string_view symbol) {
    peek();
    if (!text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) stop(fmt::format("a '{}' is missing. Add it.", symbol));
  }

  // Called before any work on so many components.
  void spend(std::size_t components) {
    work_ += components;
    if (out_.size() + components > kMostNodes || work_ > kMostWork) {
      stop(fmt::format("the formulas have over {} operations. Simplify them.", kMostNodes));
    }
  }

  Vector combine(Op op, const Vector& a, const Vector& b) {
    if (a.size() != b.size() && a.size() != 1 && b.size() != 1) {
      stop(fmt::format("vectors of {} and {} components meet. Make their sizes equal.", a.size(),
                       b.size()));
    }
    spend(std::max(a.size(), b.size()));
    Vector result(std::max(a.size(), b.size()));
    for (std::size_t k = 0; k < result.size(); ++k) {
      result[k] = out_.apply(op, a[k % a.size()], b[k % b.size()]);
    }
    return result;
  }

  Vector reduce(Op op, const Vector& terms) {
    spend(terms.size());
    Id total = terms[0];
    for (std::size_t k = 1; k < terms.size(); ++k) total = out_.apply(op, total, terms[k]);
    return {total};
  }

  Vector sum() {
    Vector left = product();
    while (peek() == '+' || peek() == '-') {
      const Op op = text_[at_++] == '+' ? Op::kAdd : Op::kSubtract;
      left = combine(op, left, product());
    }
    return left;
  }

  Vector product() {
    Vector left = signed_term();
    while (peek() == '*' || peek() == '/' || peek() == '@') {
      const char sign = text_[at_++];
      const Vector right = signed_term();
      left = sign == '@' ? multiply(left, right)
                         : combine(sign == '*' ? Op::kMultiply : Op::kDivide, left, right);
    }
    return left;
  }

  // A matrix is its rows, one after another.
  Vector multiply(const Vector& matrix, const Vector& vector) {
    if (matrix.size() % vector.size() != 0) {
      stop(
          fmt::format("{} numbers do not make rows of {}. Give the matrix a column for each "
                      "component of the vector.",
                      matrix.size(), vector.size()));
    }
    Vector result;
    for (auto row = matrix.begin(); row != matrix.end(); row += std::ssize(vector)) {
      const Vector terms = combine(Op::kMultiply, {row, row + std::ssize(vector)}, vector);
      result.push_back(reduce(Op::kAdd, terms)[0]);
    }
    return result;
  }

  // y[k] = factor[k] × y[k − 1] + input[k], from y[−1] = start.
  Vector recur(const std::vector<Vector>& arguments) {
    if (arguments.size() != 3 || arguments[2].size() != 1)
      stop("recur takes a factor, an input and one number to start from. Give it those three.");
    const Vector& factor = arguments[0];
    const Vector& input = arguments[1];
    Vector result = combine(Op::kAdd, factor, input);  // For its size.
    spend(2 * result.size());
    Id last = arguments[2][0];
    for (std::size_t k = 0; k < result.size(); ++k) {
      const Id kept = out_.apply(Op::kMultiply, factor[k % factor.size()], last);
      last = result[k] = out_.apply(Op::kAdd, kept, input[k % input.size()]);
    }
    return result;
  }

  Vector signed_term() {
    if (++depth_ > kDeepest) {
      stop(fmt::format("nested over {} deep. Name some of its parts.", kDeepest));
    }
    Vector result;
    if (take("-")) {
      result = signed_term();
      result = combine(Op::kNegate, result, result);
    } else if (take("+")) {
      result = signed_term();
    } else {
      result = atom();
      while (take("[")) result = select(result);
      if (take("^") || take("**")) result = combine(Op::kPower, result, signed_term());
    }
    --depth_;
    return result;
  }

  std::size_t index(std::size_t most) {
    const Vector value = sum();
    const Node node = out_[value[0]];
    if (value.size() != 1 || node.op != Op::kConstant || node.value != std::floor(node.value) ||
        node.value < 0 || node.value > static_cast<double>(most)) {
      stop(fmt::format("a bad index. Write a whole number from 0 to {}.", most));
    }
    return static_cast<std::size_t>(node.value);
  }

  Vector select(const Vector& vector) {
    const std::size_t first = peek() == ':' ? 0 : index(vector.size() - 1);
    std::size_t last = first + 1;
    if (take(":")) last = peek() == ']' ? vector.size() : index(vector.size());
    if (last <= first) stop("an empty range. Make it end after it starts.");
    expect("]");
    spend(last - first);
    return {vector.begin() + first, vector.begin() + last};
  }

  std::vector<Vector> list(std::string_view closing) {
    std::vector<Vector> items;
    for (std::size_t components = 0; items.empty() || take(",");) {
      spend(items.emplace_back(sum()).size());
      components += items.back().size();
      if (components > kMostNodes) spend(components);
    }
    expect(closing);
    return items;
  }

  Vector atom() {
    Vector result;
    if (take("(")) {
      result = sum();
      expect(")");
    } else if (take("[")) {
      for (const Vector& item : list("]")) result.insert(result.end(), item.begin(), item.end());
    } else if (is_digit(peek()) || peek() == '.') {
      double value = 0;
      const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
      if (error != std::errc()) stop("not a number in range. Write one such as 1.5 or 2e-3.");
      at_ = end - text_.data();
      result = {out_.constant(value)};
    } else if (starts_name(peek())) {
      const std::size_t start = at_;
      while (at_ < text_.size() && continues_name(text_[at_])) ++at_;
      const std::string_view name = text_.substr(start, at_ - start);
      result = take("(") ? call(name, start) : look_up(name, start);
    } else {
      stop("a value is missing. Write a number, a name or a bracket here.");
    }
    return result;
  }

  Vector look_up(std::string_view name, std::size_t start) {
    Vector value = scope_.find(name);
    spend(value.size());
    if (!value.empty()) return value;
    if (name == "pi") return {out_.constant(std::numbers::pi)};
    at_ = start;
    stop(fmt::format("unknown name {}. {}", quote(name), suggest(name, scope_.names())));
  }

  Vector call(std::string_view name, std::size_t start) {
    const std::vector<Vector> arguments = list(")");
    if (name == "recur") return recur(arguments);
    Vector result = arguments[0];
    if (name == "min" || name == "max") {
      const Op op = name == "min" ? Op::kMin : Op::kMax;
      if (arguments.size() == 1) return reduce(op, result);
      for (std::size_t k = 1; k < arguments.size(); ++k) result = combine(op, result, arguments[k]);
      return result;
    }
    std::vector<std::string> names{"min", "max", "sum", "mean", "norm", "recur"};
    for (const auto& function : kElementwise) names.emplace_back(function.first);
    const bool known = std::ranges::find(names, name) != names.end();
    if (!known || arguments.size() != 1) {
      at_ = start;
      stop(known ? fmt::format("{} has {} arguments. Give it one.", name, arguments.size())
                 : fmt::format("unknown function {}. {}", quote(name), suggest(name, names)));
    }
    for (const auto& [function, op] : kElementwise) {
      if (function == name) return combine(op, result, result);
    }
    if (name == "norm") {
      return {out_.apply(Op::kSqrt, reduce(Op::kAdd, combine(Op::kMultiply, result, result))[0])};
    }
    const double count = name == "mean" ? static_cast<double>(result.size()) : 1;
    return {out_.apply(Op::kDivide, reduce(Op::kAdd, result)[0], out_.constant(count))};
  }

  const Formula& formula_;
  std::string_view text_;
  const Scope& scope_;
  Expressions& out_;
  std::size_t at_ = 0;
  std::size_t work_ = 0;
  int depth_ = 0;
};

}  // namespace

Vector parse(const Formula& formula, const Scope& scope, Expressions& expressions) {
  return Parser(formula, scope, expressions).run();
}

bool is_name(std::string_view text) {
  return !text.empty() && starts_name(text[0]) && std::ranges::all_of(text, continues_name);
}

}  // namespace covey::formula
