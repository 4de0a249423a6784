#include "conformance/harness/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cuexpr/error.hpp>

#include <algorithm>
#include <utility>

#include "conformance/harness/failures.hpp"

namespace cuexpr::conformance {
namespace {

void check_refused(const Backend& backend, const Job& job, const Refusal& refusal) {
  try {
    run(backend, job);
    report_failure(job, fmt::format("no error, although {}", refusal.what()));
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    if (kind != ErrorKind::Type && kind != ErrorKind::Value && kind != ErrorKind::Limit &&
        kind != ErrorKind::Syntax) {
      report_failure(job, fmt::format("{}, but the error is: {}", refusal.what(), error.what()));
    }
  }
}

/// The first output that gives an error by itself, if any, to keep the message short.
std::string output_at_fault(const Backend& backend, const Job& job) {
  Job alone = job;
  for (const Request& output : job.outputs) {
    alone.outputs = {output};
    try {
      run(backend, alone);
    } catch (const Error&) {
      return output.name;
    }
  }
  return {};
}

Shape shape_of(const Job& job, const Column& column) {
  if (!column.has_rows) return {};
  return {static_cast<std::int64_t>(job.rows.value_or(column.rows.size()))};
}

Tally check_results(const Backend& backend, const Job& job, const std::vector<Column>& expected) {
  std::vector<Result> results;
  try {
    results = run(backend, job);
  } catch (const Error& error) {
    report_failure(job, fmt::format("unexpected {}", error.what()), output_at_fault(backend, job));
  }
  Tally tally;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    const Column& column = expected[index];
    const std::string& name = job.outputs[index].name;
    if (result.own_dtype != column.type.dtype || result.shape != shape_of(job, column)) {
      report_failure(job,
                     fmt::format("the result is {} {}, expected {} {}", name_of(result.own_dtype),
                                 result.shape, name_of(column.type.dtype), shape_of(job, column)),
                     name);
      continue;
    }
    const std::vector<Range> rows = convert(result.dtype, column).rows;
    compare_rows(job, name, result, rows, "the reference");
    tally += {.rows = rows.size(),
              .sharp_rows = static_cast<std::size_t>(std::ranges::count_if(rows, &Range::sharp))};
  }
  return tally;
}

/// Expressions gathered as the outputs of one formula.
class Batch {
 public:
  explicit Batch(Job setting) : job_(std::move(setting)) { job_.outputs.clear(); }

  void add(const std::string& name, const std::string& expression, const Column& column) {
    job_.formula += fmt::format("{} = {}\n", name, expression);
    job_.outputs.push_back({.name = name});
    expected_.push_back(column);
  }
  [[nodiscard]] std::size_t size() const { return expected_.size(); }
  void check(const Backend& backend) const {
    if (size() != 0) check_results(backend, job_, expected_);
  }

 private:
  Job job_;
  std::vector<Column> expected_;
};

}  // namespace

Tally check(const Backend& backend, const Job& job) {
  std::vector<Column> expected;
  try {
    Evaluator evaluator{job.inputs, job.options, backend.library()};
    for (const Statement& statement : read_statements(job.formula)) evaluator.run(statement);
    for (const Request& output : job.outputs) {
      const DType type = expected.emplace_back(evaluator.output(output.name)).type.dtype;
      if (!is_float(output.dtype.value_or(type))) expected.back().require_integer();
      if (!can_store(type, output.dtype.value_or(type))) {
        throw Refusal{fmt::format("{} to {} is not same_kind", name_of(type),
                                  name_of(output.dtype.value_or(type)))};
      }
    }
  } catch (const Refusal& refusal) {
    check_refused(backend, job, refusal);
    return {};
  }
  return check_results(backend, job, expected);
}

void check_each(const Backend& backend, const Job& setting,
                const std::vector<std::string>& expressions) {
  Evaluator evaluator{setting.inputs, setting.options, backend.library()};
  Batch all{setting};
  // One 64-bit value moves a whole formula to the wider machine, so the rest also run apart.
  Batch narrow{setting};
  for (std::size_t index = 0; index < expressions.size(); ++index) {
    const std::string& expression = expressions[index];
    try {
      evaluator.run(read_statements(expression).front());
      const Column column = evaluator.output("");
      column.require_integer();
      const std::string name = fmt::format("out{}", index);
      all.add(name, expression, column);
      if (!column.wide) narrow.add(name, expression, column);
    } catch (const Refusal& refusal) {
      Job alone = setting;
      alone.formula = expression;
      alone.rows = 3;
      check_refused(backend, alone, refusal);
    }
  }
  all.check(backend);
  if (narrow.size() < all.size()) narrow.check(backend);
}

}  // namespace cuexpr::conformance
