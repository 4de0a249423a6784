#include "conformance/reference/tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <stdexcept>
#include <utility>
#include "support/lines.hpp"

namespace cuexpr::conformance {
namespace {

enum class Grouping : std::uint8_t { Left, Chain, Prefix };

struct Level {
  Grouping grouping;
  std::array<std::string_view, 6> operators;
};

/// From loosest to tightest. The conditionals come before these, and powers after.
constexpr std::array<Level, 10> levels{{
    {Grouping::Left, {"or", "||"}},
    {Grouping::Left, {"and", "&&"}},
    {Grouping::Prefix, {"not"}},
    {Grouping::Chain, {"<", "<=", ">", ">=", "==", "!="}},
    {Grouping::Left, {"|"}},
    {Grouping::Left, {"&"}},
    {Grouping::Left, {"<<", ">>"}},
    {Grouping::Left, {"+", "-"}},
    {Grouping::Left, {"*", "/", "//", "%"}},
    {Grouping::Prefix, {"+", "-", "~", "!"}},
}};

bool starts_number(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0 || c == '.'; }
bool starts_name(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t token_length(std::string_view text) {
  constexpr std::array<std::string_view, 10> pairs{
      "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  const bool number = starts_number(text[0]);
  if (!number && !starts_name(text[0])) {
    return std::ranges::count(pairs, text.substr(0, 2)) != 0 ? 2 : 1;
  }
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool after_exponent = number && (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (!starts_name(c) && !starts_number(c) && !after_exponent) break;
  }
  return length;
}

template <class... Trees>
Tree call(std::string name, Trees... arguments) {
  Tree tree{.text = std::move(name)};
  (tree.arguments.push_back(std::move(arguments)), ...);
  return tree;
}

class Reader {
 public:
  explicit Reader(std::string_view source) : source_(source), rest_(source) { take(); }

  Statement statement() {
    Statement result{
        .name = {}, .parameters = {}, .value = conditional(), .source = std::string{source_}};
    if (accept("=")) {
      result.name = result.value.text;
      for (const Tree& parameter : result.value.arguments) {
        result.parameters.push_back(parameter.text);
      }
      result.value = conditional();
    }
    expect("");
    return result;
  }

 private:
  Tree conditional() {
    Tree first = level(0);
    const bool condition_first = accept("?");
    if (!condition_first && !accept("if")) return first;
    Tree second = conditional();
    expect(condition_first ? ":" : "else");
    if (!condition_first) std::swap(first, second);
    return call("where", std::move(first), std::move(second), conditional());
  }

  Tree level(std::size_t index) {
    if (index == levels.size()) return power();
    const Level& here = levels.at(index);
    const auto at_operator = [&] {
      return !token_.empty() && std::ranges::count(here.operators, token_) != 0;
    };
    if (here.grouping == Grouping::Prefix) {
      if (!at_operator()) return level(index + 1);
      std::string name = take();
      return call(std::move(name), level(index));
    }
    Tree tree = level(index + 1);
    for (bool first = true; at_operator(); first = false) {
      std::string name = take();
      Tree right = level(index + 1);
      if (here.grouping == Grouping::Chain && !first) {
        const Tree& last_link = tree.text == "and" ? tree.arguments.back() : tree;
        right = call(std::exchange(name, "and"), last_link.arguments.back(), std::move(right));
      }
      tree = call(std::move(name), std::move(tree), std::move(right));
    }
    return tree;
  }

  Tree power() {
    Tree base = primary();
    if (token_ != "**" && token_ != "^") return base;
    std::string name = take();
    return call(std::move(name), std::move(base), level(levels.size() - 1));
  }

  Tree primary() {
    if (!token_.empty() && starts_number(token_[0])) {
      return {.form = Tree::Form::Literal, .text = take()};
    }
    if (token_.empty() || !starts_name(token_[0])) {
      expect("(");
      Tree inner = conditional();
      if (token_ == ",") inner = call(",", std::move(inner));  // a tuple of axes
      while (accept(",")) inner.arguments.push_back(conditional());
      expect(")");
      return inner;
    }
    Tree tree{.form = Tree::Form::Name, .text = take()};
    if (accept("(")) {
      tree.form = Tree::Form::Call;
      tree.arguments.push_back(conditional());
      while (accept(",")) tree.arguments.push_back(argument());
      expect(")");
    }
    return tree;
  }

  /// A keyword and its value are read as a call of `=`.
  Tree argument() {
    Tree tree = conditional();
    if (!accept("=")) return tree;
    return call("=", std::move(tree), conditional());
  }

  /// Returns the current token and moves to the next, which is empty at the end.
  std::string take() {
    std::string taken{token_};
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    token_ = rest_.substr(0, rest_.empty() ? 0 : token_length(rest_));
    rest_.remove_prefix(token_.size());
    return taken;
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    take();
    return true;
  }

  void expect(std::string_view token) {
    if (accept(token)) return;
    throw std::runtime_error{
        fmt::format("the reference expects '{}', not '{}', in: {}", token, token_, source_)};
  }

  std::string_view source_;
  std::string_view rest_;
  std::string_view token_;
};

}  // namespace

std::vector<Statement> read_statements(std::string_view formula) {
  std::vector<Statement> statements;
  for (const std::string& source : testing::split(formula, ";\n")) {
    if (source.find_first_not_of(' ') == std::string::npos) continue;
    statements.push_back(Reader{source}.statement());
  }
  return statements;
}

std::string write_call(std::string_view name, const std::vector<std::string>& arguments) {
  if (starts_name(name[0]) && name != "and" && name != "or" && name != "not") {
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  }
  if (arguments.size() == 1) return fmt::format("({} {})", name, arguments[0]);
  return fmt::format("({} {} {})", arguments[0], name, arguments[1]);
}

}  // namespace cuexpr::conformance
