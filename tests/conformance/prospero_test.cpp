// Fidget's prospero.vm: thousands of exact operations, with over a hundred values live at once.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/values.hpp"
#include "support/corpus.hpp"
#include "support/corpus_formulas.hpp"

namespace cuexpr::conformance {
namespace {

using Line = testing::VmLine;

template <class T>
T compute(const std::string& opcode, T a, T b) {
  if (opcode == "add") return a + b;
  if (opcode == "sub") return a - b;
  if (opcode == "mul") return a * b;
  if (opcode == "neg") return -a;
  if (opcode == "square") return a * a;
  if (opcode == "sqrt") return std::sqrt(a);
  const bool a_first = a == b ? std::signbit(a) : a < b;
  return a_first == (opcode == "min") ? a : b;
}

/// Runs the file's own lines, with none of the reference evaluator.
template <class T>
std::vector<Range> evaluate_directly(const std::vector<Line>& lines,
                                     const std::vector<Argument>& grid) {
  std::map<std::string, std::vector<T>> values;
  for (const Line& line : lines) {
    const std::string& opcode = line.at(1);
    std::vector<T>& result = values[line[0]];
    if (opcode.starts_with("var-")) {
      const std::vector<Number>& input = grid.at(opcode == "var-x" ? 0 : 1).values;
      result.assign(input.begin(), input.end());
    } else if (opcode == "const") {
      result.assign(grid[0].values.size(), static_cast<T>(value_of(read_scalar(line.at(2)))));
    } else {
      const std::vector<T>& a = values.at(line.at(2));
      const std::vector<T>& b = values.at(line.back());
      for (std::size_t row = 0; row < a.size(); ++row) {
        result.push_back(compute(opcode, a[row], b[row]));
      }
    }
  }
  std::vector<Range> rows;
  for (const T value : values.at(lines.back()[0])) rows.push_back(Range::exactly(value));
  return rows;
}

template <class T>
void check_prospero(const Backend& backend, const std::vector<Line>& lines) {
  constexpr DType type = dtype_of<T>;
  std::vector<Number> axis;
  for (int step = -18; step <= 18; ++step) axis.push_back(convert(type, step / 18.0L));
  Job job{
      .inputs = combinations({Argument::array("x", type, axis), Argument::array("y", type, axis)}),
      .origin = "prospero.vm"};
  job.formula = testing::formula_of(lines);

  const Result result = run(backend, job).front();
  CHECK(name_of(result.dtype) == name_of(type));
  CHECK(result.values.size() == axis.size() * axis.size());
  compare_rows(job, "", result, evaluate_directly<T>(lines, job.inputs), "the file's own lines");
}

TEST_CASE("prospero, bit for bit" * doctest::test_suite("corpus")) {
  const auto corpus = testing::corpus_or_skip();
  if (!corpus) return;
  const std::vector<Line> lines = testing::read_vm(*corpus / "prospero.vm");
  for_each_backend([&](const Backend& backend) {
    check_prospero<float>(backend, lines);
    check_prospero<double>(backend, lines);
  });
}

}  // namespace
}  // namespace cuexpr::conformance
