#include <cuexpr/cuexpr.h>
#include <doctest/doctest.h>
#include <cuexpr/device_array.hpp>

#include <array>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

using OwnedFormula = std::unique_ptr<cuexpr_formula, decltype(&cuexpr_free_formula)>;

OwnedFormula parse_in_c(const char* text, const cuexpr_formula_options* options = nullptr) {
  cuexpr_formula* formula = nullptr;
  REQUIRE(cuexpr_parse(text, options, &formula) == CUEXPR_OK);
  return {formula, cuexpr_free_formula};
}

void check_failure(cuexpr_status status, cuexpr_status expected, const std::string& words) {
  const std::string report = cuexpr_error_message();
  INFO(report, ", for want of: ", words);
  CHECK(status == expected);
  CHECK(report.find(words) != std::string::npos);
}

constexpr std::int64_t three = 3;

cuexpr_array three_doubles(const char* name, const double* data, int place = CUEXPR_ON_HOST) {
  return {name, data, CUEXPR_FLOAT64, place, 1, &three, nullptr, nullptr, 0};
}

TEST_CASE("C gets an error's kind, report and position, each thread its own") {
  const OwnedFormula earlier = parse_in_c("1");
  cuexpr_formula* formula = earlier.get();
  check_failure(cuexpr_parse("a = 1\nb + sine(a)", nullptr, &formula), CUEXPR_NAME_ERROR, "'sin'");
  CHECK(formula == nullptr);
  std::thread{[&] {
    CHECK(std::string{cuexpr_error_message()}.empty());
    check_failure(cuexpr_parse("(", nullptr, &formula), CUEXPR_SYNTAX_ERROR, "(");
  }}.join();
  CHECK(cuexpr_error_line() == 2);
  CHECK(cuexpr_error_column() == 5);
  CHECK((cuexpr_check_gpu() == CUEXPR_OK) == why_no_gpu().empty());
}

TEST_CASE("C evaluates with strides, masks, numbers and several outputs") {
  const OwnedFormula formula = parse_in_c("scaled = k*x; total = sum(scaled, axis=0)");
  const char* const* names = nullptr;
  std::size_t count = 0;
  REQUIRE(cuexpr_variables(formula.get(), &names, &count) == CUEXPR_OK);
  CHECK(std::vector<std::string>(names, names + count) == std::vector<std::string>{"k", "x"});

  const std::array<float, 6> by_columns{1, 2, 3, 4, 5, 6};
  const std::array<bool, 6> gaps{false, true, false, false, false, false};
  const std::array<std::int64_t, 2> shape{2, 3};
  const std::array<std::int64_t, 2> strides{4, 8};
  const auto array = [&](const char* name, const void* data, int dtype) {
    return cuexpr_array{name, data, dtype, CUEXPR_ON_HOST, 2, shape.data(), nullptr, nullptr, 0};
  };
  const cuexpr_array mask = array(nullptr, gaps.data(), CUEXPR_BOOL);
  std::array inputs{array("x", by_columns.data(), CUEXPR_FLOAT32), cuexpr_array{}};
  inputs[0].strides = strides.data();
  inputs[0].mask = &mask;
  inputs[1].name = "k";
  inputs[1].number = 2;

  cuexpr_result_info info{};
  REQUIRE(cuexpr_result(formula.get(), inputs.data(), 2, "scaled", &info) == CUEXPR_OK);
  CHECK((info.dtype == CUEXPR_FLOAT32 && info.may_be_missing == 1 && info.rank == 2));
  CHECK(info.shape[1] == 3);

  std::array<float, 6> scaled{};
  std::array<bool, 6> scaled_gaps{};
  std::array<double, 3> total{};
  const cuexpr_array output_mask = array(nullptr, scaled_gaps.data(), CUEXPR_BOOL);
  std::array outputs{array("scaled", scaled.data(), CUEXPR_FLOAT32),
                     three_doubles(nullptr, total.data())};
  outputs[0].mask = &output_mask;
  REQUIRE(cuexpr_evaluate(formula.get(), inputs.data(), 2, outputs.data(), 2, nullptr) ==
          CUEXPR_OK);
  CHECK(scaled[2] == 10);
  CHECK(scaled_gaps == gaps);
  CHECK(total == std::array<double, 3>{6, 8, 22});
}

TEST_CASE("C's options reach the formula and the call") {
  const cuexpr_formula_options in_float{CUEXPR_FLOAT32, 0};
  std::array<double, 3> values{1, 2, 3};
  const cuexpr_array x = three_doubles("x", values.data());
  const cuexpr_array out = three_doubles("", values.data());
  const cuexpr_call_options on_cpu{nullptr, CUEXPR_CPU, 1};
  CHECK(cuexpr_evaluate(parse_in_c("x/3", &in_float).get(), &x, 1, &out, 1, &on_cpu) == CUEXPR_OK);
  CHECK(values[0] == 1.0F / 3);
}

TEST_CASE("null pointers and unusable fields are errors in C, and write nothing") {
  const OwnedFormula owner = parse_in_c("x + 1");
  const cuexpr_formula* const formula = owner.get();
  const auto refused = [](cuexpr_status status, const char* words) {
    check_failure(status, CUEXPR_ARGUMENT_ERROR, words);
  };
  cuexpr_formula* unmade = nullptr;
  const char* const* names = nullptr;
  std::size_t count = 0;
  refused(cuexpr_parse(nullptr, nullptr, &unmade), "text is a null");
  refused(cuexpr_parse("1", nullptr, nullptr), "formula is a null");
  refused(cuexpr_variables(nullptr, &names, &count), "formula is a null");
  refused(cuexpr_variables(formula, nullptr, &count), "names is a null");
  refused(cuexpr_variables(formula, &names, nullptr), "count is a null");
  cuexpr_free_formula(nullptr);

  std::array<double, 3> values{};
  const cuexpr_array x = three_doubles("x", values.data());
  const cuexpr_array out = three_doubles(nullptr, values.data());
  const cuexpr_call_options no_device{nullptr, 7, 0};
  refused(cuexpr_result(formula, &x, 1, nullptr, nullptr), "info is a null");
  refused(cuexpr_evaluate(nullptr, &x, 1, &out, 1, nullptr), "formula is a null");
  refused(cuexpr_evaluate(formula, nullptr, 1, &out, 1, nullptr), "inputs is a null");
  refused(cuexpr_evaluate(formula, &x, 1, nullptr, 1, nullptr), "outputs is a null");
  refused(cuexpr_evaluate(formula, &x, -1, &out, 1, nullptr), "count of inputs");
  refused(cuexpr_evaluate(formula, &x, 1, &out, 0, nullptr), "output");
  refused(cuexpr_evaluate(formula, &x, 1, &out, 1, &no_device), "7 is not a device");
  check_failure(cuexpr_evaluate(formula, nullptr, 0, &out, 1, nullptr), CUEXPR_NAME_ERROR, "'x'");

  const auto with = [&](auto field, auto value) {
    cuexpr_array spoilt = x;
    spoilt.*field = value;
    return cuexpr_evaluate(formula, &spoilt, 1, &out, 1, nullptr);
  };
  refused(with(&cuexpr_array::name, nullptr), "name is a null");
  refused(with(&cuexpr_array::data, nullptr), "'x': an array of 3 elements has a null");
  refused(with(&cuexpr_array::shape, nullptr), "'x': shape is a null");
  refused(with(&cuexpr_array::dtype, 0), "'x': 0 is not an array's dtype");
  refused(with(&cuexpr_array::dtype, 16), "16 is not an array's dtype");
  refused(with(&cuexpr_array::place, 2), "2 is not a place");
  refused(with(&cuexpr_array::rank, 33), "limit is 32");
  CHECK(values == std::array<double, 3>{});
}

TEST_CASE("C calls a function at a point, with just its counts") {
  const std::array arguments{"x", "y"};
  const std::array outputs{"product", "ratio"};
  const auto make = [](const char* const* names, std::size_t count, cuexpr_function** function,
                       const char* const* results = nullptr, std::size_t result_count = 0) {
    return cuexpr_make_function(parse_in_c("product = x*y; ratio = x/y").get(), names, count,
                                results, result_count, function);
  };
  cuexpr_function* function = nullptr;
  check_failure(make(arguments.data(), 1, &function), CUEXPR_NAME_ERROR, "'y'");
  check_failure(make(nullptr, 2, &function), CUEXPR_ARGUMENT_ERROR, "arguments is a null");
  check_failure(make(arguments.data(), 2, nullptr), CUEXPR_ARGUMENT_ERROR, "function is a null");
  const std::array<const char*, 2> with_null{"x", nullptr};
  check_failure(make(with_null.data(), 2, &function), CUEXPR_ARGUMENT_ERROR, "name is a null");
  REQUIRE(make(arguments.data(), 2, &function, outputs.data(), 2) == CUEXPR_OK);

  const std::array<double, 2> point{6, 3};
  std::array<double, 2> got{};
  const auto refused = [](cuexpr_status status, const char* words) {
    check_failure(status, CUEXPR_ARGUMENT_ERROR, words);
  };
  refused(cuexpr_call(function, point.data(), 1, got.data(), 2), "2 arguments, not 1");
  refused(cuexpr_call(function, point.data(), 2, got.data(), 1), "2 outputs, not 1");
  refused(cuexpr_call(function, nullptr, 2, got.data(), 2), "arguments is a null");
  refused(cuexpr_call(function, point.data(), 2, nullptr, 2), "outputs is a null");
  refused(cuexpr_call(nullptr, point.data(), 2, got.data(), 2), "function is a null");
  CHECK(cuexpr_call(function, point.data(), 2, got.data(), 2) == CUEXPR_OK);
  CHECK(got == std::array<double, 2>{18, 2});
  cuexpr_free_function(function);
  cuexpr_free_function(nullptr);
}

TEST_CASE("C evaluates device arrays on a stream" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  auto* const per_thread = reinterpret_cast<Stream>(2);  // NOLINT(performance-no-int-to-ptr)
  DeviceArray<double> values{std::vector<double>{1, 2, 6}, per_thread};
  const cuexpr_array x = three_doubles("x", values.data(), CUEXPR_ON_DEVICE);
  const cuexpr_array out = three_doubles(nullptr, values.data(), CUEXPR_ON_DEVICE);
  const cuexpr_call_options options{per_thread, CUEXPR_AUTO, 0};
  CHECK(cuexpr_evaluate(parse_in_c("x - mean(x)").get(), &x, 1, &out, 1, &options) == CUEXPR_OK);
  CHECK(cuexpr_synchronize(per_thread) == CUEXPR_OK);
  CHECK(values.to_host() == std::vector<double>{-2, -1, 3});
}

}  // namespace
}  // namespace cuexpr::testing
