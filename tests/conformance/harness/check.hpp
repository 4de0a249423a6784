// Comparisons of a back end with the reference evaluator.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "conformance/harness/job.hpp"

namespace cuexpr::conformance {

/// How many of the compared rows could have shown a fault.
struct Tally {
  std::size_t rows = 0;
  std::size_t sharp_rows = 0;

  Tally& operator+=(const Tally& other) {
    rows += other.rows;
    sharp_rows += other.sharp_rows;
    return *this;
  }
  [[nodiscard]] double sharp_part() const {
    return static_cast<double>(sharp_rows) / static_cast<double>(rows);
  }
};

/// Checks the type, shape and values of every output, or that the library refuses the job if the
/// language does.
Tally check(const Backend& backend, const Job& job);

/// Checks each of `expressions` over the inputs and options of `setting`. They go into as few
/// formulas as can be, since a back end may have to compile each.
void check_each(const Backend& backend, const Job& setting,
                const std::vector<std::string>& expressions);

}  // namespace cuexpr::conformance
