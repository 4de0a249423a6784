#include "contenders.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "own_kernel.hpp"
#include "textbook.hpp"
#include "timing.hpp"

namespace compare {
namespace {

constexpr int setup_repeats = 5;  // their median leaves out the first, which loads the kernel

/// The same job on the first few rows.
Job shortened(const Job& job) {
  const cuexpr::Shape shape{std::min<std::int64_t>(job.output.size(), few_rows)};
  Job brief{job.formula,
            {},
            {const_cast<void*>(job.output.data()), job.output.dtype(), shape, job.output.place()}};
  for (const cuexpr::Input& input : job.inputs) {
    const auto& array = std::get<cuexpr::ArrayView>(input.value);
    brief.inputs.emplace_back(input.name,
                              cuexpr::ArrayView{array.data(), array.dtype(), shape, array.place()});
  }
  return brief;
}

Contender from_library(const Job& job, Strategy strategy, cuexpr::Dispatch dispatch) {
  const cuexpr::CallOptions options{.dispatch = dispatch};
  const Job brief = shortened(job);
  cuexpr::synchronize();
  // A second Formula would find its compiled kernel in the library's cache.
  const int repeats = strategy == Strategy::Jit ? 1 : setup_repeats;
  const double setup = suite::host_seconds(repeats, [&](int) {
    const cuexpr::Formula fresh{brief.formula};
    fresh.evaluate(brief.inputs, brief.output, options);
    cuexpr::synchronize();
  });

  const cuexpr::Formula formula{job.formula};
  const int registers = formula.warm_up(job.inputs, job.output, options).registers;
  return {{.strategy = strategy, .setup_milliseconds = 1e3 * setup, .registers = registers},
          [&job, formula, options] { formula.evaluate(job.inputs, job.output, options); }};
}

Contender from_textbook(const Job& job) {
  void* output = const_cast<void*>(job.output.data());
  const auto rows = static_cast<std::size_t>(job.output.size());
  const double setup = suite::host_seconds(setup_repeats, [&](int) {
    const textbook::Machine fresh{textbook::compile(job.formula, job.inputs)};
    fresh.run(output, std::min(rows, few_rows));
    cuexpr::synchronize();
  });

  const auto machine =
      std::make_shared<textbook::Machine>(textbook::compile(job.formula, job.inputs));
  return {{.strategy = Strategy::Textbook,
           .setup_milliseconds = 1e3 * setup,
           .registers = machine->registers()},
          [machine, output, rows] { machine->run(output, rows); }};
}

}  // namespace

bool start_jit() {
  cuexpr::DeviceArray<int> numbers{std::vector<int>(few_rows)};
  cuexpr::DeviceArray<int> output(few_rows);
  try {
    // Every measured formula reads floats, so none can share this one's kernel.
    const double seconds = suite::host_seconds(1, [&](int) {
      cuexpr::Formula{"n + 1"}.evaluate({{"n", numbers}}, output,
                                        {.dispatch = cuexpr::Dispatch::Jit});
      cuexpr::synchronize();
    });
    fmt::print("Loading NVRTC and compiling a first kernel took {:.0f} ms.\n", 1e3 * seconds);
    return true;
  } catch (const cuexpr::Error& error) {
    fmt::print(stderr, "note: jit is left out: {}\n", error.what());
    return false;
  }
}

std::vector<Contender> contenders_for(const Job& job, bool with_jit) {
  std::vector<Contender> contenders;
  if (with_jit) contenders.push_back(from_library(job, Strategy::Jit, cuexpr::Dispatch::Jit));
  if (auto own = with_jit ? from_own_kernel(job) : std::nullopt)
    contenders.push_back(*std::move(own));
  contenders.push_back(from_library(job, Strategy::Switch, cuexpr::Dispatch::Switch));
  contenders.push_back(from_library(job, Strategy::Pointers, cuexpr::Dispatch::Pointers));
  contenders.push_back(from_library(job, Strategy::Virtual, cuexpr::Dispatch::Virtual));
  try {
    contenders.push_back(from_textbook(job));
  } catch (const textbook::TooLarge& error) {
    fmt::print(stderr, "note: the formula is too large for the textbook machine: {}\n",
               error.what());
  }
  return contenders;
}

}  // namespace compare
