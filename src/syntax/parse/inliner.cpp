// Runs a resolved tree as a stack machine whose values are terms. A call runs the function's body
// again, so the work is proportional to the inlined formula.
#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "syntax/builtins.hpp"
#include "syntax/derive/derivative.hpp"
#include "syntax/forms.hpp"
#include "syntax/limits.hpp"
#include "syntax/parse/tree.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::syntax {
namespace {

using detail::Op;

/// A body that is being run.
struct Frame {
  std::uint32_t next = 0;  ///< A node.
  std::uint32_t end = 0;
  std::size_t arguments = 0;  ///< Where they start on the stack of values.
};

/// Where a symbol already appears in the Expression.
struct Appearance {
  TermId free_name = absent;
  std::uint32_t assignment = absent;
};

class Inliner {
 public:
  explicit Inliner(const Tree& tree)
      : tree_(tree),
        appearances_(tree.symbols.size()),
        literal_terms_(tree.literals.size(), absent),
        statement_values_(tree.statements.size()) {
    expression_.terms.reserve(tree.inlined_operations + tree.literals.size() + tree.symbols.size());
    expression_.literals.reserve(tree.literals.size());
    expression_.names.reserve(std::min<std::size_t>(tree.symbols.size(), 16));
    values_.reserve(16);
  }

  Expression run() && {
    for (std::size_t index = 0; index < tree_.statements.size(); ++index) {
      const Statement& statement = tree_.statements[index];
      if (statement.kind == Statement::Kind::Function) continue;
      TermId value = evaluate(statement);
      if (statement.is_varied) value = derivatives_.alias(value, expression_.terms[value].span);
      expression_.result = statement_values_[index] = value;
      if (statement.kind == Statement::Kind::Assignment) assign(statement.name, expression_.result);
    }
    if (e_ != absent) {
      expression_.names[expression_.terms[e_].operands[0]].is_exponential_base =
          other_uses_of_e_ <= 0;
    }
    return std::move(expression_);
  }

 private:
  TermId evaluate(const Statement& statement) {
    Frame frame{statement.body, statement.end};
    for (;;) {
      while (frame.next != frame.end) step(tree_.nodes[frame.next++], frame);
      const TermId result = pop();
      if (callers_.empty()) return result;
      values_.resize(frame.arguments);
      push(result);
      frame = callers_.back();
      callers_.pop_back();
    }
  }

  void step(const Node& node, Frame& frame) {
    switch (node.kind) {
      case Node::Kind::Literal: return push(literal(node));
      case Node::Kind::FreeName: return push(free_name(node));
      case Node::Kind::Parameter: return push(values_[frame.arguments + node.index]);
      case Node::Kind::Variable: return push(statement_values_[node.index]);
      case Node::Kind::Conditional:
        std::swap(values_[values_.size() - 3], values_[values_.size() - 2]);
        return apply(node);
      case Node::Kind::Operation: return apply(node);
      case Node::Kind::Link: return link(node);
      case Node::Kind::Reduction: return reduce(node);
      case Node::Kind::Form: return call_form(node);
      case Node::Kind::Derivative: {
        const TermId by = pop();
        if (forms_.is_table(by)) {
          fail_at(tree_.text, node.span, ErrorKind::Argument, "'diff' cannot be taken by a table");
        }
        return push(derivatives_.call(pop(), by, node.span));
      }
      case Node::Kind::UserCall: {
        const Statement& function = tree_.statements[node.index];
        callers_.push_back(frame);
        frame = {function.body, function.end, values_.size() - node.count};
        for (std::uint32_t position = 0; position < node.count; ++position) {
          TermId& argument = values_[frame.arguments + position];
          if (expression_.terms[argument].is(Op::Tuple)) {
            fail_at(tree_.text, node.span, ErrorKind::Syntax,
                    "only the built-in 'Piecewise' takes pairs in brackets");
          }
          if (tree_.nodes[function.parameters + position].is_varied)
            argument = derivatives_.alias(argument, node.span);
        }
        return;
      }
      case Node::Kind::Name:
      case Node::Kind::Call: assert(!"the tree is not resolved");
    }
  }

  void push(TermId value) { values_.push_back(value); }
  TermId pop() {
    const TermId value = values_.back();
    values_.pop_back();
    return value;
  }

  TermId add(Term::Kind kind, Op op, std::array<TermId, 3> operands, Span span) {
    return expression_.add({kind, op, operands, span});
  }

  /// `coalesce` is spelt out here, so that it has the types, slopes and flags of `where`.
  TermId add_operation(const Node& node, std::array<TermId, 3> operands) {
    if (node.op != Op::Coalesce) return add(Term::Kind::Operation, node.op, operands, node.span);
    return add_coalesce(expression_, operands[0], operands[1], node.span);
  }

  void apply(const Node& node) {
    const std::size_t first = values_.size() - node.count;
    const auto arity = static_cast<std::size_t>(detail::operation(node.op).arity);
    const auto operand = [&](std::size_t index) {
      return index < arity ? values_[first + index] : 0;
    };
    if (node.op == Op::Power && operand(0) == e_ &&
        expression_.terms[operand(1)].kind != Term::Kind::Literal) {
      --other_uses_of_e_;
    }
    TermId result = add_operation(node, {operand(0), operand(1), operand(2)});
    for (std::size_t extra = first + arity; extra < values_.size(); ++extra) {
      result = add_operation(node, {result, values_[extra]});
    }
    values_.resize(first + 1);
    values_.back() = result;
  }

  void link(const Node& node) {
    const TermId right = pop();
    const TermId left = pop();
    TermId holds = add(Term::Kind::Operation, node.op, {left, right}, node.span);
    if (node.count == 3) holds = add(Term::Kind::Operation, Op::And, {pop(), holds}, node.span);
    push(holds);
    push(right);
  }

  Along axes_of(const Node& node) {
    const std::size_t first = values_.size() - node.count + node.keywords.axis;
    Along along;
    for (std::size_t index = 0; node.keywords.axis != 0 && index < node.keywords.axes; ++index) {
      add_axis(along, values_[first + index]);
    }
    return along;
  }

  void call_form(const Node& node) {
    const std::span<const TermId> given = std::span{values_}.last(node.count);
    const Keywords keywords = node.keywords;
    if (keywords.axes > 1) {
      fail_at(tree_.text, node.span, ErrorKind::Value,
              fmt::format("{} takes one axis", quoted(node.span.in(tree_.text))),
              "call it once for each");
    }
    const auto keyword = [&](std::uint8_t place) { return place != 0 ? given[place] : absent; };
    const TermId result =
        forms_.add_call(node.index, {given.first(keywords.any() ? keywords.first : node.count),
                                     node.span, axes_of(node), keyword(keywords.fill),
                                     keyword(keywords.left), keyword(keywords.right)});
    values_.resize(values_.size() - node.count);
    push(result);
  }

  void reduce(const Node& node) {
    const std::size_t first = values_.size() - node.count;
    const Keywords keywords = node.keywords;
    Along along = axes_of(node);
    if (keywords.axes > 1 && reduction_functions()[node.index].takes == Takes::OneAxis) {
      fail_at(tree_.text, node.span, ErrorKind::Value,
              fmt::format("{} takes one axis, or all of them", quoted(node.span.in(tree_.text))));
    }
    if (keywords.keepdims != 0) along.keepdims = keepdims_in(values_[first + keywords.keepdims]);
    const TermId ddof = keywords.ddof != 0 ? ddof_in(values_[first + keywords.ddof]) : 0;
    values_.resize(first + 1);
    values_.back() = reductions_.add_call(node.index, values_.back(), along, node.span, ddof);
  }

  /// The value of a literal or a built-in constant, if it has the type T.
  template <class T>
  [[nodiscard]] std::optional<T> written_value(const Term& term) const {
    std::optional<Scalar> scalar;
    if (term.kind == Term::Kind::Literal) scalar = expression_.literals[term.operands[0]];
    if (term.kind == Term::Kind::Name) scalar = expression_.names[term.operands[0]].builtin;
    if (!scalar || !std::holds_alternative<T>(scalar->value())) return std::nullopt;
    return std::get<T>(scalar->value());
  }

  void add_dimension(Along& along, const Term& name) {
    std::vector<std::string>& known = expression_.dimensions;
    const std::string& own = expression_.names[name.operands[0]].name;
    const auto index = static_cast<std::size_t>(std::ranges::find(known, own) - known.begin());
    if (index == limits::dimensions) {
      fail_at(tree_.text, name.span, ErrorKind::Limit,
              fmt::format("the formula names more than {} dimensions", limits::dimensions));
    }
    if (index == known.size()) known.push_back(own);
    if ((along.named >> index & 1U) != 0) {
      fail_at(tree_.text, name.span, ErrorKind::Value,
              fmt::format("the axis {} is given twice", quoted(own)));
    }
    along.named |= 1U << index;
  }

  void add_axis(Along& along, TermId id) {
    const Term& term = expression_.terms[id];
    if (term.kind == Term::Kind::Name && !written_value<bool>(term))
      return add_dimension(along, term);
    const bool is_negated = term.is(Op::Negate);
    const std::optional<std::int64_t> written =
        written_value<std::int64_t>(is_negated ? expression_.terms[term.operands[0]] : term);
    if (!written) {
      fail_at(tree_.text, term.span, ErrorKind::Value,
              "'axis' must be one integer or dimension, a tuple of them or None, written out",
              "leave it out to reduce the whole array");
    }
    constexpr auto most = static_cast<std::int64_t>(limits::dimensions);
    const std::int64_t axis = std::clamp(*written, -most - 1, most + 1) * (is_negated ? -1 : 1);
    if (axis < -most || axis >= most) {
      fail_at(tree_.text, term.span, ErrorKind::Shape,
              fmt::format("the axis is out of range: an array has at most {}", most));
    }
    std::uint32_t& bits = axis < 0 ? along.from_last : along.from_first;
    const std::uint32_t bit = 1U << (axis < 0 ? -1 - axis : axis);
    if ((bits & bit) != 0) {
      fail_at(tree_.text, term.span, ErrorKind::Value,
              fmt::format("the axis {} is given twice", axis));
    }
    bits |= bit;
  }

  /// As an Outcome term has it.
  [[nodiscard]] TermId ddof_in(TermId id) const {
    const Term& term = expression_.terms[id];
    if (term.kind == Term::Kind::Literal && expression_.number_of(term) >= 0)
      return term.operands[0] + 1;
    fail_at(tree_.text, term.span, ErrorKind::Value,
            "'ddof' must be a number that is not negative, written out");
  }

  [[nodiscard]] bool keepdims_in(TermId id) const {
    const Term& term = expression_.terms[id];
    if (const std::optional<bool> truth = written_value<bool>(term)) return *truth;
    if (const std::optional<std::int64_t> number = written_value<std::int64_t>(term)) {
      return *number != 0;
    }
    fail_at(tree_.text, term.span, ErrorKind::Value, "'keepdims' must be true or false");
  }

  TermId literal(const Node& node) {
    TermId& term = literal_terms_[node.index];
    if (term != absent) return term;
    const Scalar& number = tree_.literals[node.index];
    term = expression_.add_literal(number.imag() ? Scalar{number.real()} : number, node.span);
    if (const std::optional<double> imag = number.imag()) {
      term = add(Term::Kind::Operation, Op::Complex,
                 {term, expression_.add_literal(*imag, node.span)}, node.span);
    }
    if (tree_.varied_literals.contains(node.index)) term = derivatives_.alias(term, node.span);
    return term;
  }

  TermId free_name(const Node& node) {
    TermId& term = appearances_[node.index].free_name;
    if (term == absent) term = add_free_name(tree_.symbols.name(node.index), node.span);
    if (tree_.symbols.name(node.index) == "e") {
      e_ = term;
      ++other_uses_of_e_;
    }
    return term;
  }

  TermId add_free_name(std::string_view name, Span span) {
    const std::optional<Scalar> builtin = find_builtin_constant(name);
    if (!builtin && ++inputs_ > limits::inputs) {
      fail_at(tree_.text, span, ErrorKind::Limit,
              fmt::format("the formula exceeds the limit of {} inputs",
                          fmt::group_digits(limits::inputs)));
    }
    const auto index = static_cast<TermId>(expression_.names.size());
    expression_.names.push_back({std::string{name}, span, builtin});
    return add(Term::Kind::Name, {}, {index}, span);
  }

  void assign(Symbol symbol, TermId value) {
    std::uint32_t& index = appearances_[symbol].assignment;
    if (index == absent) {
      index = static_cast<std::uint32_t>(expression_.assignments.size());
      expression_.assignments.push_back({std::string{tree_.symbols.name(symbol)}});
    }
    expression_.assignments[index].value = value;
  }

  const Tree& tree_;
  Expression expression_;
  ReductionTerms reductions_{expression_};
  FormTerms forms_{expression_, tree_.text};
  Differentiator derivatives_{expression_, tree_.text, tree_.inlined_operations};
  std::vector<Appearance> appearances_;   ///< By symbol.
  std::vector<TermId> literal_terms_;     ///< By literal: every call of a function shares them.
  std::vector<TermId> statement_values_;  ///< By statement.
  std::vector<TermId> values_;
  std::vector<Frame> callers_;
  std::size_t inputs_ = 0;
  TermId e_ = absent;
  std::int64_t other_uses_of_e_ = 0;  ///< Than as the base of an exponential.
};

}  // namespace

Expression inline_functions(const Tree& tree) { return Inliner{tree}.run(); }

}  // namespace cuexpr::syntax
