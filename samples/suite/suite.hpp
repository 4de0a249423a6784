// The eight benchmark formulas, their data, and the same formulas as compiled kernels.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace suite {

struct Case {
  std::string name;
  std::string formula;
};

/// The lines of benchmarks.tsv.
std::vector<Case> cases();

/// Fills `array` with values drawn uniformly from [0.2, 1].
template <class T>
void fill_random(cuexpr::DeviceArray<T>& array, unsigned seed);

/// Fills `array` with NaN, so that a row that is never written cannot pass a check.
template <class T>
void poison(cuexpr::DeviceArray<T>& array);

/// The rows in which `got` is NaN, or is not within `tolerance * (1 + |expected|)`.
template <class T>
std::size_t count_differences(const cuexpr::DeviceArray<T>& got,
                              const cuexpr::DeviceArray<T>& expected, double tolerance);

/// The inputs a, b, c and d, and arrays for a result and for what it should be.
template <class T>
struct Data {
  explicit Data(std::size_t rows) : result(rows), expected(rows) {
    for (unsigned column = 0; column < columns.size(); ++column) {
      columns[column] = cuexpr::DeviceArray<T>(rows);
      fill_random(columns[column], column);
    }
  }

  [[nodiscard]] cuexpr::Inputs inputs() const {
    return {{"a", columns[0]}, {"b", columns[1]}, {"c", columns[2]}, {"d", columns[3]}};
  }

  /// The compiled kernels contract multiplies and adds, so they differ by more than one rounding.
  [[nodiscard]] bool result_is_right() const {
    return count_differences(result, expected, sizeof(T) == 4 ? 2e-5 : 1e-13) == 0;
  }

  std::array<cuexpr::DeviceArray<T>, 4> columns;
  cuexpr::DeviceArray<T> result;
  cuexpr::DeviceArray<T> expected;
};

/// Queues the hand-written kernel of the case `name`, which writes `data.expected`. The number of
/// rows must be a multiple of 4.
template <class T>
void run_compiled(std::string_view name, Data<T>& data);

/// The registers that each thread of that kernel uses.
template <class T>
int compiled_registers(std::string_view name);

}  // namespace suite
