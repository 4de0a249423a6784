// The formulas of tests/data/cases.jsonl, with results from NumPy or the errors they must give.
#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <cmath>
#include <string_view>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/job.hpp"
#include "conformance/harness/json.hpp"
#include "support/lines.hpp"

namespace cuexpr::conformance {
namespace {

Scalar scalar_in(const Json& value) {
  if (value.text == "true" || value.text == "false") return value.text == "true";
  return read_scalar(value.text);
}

/// From an object with `dtype` and `values`.
Argument array_in(const Json& object) {
  const DType type = dtype_named(object["dtype"].text).value();
  std::vector<Number> values;
  for (const Json& value : object["values"].items) {
    values.push_back(convert(type, value_of(scalar_in(value))));
  }
  return Argument::array(object.key, type, values);
}

Job job_in(const Json& line) {
  Job job{.formula = line["formula"].text, .origin = "case " + line["id"].text};
  for (const Json& input : line["inputs"].items) {
    job.inputs.push_back(input.items.empty() ? Argument::scalar(input.key, scalar_in(input))
                                             : array_in(input));
  }
  return job;
}

void check_values(const Backend& backend, const Json& line) {
  const Job job = job_in(line);
  const Argument expected = array_in(line);
  const DType type = expected.type.dtype;
  const Result result = run(backend, job).front();
  CHECK(name_of(result.dtype) == name_of(type));
  CHECK(result.values.size() == expected.values.size());
  std::vector<Range> rows;
  for (const Number value : expected.values) {
    const bool approximate = is_float(type) && value != 0 && std::isfinite(value);
    rows.push_back(Range::around(type, value, approximate ? 4 : 0));
  }
  compare_rows(job, "", result, rows, "NumPy");
}

void check_error(const Backend& backend, const Json& line) {
  try {
    run(backend, job_in(line));
    FAIL_CHECK("no error");
  } catch (const Error& error) {
    const std::string report = error.what();
    CAPTURE(report);
    CHECK(report.find(line["error"].text) != std::string::npos);
    if (const Json* column = line.find("column")) CHECK(error.column() == std::stoul(column->text));
  }
}

void check_cases(std::string_view needs) {
  for_each_backend([&](const Backend& backend) {
    for (const std::string& text : testing::read_lines(CUEXPR_TEST_DATA "/cases.jsonl")) {
      const Json line = read_json(text);
      if (line["needs"].text != needs) continue;
      CAPTURE(text);
      if (line.find("error") != nullptr) {
        check_error(backend, line);
      } else {
        CHECK_NOTHROW(check_values(backend, line));
      }
    }
  });
}

TEST_SUITE("cases") {
  TEST_CASE("the core cases") { check_cases("core"); }
  TEST_CASE("the cases with reductions") { check_cases("arrays"); }
  TEST_CASE("the cases with derivatives") { check_cases("diff"); }
}

}  // namespace
}  // namespace cuexpr::conformance
