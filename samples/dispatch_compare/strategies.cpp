// The first experiment: one formula for all rows, under each strategy.
#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "contenders.hpp"
#include "experiments.hpp"
#include "gpu_timing.hpp"
#include "report.hpp"
#include "same_bits.hpp"
#include "suite.hpp"

namespace compare {
namespace {

using cuexpr::DType;

/// An output whose type is known only at run time.
struct Buffer {
  void* data;
  DType dtype;
  std::size_t rows;

  [[nodiscard]] cuexpr::ArrayView view() const {
    return {data, dtype, {static_cast<std::int64_t>(rows)}, cuexpr::Place::Device};
  }
};

/// Fills `reference` with the result of switch, whose bits every other strategy must give.
void make_reference(const cuexpr::Formula& formula, const cuexpr::Inputs& inputs,
                    const Buffer& reference) {
  poison(reference.data, reference.dtype, reference.rows, Poison::Reference);
  formula.evaluate(inputs, reference.view(), {.dispatch = cuexpr::Dispatch::Switch});
}

/// Checks and times each strategy that can run any formula.
void add_timings(Comparison& comparison, const cuexpr::Formula& formula,
                 const cuexpr::Inputs& inputs, const Buffer& reference, bool with_jit) {
  const auto& [wanted, dtype, rows] = reference;
  cuexpr::DeviceArray<std::byte> got(rows * cuexpr::size_of(dtype));
  const Job job{formula.text(), inputs, Buffer{got.data(), dtype, rows}.view()};
  comparison.bytes = rows * (formula.variables({""}).size() * cuexpr::size_of(comparison.dtype) +
                             cuexpr::size_of(dtype));

  for (Contender& contender : contenders_for(job, with_jit)) {
    poison(got.data(), dtype, rows, Poison::Candidate);
    contender.run();
    if (const std::size_t wrong = count_different_bits(got.data(), wanted, dtype, rows)) {
      throw std::runtime_error{fmt::format("{} in {}: {} differs from switch in {} of {} rows",
                                           comparison.name, cuexpr::name_of(comparison.dtype),
                                           name_of(contender.timing.strategy), wrong, rows)};
    }
    contender.timing.milliseconds = suite::gpu_milliseconds_briefly(contender.run);
    comparison.timings.push_back(contender.timing);
  }
}

void record(std::vector<Comparison>& comparisons, Comparison comparison) {
  print_comparison(comparison, comparisons.empty());
  comparisons.push_back(std::move(comparison));
}

/// A functor is compiled with the program, so its set-up is only a launch.
template <class T>
Timing time_functor(const std::string& name, suite::Data<T>& data) {
  suite::Data<T> few{few_rows};
  const double setup = suite::host_seconds(5, [&](int) {
    suite::run_compiled(name, few);
    cuexpr::synchronize();
  });
  return {.strategy = Strategy::Functor,
          .milliseconds = suite::gpu_milliseconds([&] { suite::run_compiled(name, data); }),
          .setup_milliseconds = 1e3 * setup,
          .registers = suite::compiled_registers<T>(name)};
}

template <class T>
void add_suite(std::vector<Comparison>& comparisons, std::size_t rows, bool with_jit) {
  constexpr DType dtype = cuexpr::dtype_of<T>;
  suite::Data<T> data{rows};
  const cuexpr::Inputs inputs = data.inputs();
  const Buffer reference{data.result.data(), dtype, rows};
  for (const suite::Case& test : suite::cases()) {
    const cuexpr::Formula formula{test.formula};
    suite::poison(data.expected);
    suite::run_compiled(test.name, data);
    make_reference(formula, inputs, reference);
    if (!data.result_is_right()) {
      throw std::runtime_error{fmt::format("{} in {}: switch differs from the functor", test.name,
                                           cuexpr::name_of(dtype))};
    }
    Comparison comparison{test.name, dtype, rows, 0, {time_functor(test.name, data)}};
    add_timings(comparison, formula, inputs, reference, with_jit);
    record(comparisons, std::move(comparison));
  }
}

template <class T>
void add_formula(std::vector<Comparison>& comparisons, const cuexpr::Formula& formula,
                 std::size_t rows, bool with_jit) {
  std::vector<cuexpr::DeviceArray<T>> columns;
  cuexpr::Inputs inputs;
  for (const std::string& name : formula.variables({""})) {
    cuexpr::DeviceArray<T>& column = columns.emplace_back(rows);
    suite::fill_random(column, static_cast<unsigned>(inputs.size()));
    inputs.emplace_back(name, column);
  }
  const DType result_type = formula.result(inputs).dtype;
  cuexpr::DeviceArray<std::byte> wanted(rows * cuexpr::size_of(result_type));
  const Buffer reference{wanted.data(), result_type, rows};
  make_reference(formula, inputs, reference);

  Comparison comparison{"formula", cuexpr::dtype_of<T>, rows, 0, {}};
  add_timings(comparison, formula, inputs, reference, with_jit);
  record(comparisons, std::move(comparison));
}

}  // namespace

std::vector<Comparison> compare_on_suite(std::size_t rows) {
  const bool with_jit = start_jit();
  std::vector<Comparison> comparisons;
  add_suite<float>(comparisons, rows, with_jit);
  add_suite<double>(comparisons, rows, with_jit);
  return comparisons;
}

std::vector<Comparison> compare_on_formula(const cuexpr::Formula& formula, std::size_t rows) {
  const bool with_jit = start_jit();
  std::vector<Comparison> comparisons;
  add_formula<float>(comparisons, formula, rows, with_jit);
  add_formula<double>(comparisons, formula, rows, with_jit);
  return comparisons;
}

}  // namespace compare
