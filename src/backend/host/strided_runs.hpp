// Cuts a window of an array with any axes into blocks of runs, each of which two strides describe.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "compiler/arguments.hpp"

namespace cuexpr::host {

struct Span {
  std::int64_t count = 1;
  std::int64_t stride = 0;    ///< In the array, in bytes.
  std::int64_t row_step = 0;  ///< Among the window's rows, which are numbered line after line.
};

/// `outer.count` runs of `inner.count` elements.
struct StridedRuns {
  std::uint64_t address = 0;
  std::int64_t first_row = 0;
  Span outer;
  Span inner;

  /// Whether each run lies side by side both in the array and among the rows.
  [[nodiscard]] bool has_dense_runs(std::int64_t element_bytes) const {
    return inner.row_step == 1 && inner.stride == element_bytes;
  }

  /// Calls `visit(address, row)` with the start of each run.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (std::int64_t run = 0; run < outer.count; ++run) {
      visit(address + run * outer.stride, first_row + run * outer.row_step);
    }
  }
};

inline std::byte* memory_at(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The indices from `index` on, `most` at most, that differ only in one digit. The digits below it
/// must already be divided out of `index`.
inline Span span_along(const compiler::Axes& axes, std::size_t digit, std::int64_t index,
                       std::int64_t most, std::int64_t row_step) {
  if (digit >= axes.size()) return {most, 0, row_step};
  const compiler::Axis& axis = axes[digit];
  if (digit + 1 < axes.size()) {
    index %= axis.length;
    most = std::min(most, axis.length - index);
  }
  if (axis.jumps() && index < axis.jump.at) most = std::min(most, axis.jump.at - index);
  return {most, axis.stride, row_step};
}

/// The same elements, in the runs that are quickest to copy: long ones, and along the memory.
inline StridedRuns with_best_runs(StridedRuns runs) {
  constexpr std::int64_t short_run = 8;
  Span& outer = runs.outer;
  Span& inner = runs.inner;
  if (outer.count == 1) return runs;
  if (outer.row_step == inner.count && outer.stride == inner.count * inner.stride) {
    inner.count *= outer.count;
    outer.count = 1;
    return runs;
  }
  const bool lies_across = outer.stride != 0 && std::abs(outer.stride) < std::abs(inner.stride);
  if (outer.count >= short_run && (inner.count < short_run || lies_across)) std::swap(outer, inner);
  return runs;
}

/// Calls `visit(runs)` until every row of the window has been in one.
template <class Visit>
void for_each_runs(const compiler::Array& array, const compiler::Window& window, Visit visit) {
  for (std::int64_t line = 0; line < window.lines;) {
    const std::int64_t at_line = window.first_line + line;
    const Span down = span_along(array.lines, 0, at_line, window.lines - line, window.columns);
    for (std::int64_t column = 0; column < window.columns;) {
      const std::int64_t at_column = window.first_column + column;
      const std::int64_t left = window.columns - column;
      StridedRuns runs{array.address_at(at_line, at_column), line * window.columns + column, down,
                       span_along(array.columns, 0, at_column, left, 1)};
      const std::int64_t run = runs.inner.count;
      if (down.count == 1 && run < left && run == array.columns.front().length) {
        // Within one line, whole runs of the first digit follow each other along the second.
        runs.outer = span_along(array.columns, 1, at_column / run, left / run, run);
        column += run * runs.outer.count;
      } else {
        column += run;
      }
      visit(with_best_runs(runs));
    }
    line += down.count;
  }
}

}  // namespace cuexpr::host
