// NumPy's validation sets: inputs of twenty maths functions, with their right outputs.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "conformance/harness/failures.hpp"
#include "support/corpus.hpp"
#include "support/lines.hpp"

namespace cuexpr::conformance {
namespace {

Number from_hex(DType type, const std::string& text) {
  const std::uint64_t bits = std::stoull(text, nullptr, 16);
  if (type == DType::Float64) return std::bit_cast<double>(bits);
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// Returns the number of values checked. A line is `dtype,input,output,ulperrortol`.
std::size_t check_function(const Backend& backend, const std::string& function, DType type,
                           const std::vector<std::string>& lines) {
  const Ulps cuda = find_operation(function, 1)->cuda;
  const int stated = type == DType::Float32 ? cuda.float32 : cuda.float64;
  std::vector<Number> inputs;
  std::vector<Range> expected;
  for (const std::string& line : lines) {
    const std::vector<std::string> fields = testing::split(line, ",");
    if (!fields[0].ends_with(name_of(type))) continue;
    const int steps = std::max(std::stoi(fields.at(3)), backend.dispatch ? stated : 0);
    inputs.push_back(from_hex(type, fields[1]));
    expected.push_back(Range::around(type, from_hex(type, fields[2]), steps));
  }
  const Job job{.formula = function + "(x)", .inputs = {Argument::array("x", type, inputs)}};
  const Result result = run(backend, job).front();
  compare_rows(job, "", result, expected, "NumPy's validation set");
  return result.values.size();
}

TEST_CASE("NumPy's validation sets" * doctest::test_suite("umath")) {
  const auto corpus = testing::corpus_or_skip();
  if (!corpus) return;
  for_each_backend([&](const Backend& backend) {
    std::size_t checked = 0;
    for (const auto& file : std::filesystem::directory_iterator{*corpus / "umath"}) {
      const std::string function = testing::split(file.path().stem().string(), "-").back();
      const std::vector<std::string> lines = testing::read_lines(file.path());
      checked += check_function(backend, function, DType::Float32, lines);
      checked += check_function(backend, function, DType::Float64, lines);
    }
    CHECK(checked == 26'610);
  });
}

}  // namespace
}  // namespace cuexpr::conformance
