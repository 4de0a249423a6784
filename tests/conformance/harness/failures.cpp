#include "conformance/harness/failures.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>

namespace cuexpr::conformance {
namespace {

constexpr int most_messages = 30;
constexpr int most_messages_a_formula = 3;
constexpr std::size_t most_formula_characters = 3000;

std::atomic<int> message_count = 0;
std::mutex formulas_mutex;
std::map<std::string, int> messages_by_formula;

/// The statements and inputs that one output depends on.
struct Excerpt {
  std::string formula;
  std::optional<std::set<std::string>> names;

  [[nodiscard]] bool uses(const Argument& input) const {
    return !names || names->contains(input.name);
  }
};

void collect_names(const Tree& tree, std::set<std::string>& names) {
  names.insert(tree.text);
  for (const Tree& argument : tree.arguments) collect_names(argument, names);
}

Excerpt excerpt_for(const Job& job, const std::string& output) {
  if (output.empty()) return {.formula = job.formula, .names = std::nullopt};
  std::set<std::string> names{output};
  std::string formula;
  const std::vector<Statement> statements = read_statements(job.formula);
  for (const Statement& statement : std::views::reverse(statements)) {
    if (!names.contains(statement.name)) continue;
    collect_names(statement.value, names);
    formula.insert(0, formula.empty() ? statement.source : statement.source + "; ");
  }
  return {.formula = formula, .names = names};
}

std::string describe(const Argument& input) {
  const std::string_view type = name_of(input.type.dtype);
  if (input.has_rows) {
    return fmt::format("{}: {} array{}", input.name, type,
                       input.offset == 0 ? "" : fmt::format(" at offset {}", input.offset));
  }
  return fmt::format("{}: {} scalar {}", input.name, input.type.weak() ? "weak" : type,
                     to_text(input.type.dtype, input.values.front()));
}

std::string describe_row(const Job& job, const Excerpt& excerpt, std::size_t row) {
  std::string text;
  for (const Argument& input : job.inputs) {
    if (!input.has_rows || !excerpt.uses(input)) continue;
    const Number value = input.values[row % input.values.size()];
    text += fmt::format(" {}={}", input.name, to_text(input.type.dtype, value));
  }
  return text;
}

/// Counts a message against the allowance. One fault repeated in every type would crowd out the
/// others, so each formula has an allowance too.
bool may_report(const Excerpt& excerpt) {
  const std::scoped_lock lock{formulas_mutex};
  return ++messages_by_formula[excerpt.formula] <= most_messages_a_formula &&
         ++message_count <= most_messages;
}

std::string describe(const Job& job, const Excerpt& excerpt) {
  std::string text = fmt::format("\n  formula: {:.{}}{}", excerpt.formula, most_formula_characters,
                                 excerpt.formula.size() > most_formula_characters ? " ..." : "");
  for (const Argument& input : job.inputs) {
    if (excerpt.uses(input)) text += "\n  " + describe(input);
  }
  for (const auto& [name, value] : job.options.constants) {
    text += fmt::format("\n  {}: constant {}", name, to_text(type_of(value), value_of(value)));
  }
  if (job.options.dtype) text += fmt::format("\n  dtype option: {}", name_of(*job.options.dtype));
  if (job.rows) text += fmt::format("\n  rows: {}", *job.rows);
  if (job.outputs.size() > 1) text += fmt::format("\n  outputs: {}", job.outputs.size());
  if (!job.origin.empty()) text += "\n  from: " + job.origin;
  if (message_count == most_messages) text += "\nThis test's further failures are not shown.";
  return text;
}

/// The first, the last and some between say more about a fault than neighbours do.
std::vector<std::size_t> spread_sample(const std::vector<std::size_t>& rows) {
  if (rows.size() <= 4) return rows;
  return {rows.front(), rows[rows.size() / 3], rows[2 * rows.size() / 3], rows.back()};
}

}  // namespace

void report_failure(const Job& job, std::string_view problem, const std::string& output) {
  if (message_count >= most_messages) return;
  const Excerpt excerpt = excerpt_for(job, output);
  if (may_report(excerpt)) FAIL_CHECK((std::string{problem} + describe(job, excerpt)));
}

void compare_rows(const Job& job, const std::string& output, const Result& result,
                  const std::vector<Range>& expected, std::string_view authority) {
  if (message_count >= most_messages) return;
  std::vector<std::size_t> wrong_rows;
  for (std::size_t row = 0; row < result.values.size(); ++row) {
    if (!expected[row % expected.size()].allows(result.values[row])) wrong_rows.push_back(row);
  }
  std::string message;
  if (!wrong_rows.empty()) {
    const Excerpt excerpt = excerpt_for(job, output);
    if (!may_report(excerpt)) return;
    message = fmt::format("{} of {} {} rows differ from {}", wrong_rows.size(),
                          result.values.size(), name_of(result.dtype), authority);
    for (const std::size_t row : spread_sample(wrong_rows)) {
      message +=
          fmt::format("\n  row {}:{} gave {}, expected {}", row, describe_row(job, excerpt, row),
                      to_text(result.dtype, result.values[row]),
                      to_text(result.dtype, expected[row % expected.size()]));
    }
    message += describe(job, excerpt);
  }
  CHECK_MESSAGE(wrong_rows.empty(), message);
}

void reset_failure_count() {
  message_count = 0;
  messages_by_formula.clear();
}

}  // namespace cuexpr::conformance
