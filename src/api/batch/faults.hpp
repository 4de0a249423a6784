// The errors of a batch's single formulas, which don't stop the others.
#pragma once

#include <cuexpr/batch.hpp>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

namespace cuexpr::batch {

/// Collects the errors of single formulas, from any thread.
class Faults {
 public:
  explicit Faults(std::vector<BatchError> earlier = {}) : errors_(std::move(earlier)) {}

  /// Returns whether `work` succeeded.
  template <class Work>
  bool attempt(std::size_t index, const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      const std::scoped_lock lock{mutex_};
      errors_.emplace_back(index, error);
      return false;
    }
  }

  /// All of them, by index. Throws the first, unless bad formulas are skipped.
  std::vector<BatchError> finish(const BatchOptions& options) && {
    std::ranges::sort(errors_, {}, &BatchError::index);
    if (!errors_.empty() && !options.skip_bad) throw BatchError{errors_.front()};
    return std::move(errors_);
  }

 private:
  std::mutex mutex_;
  std::vector<BatchError> errors_;
};

}  // namespace cuexpr::batch
