// The body of a Batch.
#pragma once

#include <cuexpr/batch.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "api/batch/parsed.hpp"
#include "api/batch/programs.hpp"
#include "api/batch/resident_inputs.hpp"
#include "support/recent_cache.hpp"

namespace cuexpr::detail {

/// What the copies of a Batch share: the parsed texts, and what recent calls made of them.
class BatchState {
 public:
  BatchState(std::vector<std::string> formulas, BatchOptions options)
      : parsed_(std::move(formulas), std::move(options)) {}
  BatchState(const batch::Parsed& model, const batch::Parsed::Read& read) : parsed_(model, read) {}

  [[nodiscard]] const batch::Parsed& parsed() const { return parsed_; }

  /// From a small cache, or compiled now.
  [[nodiscard]] std::shared_ptr<const batch::Programs> programs(
      batch::Goal goal, DType dtype, const batch::Columns& columns, const CallOptions& options,
      fitting::Objective objective = {}) const;

  /// Every formula, ready to run on these inputs. It is the last call's if nothing has changed
  /// since.
  [[nodiscard]] std::shared_ptr<const batch::Loaded> load(
      const std::shared_ptr<const batch::Programs>& programs, const batch::Columns& columns,
      std::span<const double> values, const batch::ResidentInputs& resident) const;

 private:
  struct LoadKey {
    std::shared_ptr<const batch::Programs> programs;
    std::vector<compiler::Cell> cells;  // the columns', and then the values' bits
    Device device = Device::Cpu;
    int device_index = 0;
    std::int64_t rows = 0;

    bool operator==(const LoadKey&) const = default;
  };
  batch::Parsed parsed_;
  support::RecentCache<batch::Purpose, const batch::Programs> programs_{4};
  support::RecentCache<LoadKey, const batch::Loaded> last_load_{1};
};

}  // namespace cuexpr::detail

namespace cuexpr::batch {

/// A batch and its inputs for one call, in which tables and shifts have inputs of their own.
struct Call {
  Call(std::shared_ptr<const detail::BatchState> given, Inputs given_inputs);

  std::shared_ptr<const detail::BatchState> state;
  Inputs inputs;
};

}  // namespace cuexpr::batch
