// The time from a string that the process has never seen to a finished result on the GPU.
#include <stdexcept>

#include "benchmark_main.hpp"
#include "suite.hpp"
#include "timing.hpp"

namespace {

constexpr std::size_t rows = std::size_t{1} << 20U;
constexpr int repeats = 301;

void measure() {
  suite::Data<float> data{rows};
  const auto evaluate = [&](const std::string& text) {
    cuexpr::Formula{text}.evaluate(data.inputs(), data.result);
    cuexpr::synchronize();
  };
  fmt::print("{} float32 rows\n{:14} {:>16}\n", rows, "formula", "first result us");
  for (const suite::Case& test : suite::cases()) {
    // Each text is a different program, with a result too close to the suite's to fail the check.
    std::vector<std::string> texts(repeats);
    for (int repeat = 0; repeat < repeats; ++repeat) {
      texts[repeat] = fmt::format("{}+{}e-12", test.formula, repeat + 1);
    }
    suite::run_compiled(test.name, data);
    suite::poison(data.result);
    evaluate(test.formula + "+1e-13");
    if (!data.result_is_right()) throw std::runtime_error{test.name + " gave a wrong result"};
    const double seconds =
        suite::host_seconds(repeats, [&](int repeat) { evaluate(texts[repeat]); });
    fmt::print("{:14} {:16.1f}\n", test.name, 1e6 * seconds);
  }
}

}  // namespace

int main() { return suite::run_on_gpu(measure); }
