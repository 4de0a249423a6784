// Binds each name and call to what it means where it is written, and adds up what inlining will
// cost, so that a formula that would explode is refused before any of it is expanded.
#include <fmt/format.h>
#include <cuexpr/detail/embed/function_table.hpp>

#include <algorithm>
#include <span>
#include <string>

#include "syntax/builtins.hpp"
#include "syntax/forms.hpp"
#include "syntax/limits.hpp"
#include "syntax/parse/mistakes.hpp"
#include "syntax/parse/tree.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::syntax {
namespace {

/// What a symbol means in the statement being resolved.
struct Meaning {
  std::uint32_t parameter = absent;   ///< A position.
  std::uint32_t assignment = absent;  ///< A statement.
  std::uint32_t function = absent;    ///< A statement.
  std::uint32_t constant = absent;    ///< A literal.
};

struct Cost {
  std::uint64_t operations = 0;
  std::uint64_t calls_and_arguments = 0;

  /// Stops just past the limits, so that no depth of doubling overflows.
  void add(Cost other) {
    operations = std::min<std::uint64_t>(operations + other.operations, limits::operations + 1);
    calls_and_arguments = std::min<std::uint64_t>(calls_and_arguments + other.calls_and_arguments,
                                                  limits::calls_and_arguments + 1);
  }
};

std::string count_arguments(std::size_t count) {
  return fmt::format("{} argument{}", count, count == 1 ? "" : "s");
}

class Resolver {
 public:
  Resolver(Tree& tree, const Constants& constants, FunctionSet functions)
      : tree_(tree),
        constants_(constants),
        meanings_(tree.symbols.size()),
        function_costs_(tree.statements.size()) {
    if (const detail::FunctionTable* table = table_of(functions))
      functors_ = {table->functions, table->count};
  }

  void run() {
    for (std::uint32_t index = 0; index < tree_.statements.size(); ++index) {
      const Statement& statement = tree_.statements[index];
      if (statement.kind == Statement::Kind::Function) {
        resolve_function(statement, index);
        continue;
      }
      resolve_body(statement, total_);
      if (statement.name != absent) meanings_[statement.name].assignment = index;
    }
    tree_.inlined_operations = total_.operations;
  }

 private:
  std::span<Node> nodes(std::uint32_t begin, std::uint32_t end) {
    return std::span{tree_.nodes}.subspan(begin, end - begin);
  }
  [[nodiscard]] std::string_view name_of(const Node& node) const {
    return tree_.symbols.name(node.index);
  }

  [[nodiscard]] std::optional<detail::Op> find_function(std::string_view name) const {
    const auto own = std::ranges::find(functors_, name, &detail::UserFunction::name);
    if (own == functors_.end())
      return is_internal(name) && !tree_.is_own ? std::nullopt : find_builtin_function(name);
    return detail::user_op(static_cast<int>(own - functors_.begin()), own->arity);
  }

  void resolve_function(const Statement& function, std::uint32_t index) {
    const std::span<Node> parameters = nodes(function.parameters, function.body);
    std::uint32_t position = 0;
    for (const Node& parameter : parameters) {
      if (meanings_[parameter.index].parameter != absent) {
        fail_at(tree_.text, parameter.span, ErrorKind::Syntax,
                "two parameters are called " + quoted(name_of(parameter)));
      }
      meanings_[parameter.index].parameter = position++;
    }
    resolve_body(function, function_costs_[index]);
    for (const Node& parameter : parameters) meanings_[parameter.index].parameter = absent;
    meanings_[function.name].function = index;
  }

  void resolve_body(const Statement& statement, Cost& cost) {
    // Postfix order meets inner calls first, but the error belongs to the leftmost.
    const Node* bad_call = nullptr;
    const Node* last_name = nullptr;
    for (Node& node : nodes(statement.body, statement.end)) {
      if (node.kind == Node::Kind::Name) {
        bind_name(node);
        last_name = &node;
      } else if (node.kind == Node::Kind::Call && !bind_call(node, last_name == &node - 1)) {
        if (bad_call == nullptr || node.span.offset < bad_call->span.offset) bad_call = &node;
      } else if (node.kind != Node::Kind::Literal) {
        if (node.kind == Node::Kind::Derivative) vary(*(&node - 1), statement);
        cost.add(cost_of(node));
        check_limits(node.span);
      }
    }
    if (bad_call != nullptr) refuse_call(*bad_call, statement);
  }

  void bind_name(Node& node) {
    Meaning& meaning = meanings_[node.index];
    if (meaning.parameter != absent) {
      node.kind = Node::Kind::Parameter;
      node.index = meaning.parameter;
    } else if (meaning.assignment != absent) {
      node.kind = Node::Kind::Variable;
      node.index = meaning.assignment;
    } else if (const auto constant = constants_.find(name_of(node)); constant != constants_.end()) {
      if (meaning.constant == absent) {
        meaning.constant = static_cast<std::uint32_t>(tree_.literals.size());
        tree_.literals.push_back(constant->second);
      }
      node.kind = Node::Kind::Literal;
      node.index = meaning.constant;
    } else {
      node.kind = Node::Kind::FreeName;
    }
  }

  /// Several names can stand for one term, so one that a derivative is taken by needs its own.
  void vary(const Node& name, const Statement& statement) {
    if (name.kind == Node::Kind::Parameter) {
      tree_.nodes[statement.parameters + name.index].is_varied = true;
    }
    if (name.kind == Node::Kind::Variable) tree_.statements[name.index].is_varied = true;
    if (name.kind == Node::Kind::Literal) tree_.varied_literals.insert(name.index);
  }

  /// Leaves the node as it is, and returns false, if no function takes this call.
  bool bind_call(Node& node, bool ends_with_name) {
    if (const std::uint32_t function = meanings_[node.index].function; function != absent) {
      if (node.count != tree_.statements[function].arity() || node.keywords.any()) return false;
      node.kind = Node::Kind::UserCall;
      node.index = function;
      return true;
    }
    const std::optional<detail::Op> op = find_function(name_of(node));
    if (!(op && detail::is_user_op(*op)) && node.keywords.stray == 0) {
      const std::uint32_t arguments = node.keywords.any() ? node.keywords.first : node.count;
      const auto bind = [&node](Node::Kind kind, std::uint32_t index) {
        node.kind = kind;
        node.index = index;
        return true;
      };
      if (const auto reduction = find_reduction(name_of(node)); reduction && arguments == 1)
        return bind(Node::Kind::Reduction, *reduction);
      if (const auto form = find_form(name_of(node)); form && forms()[*form].takes(arguments))
        return bind(Node::Kind::Form, *form);
    }
    if (node.keywords.any()) return false;
    if (!op) {
      if (name_of(node) != derivative_function || node.count != 2 || !ends_with_name) return false;
      node.kind = Node::Kind::Derivative;
      return true;
    }
    const detail::Operation& operation = detail::operation(*op);
    const auto arity = static_cast<std::uint32_t>(operation.arity);
    if (node.count < arity || (node.count > arity && !operation.obeys(detail::sets::chains))) {
      return false;
    }
    node.kind = Node::Kind::Operation;
    node.op = *op;
    return true;
  }

  [[nodiscard]] Cost cost_of(const Node& node) const {
    if (node.kind == Node::Kind::UserCall) {
      const Cost body = function_costs_[node.index];
      return {body.operations, body.calls_and_arguments + 1 + node.count};
    }
    if (node.kind == Node::Kind::Reduction) return {most_terms_in_reduction, 0};
    if (node.kind == Node::Kind::Form)
      return {most_terms_in_form + std::uint64_t{4} * node.count, 0};
    if (node.kind == Node::Kind::Derivative) return {1, 0};  // the rest is counted as it is made
    // Each value beyond the arity, of a fold or of a chain's link, takes one more operation.
    return {1 + node.count - static_cast<std::uint32_t>(detail::operation(node.op).arity), 0};
  }

  void check_limits(Span span) const {
    if (total_.operations > limits::operations) refuse_operation_count(tree_.text, span);
    if (total_.calls_and_arguments > limits::calls_and_arguments) {
      fail_at(tree_.text, span, ErrorKind::Limit,
              fmt::format("inlining the formula's functions exceeds the limit of {} calls and "
                          "arguments",
                          fmt::group_digits(limits::calls_and_arguments)),
              "a function's calls and operations count again at every call");
    }
  }

  [[noreturn]] void refuse_call(const Node& call, const Statement& statement) {
    const std::string_view name = name_of(call);
    const std::optional<detail::Op> op = find_function(name);
    const std::optional<std::uint32_t> form = find_form(name);
    if (call.keywords.stray != 0 &&
        (op || form || name == derivative_function || meanings_[call.index].function != absent)) {
      fail_at(tree_.text, {call.keywords.stray, 1}, ErrorKind::Syntax,
              "unexpected '=' in an argument",
              "to compare, write '=='; arguments go by position, not by name");
    }
    if (call.keywords.first != 0) {
      fail_at(tree_.text, call.span, ErrorKind::Syntax,
              fmt::format("your function {} takes no keywords", quoted(name)),
              "it hides the built-in one; give it another name");
    }
    if (const std::uint32_t index = meanings_[call.index].function; index != absent) {
      refuse_argument_count(call, count_arguments(tree_.statements[index].arity()), {});
    }
    if (!op && form) {
      const Form& own = forms()[*form];
      const std::uint32_t least =
          own.expand != nullptr ? own.least : detail::count_parameters(own.parameters);
      const std::string wanted = own.most <= least    ? count_arguments(least)
                                 : call.count < least ? "at least " + count_arguments(least)
                                                      : "at most " + count_arguments(own.most);
      refuse_argument_count(call, wanted, fmt::format("write {}({})", name, own.parameters));
    }
    if (!op && name == derivative_function) {
      const std::string hint = "write diff(expr, name), as in diff(x^2, x)";
      if (call.count != 2) refuse_argument_count(call, count_arguments(2), hint);
      fail_at(tree_.text, call.span, ErrorKind::Syntax,
              "the second argument of 'diff' must be a name", hint);
    }
    if (!op && find_reduction(name)) {
      refuse_argument_count(call, count_arguments(1),
                            fmt::format("write {0}(x) or {0}(x, axis=0)", name));
    }
    if (op) {
      const detail::Operation& operation = detail::operation(*op);
      refuse_argument_count(call,
                            (operation.obeys(detail::sets::chains) ? "at least " : "") +
                                count_arguments(static_cast<std::size_t>(operation.arity)),
                            fmt::format("write {}({})", name, operation.parameters));
    }
    if (statement.kind == Statement::Kind::Function && statement.name == call.index) {
      fail_at(tree_.text, call.span, ErrorKind::Name,
              fmt::format("the function {} calls itself", quoted(name)),
              "functions are inlined, so there is no recursion");
    }
    fail_at(tree_.text, call.span, ErrorKind::Name, "unknown function " + quoted(name),
            unknown_function_hint(call));
  }

  [[noreturn]] void refuse_argument_count(const Node& call, std::string_view wanted,
                                          std::string hint) const {
    fail_at(tree_.text, call.span, ErrorKind::Syntax,
            fmt::format("{} takes {}, not {}", quoted(name_of(call)), wanted, call.count),
            std::move(hint));
  }

  [[nodiscard]] std::string unknown_function_hint(const Node& call) const {
    const std::string_view name = name_of(call);
    std::vector<std::string_view> known;
    for (const Statement& statement : tree_.statements) {
      if (statement.kind != Statement::Kind::Function) continue;
      if (statement.name == call.index) return "define it before the statement that calls it";
      if (meanings_[statement.name].function != absent) {
        known.push_back(tree_.symbols.name(statement.name));
      }
    }
    const Meaning& meaning = meanings_[call.index];
    const bool is_value = meaning.parameter != absent || meaning.assignment != absent ||
                          constants_.contains(name) || find_builtin_constant(name);
    if (!is_value) {
      for (const detail::UserFunction& functor : functors_) known.emplace_back(functor.name);
      std::ranges::copy(builtin_function_names(), std::back_inserter(known));
      known.push_back(derivative_function);
      for (const Form& form : forms()) known.push_back(form.name);
      for (const ReductionFunction& function : reduction_functions())
        known.push_back(function.name);
      if (std::string hint = suggestion(name, known); !hint.empty()) return hint;
    }
    return call.count == 1 ? "for a product, write '*' before the bracket" : "";
  }

  Tree& tree_;
  const Constants& constants_;
  std::span<const detail::UserFunction> functors_;
  std::vector<Meaning> meanings_;     ///< By symbol.
  std::vector<Cost> function_costs_;  ///< By statement.
  Cost total_;
};

}  // namespace

void resolve(Tree& tree, const Constants& constants, FunctionSet functions) {
  Resolver{tree, constants, functions}.run();
}

}  // namespace cuexpr::syntax
