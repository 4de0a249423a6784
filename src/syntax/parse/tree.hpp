// A formula as it was written, and the three passes that turn it into an Expression:
//
//   text ─ parse ─▶ Tree ─ resolve ─▶ Tree, names bound ─ inline_functions ─▶ Expression
//
// The tree is flat and in postfix order, so no pass recurses, however deep the formula.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "syntax/expression.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::syntax {

/// Which of a call's arguments, counted from 0, are its keywords. 0 for one that is not given.
struct Keywords {
  std::uint8_t first = 0;  ///< Of them all.
  std::uint8_t axis = 0;
  std::uint8_t keepdims = 0;
  std::uint8_t ddof = 0;
  std::uint8_t fill = 0;
  std::uint8_t left = 0;
  std::uint8_t right = 0;
  /// How many arguments from `axis` on are axes. `None` is 0, and has a dummy in their place.
  std::uint8_t axes = 1;
  /// The offset of a '=' in the call of a function that has no keywords, or 0.
  std::uint32_t stray = 0;

  [[nodiscard]] bool any() const { return first != 0 || stray != 0; }
  /// The place of the last argument that belongs to a keyword.
  [[nodiscard]] std::uint32_t last() const {
    return std::max<std::uint32_t>(
        {axis + std::max<std::uint32_t>(axes, 1) - 1, keepdims, ddof, fill, left, right});
  }
};

/// A step of a stack machine: it takes `count` values and, unless it is a Link, leaves one.
struct Node {
  enum class Kind : std::uint8_t {
    Literal,      ///< `index` is into Tree::literals.
    Operation,    ///< Applies `op`, folding from the left if `count` exceeds its arity.
    Conditional,  ///< `a if c else b`, whose operands come in that order.
    Link,         ///< A chain's comparison, not the last: [so_far,] a, b → [so_far and] a op b, b.

    Form,  ///< `index` is into forms().

    // `index` is a symbol. Resolving replaces both kinds.
    Name,
    Call,

    // Only resolving makes these.
    FreeName,    ///< `index` is a symbol.
    Parameter,   ///< `index` is its position.
    Variable,    ///< `index` is the statement that assigned it.
    UserCall,    ///< `index` is the statement that defined the function.
    Reduction,   ///< `index` is into reduction_functions().
    Derivative,  ///< Of its first value by its second.
  };

  Kind kind = Kind::Literal;
  detail::Op op{};
  std::uint32_t count = 0;
  std::uint32_t index = 0;
  Span span;
  Keywords keywords{};
  bool is_varied = false;  ///< For a function's parameter: whether a derivative is taken by it.
};

struct Statement {
  enum class Kind : std::uint8_t { Assignment, Function, Result };

  Kind kind = Kind::Result;
  Symbol name = absent;
  /// Nodes from `parameters` up to `body` name the parameters; the body goes on up to `end`.
  std::uint32_t parameters = 0;
  std::uint32_t body = 0;
  std::uint32_t end = 0;
  bool is_varied = false;  ///< Whether a derivative is taken by the value that it assigns.

  [[nodiscard]] std::uint32_t arity() const { return body - parameters; }
};

struct Tree {
  std::string_view text;
  std::vector<Node> nodes;
  std::vector<Statement> statements;  ///< At least one, and the last is no Function.
  std::vector<Scalar> literals;
  std::set<std::uint32_t> varied_literals;  ///< The `constants` that a derivative is taken by.
  SymbolTable symbols;
  std::size_t inlined_operations = 0;  ///< Known once it is resolved.
  bool is_own = false;                 ///< Whether it is one of the library's definitions.
};

/// Throws at the first fault of syntax.
Tree parse(std::string_view text);

/// Binds every Name and Call. Throws at a bad call, or if inlining would exceed a limit.
void resolve(Tree& tree, const Constants& constants, FunctionSet functions);

/// Takes a resolved tree. Throws if the formula needs too many inputs, or a derivative fails.
Expression inline_functions(const Tree& tree);

}  // namespace cuexpr::syntax
