#include "plan/binding/input_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "syntax/builtins.hpp"

namespace cuexpr::plan {
namespace {

void refuse_lookalike(std::string_view text, const syntax::FreeName& constant,
                      std::span<const std::string_view> unused) {
  if (constant.is_exponential_base) return;
  const std::string_view written_out = syntax::constant_written_out(constant.name);
  for (const std::string_view name : unused) {
    if (!syntax::differ_only_in_case(name, constant.name)) continue;
    const std::string otherwise = written_out.empty()
                                      ? "leave that input out"
                                      : fmt::format("'{}' for the constant", written_out);
    syntax::fail_at(text, constant.first_use, ErrorKind::Name,
                    fmt::format("does '{}' mean the built-in constant, or the input '{}'?",
                                constant.name, name),
                    fmt::format("write '{}' for the input, or {}", name, otherwise));
  }
}

}  // namespace

Dependencies find_dependencies(const syntax::Expression& expression,
                               std::span<const compiler::OutputType> outputs) {
  std::set<syntax::TermId, std::greater<>> pending;  // the latest first, so none is met twice
  for (const compiler::OutputType& output : outputs) pending.insert(output.term);
  Dependencies found;
  while (!pending.empty()) {
    const syntax::Term& term = expression.terms[pending.extract(pending.begin()).value()];
    found.reduces |= term.kind == syntax::Term::Kind::Reduction;
    pending.insert(term.inputs().begin(), term.inputs().end());
    found.shifts |= term.is_shift();
    if (term.kind != syntax::Term::Kind::Name) continue;
    const std::string& name = expression.source_of(term.operands[0]).name;
    (expression.names[term.operands[0]].table ? found.tables : found.names).insert(name);
  }
  for (const std::string& table : found.tables) {
    if (found.names.insert(table).second) found.only_tables.insert(table);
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
  std::set<const syntax::FreeName*> seen;
  for (const syntax::TermId id :
       compiler::needed_of_kind(syntax::Term::Kind::Name, expression, outputs)) {
    const syntax::FreeName& own = expression.names[expression.terms[id].operands[0]];
    const syntax::FreeName& name =
        own.mask_of ? own : expression.source_of(expression.terms[id].operands[0]);
    if (!seen.insert(&name).second) continue;
    if (present.contains(name.name) || present.contains(own.name)) {
      selected.push_back(name.name);
    } else if (name.builtin && (!own.table || own.mask_of)) {
      if (!name.is_own()) refuse_lookalike(source.text, name, unused);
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
