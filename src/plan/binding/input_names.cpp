#include "plan/binding/input_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "syntax/builtins.hpp"

namespace cuexpr::plan {
namespace {

void refuse_lookalike(std::string_view text, const syntax::FreeName& constant,
                      std::span<const std::string_view> unused) {
  if (constant.is_exponential_base) return;
  for (const std::string_view name : unused) {
    if (!syntax::differ_only_in_case(name, constant.name)) continue;
    syntax::fail_at(text, constant.first_use, ErrorKind::Name,
                    fmt::format("does '{}' mean the built-in constant, or the input '{}'?",
                                constant.name, name),
                    fmt::format("write '{}' for the input, or '{}' for the constant", name,
                                syntax::constant_written_out(constant.name)));
  }
}

}  // namespace

Dependencies find_dependencies(const syntax::Expression& expression,
                               std::span<const compiler::OutputType> outputs) {
  // Taking the latest term first meets every use of a term before the term itself.
  std::map<syntax::TermId, bool, std::greater<>> is_reduced;
  for (const compiler::OutputType& output : outputs) is_reduced[output.term] = false;
  Dependencies found;
  while (!is_reduced.empty()) {
    const auto next = is_reduced.extract(is_reduced.begin());
    const syntax::Term& term = expression.terms[next.key()];
    const bool reduces = term.kind == syntax::Term::Kind::Reduction;
    found.reduces |= reduces;
    for (const syntax::TermId operand : term.inputs())
      is_reduced[operand] |= next.mapped() || reduces;
    if (term.kind != syntax::Term::Kind::Name) continue;
    const std::string& name = expression.names[term.operands[0]].name;
    found.names.insert(name);
    if (next.mapped()) found.reduced_names.insert(name);
  }
  return found;
}

std::vector<std::string> select_inputs(const compiler::Source& source,
                                       std::span<const compiler::OutputType> outputs,
                                       std::span<const std::string_view> given) {
  const syntax::Expression& expression = source.expression;
  std::set<std::string_view> in_formula;
  for (const syntax::FreeName& name : expression.names) in_formula.insert(name.name);
  std::set<std::string_view> present;
  std::vector<std::string_view> unused;
  for (const std::string_view name : given) {
    if (in_formula.contains(name)) {
      present.insert(name);
    } else {
      unused.push_back(name);
    }
  }

  std::vector<std::string> selected;
  std::vector<const syntax::FreeName*> missing;
  for (const syntax::TermId id :
       compiler::needed_of_kind(syntax::Term::Kind::Name, expression, outputs)) {
    const syntax::FreeName& name = expression.names[expression.terms[id].operands[0]];
    if (present.contains(name.name)) {
      selected.push_back(name.name);
    } else if (name.builtin) {
      refuse_lookalike(source.text, name, unused);
    } else {
      missing.push_back(&name);
    }
  }
  if (missing.empty()) return selected;

  std::vector<std::string> quoted_names(missing.size());
  std::ranges::transform(missing, quoted_names.begin(),
                         [](const syntax::FreeName* name) { return syntax::quoted(name->name); });
  syntax::fail_at(source.text, missing.front()->first_use, ErrorKind::Name,
                  fmt::format("missing input{} {}", missing.size() > 1 ? "s" : "",
                              fmt::join(quoted_names, ", ")),
                  syntax::suggestion(missing.front()->name, unused));
}

}  // namespace cuexpr::plan
