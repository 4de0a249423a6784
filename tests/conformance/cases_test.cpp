// The formulas of tests/data/cases.jsonl, with results from NumPy or the errors they must give.
#include <doctest/doctest.h>
#include <cuexpr/error.hpp>
#include <nlohmann/json.hpp>

#include <cmath>
#include <string_view>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/job.hpp"
#include "support/lines.hpp"

namespace cuexpr::conformance {
namespace {

// This variant keeps the inputs in the order that the file gives them.
using Json = nlohmann::ordered_json;

/// Reads a bool, a number, or a string such as "nan". An integer of up to 64 bits stays exact,
/// because the parser holds it as an integer.
Scalar scalar_in(const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  return read_scalar(value.is_string() ? value.get<std::string>() : value.dump());
}

/// Reads an object with `dtype` and `values`.
Argument array_in(const std::string& name, const Json& object) {
  const DType type = dtype_named(object.at("dtype").get<std::string>()).value();
  std::vector<Number> values;
  for (const Json& value : object.at("values")) {
    values.push_back(convert(type, value_of(scalar_in(value))));
  }
  return Argument::array(name, type, values);
}

Job job_in(const Json& line) {
  Job job{.formula = line.at("formula"), .origin = "case " + line.at("id").get<std::string>()};
  for (const auto& [name, input] : line.at("inputs").items()) {
    job.inputs.push_back(input.is_object() ? array_in(name, input)
                                           : Argument::scalar(name, scalar_in(input)));
  }
  return job;
}

void check_values(const Backend& backend, const Json& line) {
  const Job job = job_in(line);
  const Argument expected = array_in("", line);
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
    CHECK(report.find(line.at("error").get<std::string>()) != std::string::npos);
    if (line.contains("column")) CHECK(error.column() == line.at("column").get<std::size_t>());
  }
}

void check_cases(std::string_view needs) {
  for_each_backend([&](const Backend& backend) {
    for (const std::string& text : testing::read_lines(CUEXPR_TEST_DATA "/cases.jsonl")) {
      const Json line = Json::parse(text);
      if (line.at("needs").get<std::string>() != needs) continue;
      CAPTURE(text);
      if (line.contains("error")) {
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
