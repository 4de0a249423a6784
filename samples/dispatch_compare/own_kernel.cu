#include "own_kernel.hpp"

#include <cuexpr/device.cuh>

#include <cstdio>
#include <memory>

#include "one_row.cuh"
#include "timing.hpp"

namespace compare {
namespace {

constexpr int most_columns = 8;
constexpr int rows_a_thread = 4;

template <class T>
struct Columns {
  const T* at[most_columns];
};

// Specialising drops the loads of the columns that the formula doesn't use.
template <class T>
__global__ void call_on_rows(cuexpr::FunctionView<T> function, Columns<T> columns, T* output,
                             std::size_t rows) {
  const auto row_of = [](int turn) {
    return (std::size_t{blockIdx.x} * rows_a_thread + turn) * block_size + threadIdx.x;
  };
  T arguments[rows_a_thread][most_columns];
#pragma unroll
  for (int turn = 0; turn < rows_a_thread; ++turn) {
    for (int column = 0; column < most_columns; ++column)
      arguments[turn][column] = columns.at[column][row_of(turn) < rows ? row_of(turn) : 0];
  }
#pragma unroll
  for (int turn = 0; turn < rows_a_thread; ++turn) {
    T result[1] = {};
    function(arguments[turn], result);
    if (row_of(turn) < rows) output[row_of(turn)] = result[0];
  }
}

template <class T>
Contender specialised_for(const Job& job) {
  std::vector<std::string> names;
  Columns<T> columns{};
  for (const auto& [name, value] : job.inputs) {
    const auto& array = std::get<cuexpr::ArrayView>(value);
    if (array.dtype() != job.output.dtype() || array.dtype() != cuexpr::dtype_of<T>)
      throw std::runtime_error{"the result is not of the columns' type"};
    if (names.size() == most_columns) throw std::runtime_error{"there are more than 8 columns"};
    std::fill(columns.at + names.size(), std::end(columns.at), static_cast<const T*>(array.data()));
    names.push_back(name);
  }
  auto* const output = static_cast<T*>(const_cast<void*>(job.output.data()));
  const auto rows = static_cast<std::size_t>(job.output.size());

  std::shared_ptr<cuexpr::DeviceFunction<T>> function;
  cuexpr::LaunchInfo info;
  const double setup = suite::host_seconds(1, [&](int) {
    function = std::make_shared<cuexpr::DeviceFunction<T>>(cuexpr::Formula{job.formula}, names);
    info = cuexpr::specialise(call_on_rows<T>, function->view(), columns, output, rows);
  });
  if (!info.is_specialised) throw std::runtime_error{info.why_interpreted};
  const auto blocks = static_cast<unsigned>(rows / (std::size_t{rows_a_thread} * block_size) + 1);
  return {{.strategy = Strategy::Specialised,
           .setup_milliseconds = 1e3 * setup,
           .registers = info.registers},
          [=] {
            cuexpr::launch(call_on_rows<T>, {blocks, block_size}, function->view(), columns, output,
                           rows);
          }};
}

}  // namespace

std::optional<Contender> from_own_kernel(const Job& job) try {
  const bool is_narrow = job.output.dtype() == cuexpr::DType::Float32;
  return is_narrow ? specialised_for<float>(job) : specialised_for<double>(job);
} catch (const std::runtime_error& error) {
  std::fprintf(stderr, "note: the specialised kernel is left out: %s\n", error.what());
  return std::nullopt;
}

}  // namespace compare
