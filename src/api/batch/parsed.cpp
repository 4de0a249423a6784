#include "api/batch/parsed.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <limits>
#include <utility>

#include "api/batch/faults.hpp"
#include "backend/backend.hpp"
#include "compiler/lowering.hpp"
#include "plan/formula_state.hpp"

namespace cuexpr::batch {
namespace {

Names parameter_names(const BatchOptions& options) {
  Names names;
  for (const std::string& name : options.parameters) {
    const auto column = static_cast<std::uint32_t>(first_parameter_column + names.size());
    const bool is_constant = options.formula.constants.contains(name);
    if (!is_constant && names.emplace(name, NameUse{column}).second) continue;
    throw Error{ErrorKind::Argument, fmt::format("the parameter {} is {}", syntax::quoted(name),
                                                 is_constant ? "also a constant" : "given twice")};
  }
  return names;
}

void add_table_use(NameUse& use, NameUse::Table table) {
  table.is_searched |= use.table && use.table->is_searched;
  use.table = std::move(table);
}

/// Counts the names that the result needs, and throws if it needs a reduction.
void survey(const compiler::Source& source, Names& names) {
  const syntax::Expression& expression = source.expression;
  compiler::refuse_reductions(source, std::array{compiler::OutputType{expression.result, {}}},
                              "a formula of a batch cannot have a reduction",
                              "compute it beforehand, and pass it as an input");
  for (const syntax::TermId id : compiler::names_under(expression, expression.result)) {
    const syntax::FreeName& name = expression.names[expression.terms[id].operands[0]];
    NameUse& use = names[name.name];
    use.is_builtin = name.builtin.has_value();
    ++use.formulas;
    if (!name.table) continue;
    const std::string& lengths = expression.names[name.table->lengths].name;
    add_table_use(use,
                  {expression.names[name.table->owner].name, lengths, name.table->is_searched});
    names[lengths].is_builtin = true;
  }
}

}  // namespace

Parsed::Parsed(std::vector<std::string> formulas, BatchOptions given)
    : texts(std::move(formulas)),
      options(std::move(given)),
      expressions(texts.size(), backend::checked_threads(options.threads)),
      names(parameter_names(options)) {
  if (table_of(options.formula.functions) != nullptr) {
    throw Error{ErrorKind::Argument, "a batch cannot have the option functions",
                "define them in the formulas' text"};
  }
  const detail::FormulaState checks_options{"0", options.formula};
  read_all([this](std::size_t index) {
    return syntax::read_expression(texts[index], options.formula.constants);
  });
}

Parsed::Parsed(const Parsed& model, const Read& read)
    : texts(model.texts),
      options(model.options),
      expressions(texts.size(), backend::checked_threads(options.threads)),
      names(parameter_names(options)),
      skipped(model.skipped) {
  read_all(read);
}

void Parsed::read_all(const Read& read) {
  std::vector<Names> by_thread(expressions.threads());
  std::atomic<bool> any_shifts = false;
  std::atomic<bool> any_complex = false;
  Faults faults{skipped};
  expressions.fill([&](std::size_t index, int thread) {
    syntax::Expression expression;
    const bool is_good = faults.attempt(index, [&] {
      expression = read(index);
      const compiler::Source source{texts[index], expression, options.formula};
      if (expression.has(detail::Op::Roll)) {
        plan::refuse_distances_from(source, options.parameters);
        any_shifts = true;
      }
      if (expression.has(detail::Op::Complex)) any_complex = true;
      survey(source, by_thread[thread]);
    });
    return is_good ? std::move(expression) : not_a_number();
  });
  skipped = std::move(faults).finish(options);
  has_shifts = any_shifts;
  makes_complex = any_complex;

  for (const Names& found : by_thread) {
    for (const auto& [name, use] : found) {
      NameUse& all = names.try_emplace(name, NameUse{absent_column, use.is_builtin}).first->second;
      all.formulas += use.formulas;
      if (use.table) add_table_use(all, *use.table);
    }
  }
  auto column = static_cast<std::uint32_t>(first_parameter_column + options.parameters.size());
  for (auto& [name, use] : names) {
    if (use.column == absent_column) use.column = column++;
  }
}

std::uint32_t Parsed::column_of(std::string_view name) const {
  const auto found = names.find(name);
  return found != names.end() ? found->second.column : absent_column;
}

syntax::Expression not_a_number() {
  syntax::Expression expression;
  expression.result = expression.add_literal(std::numeric_limits<double>::quiet_NaN(), {});
  return expression;
}

}  // namespace cuexpr::batch
