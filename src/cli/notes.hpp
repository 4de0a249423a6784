// What the commands say on standard error while they work, and afterwards.
#pragma once

#include <cuexpr/array_view.hpp>

#include <chrono>
#include <cstdint>

namespace cuexpr::cli {

/// A line that a terminal shows once the work has taken a moment. It is erased at the end.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// `done` goes from 0 to 1.
  void show_share(double done);

 private:
  bool is_due();

  std::chrono::steady_clock::time_point next_;
  bool is_terminal_;
  bool is_shown_ = false;
};

struct NonFiniteCount {
  std::int64_t nans = 0;
  std::int64_t infinities = 0;

  /// Takes a contiguous host array of any type, and passes over its missing values.
  void add(const ArrayView& results);
  /// Writes a note, unless all were finite.
  void report() const;

 private:
  void add_complex(const ArrayView& results);
};

}  // namespace cuexpr::cli
