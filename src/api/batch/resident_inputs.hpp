// A batch's inputs on the device that its call runs on, and the runs of its programs over them.
#pragma once

#include <memory>
#include <vector>

#include "api/batch/columns.hpp"
#include "api/batch/programs.hpp"
#include "backend/backend.hpp"

namespace cuexpr::batch {

struct Loaded {
  BatchLaunch launch;
  std::unique_ptr<backend::PreparedBatch> prepared;  ///< Null with nothing to do.
};

class ResidentInputs {
 public:
  /// Chooses the device for about `passes` runs of `programs`, and makes it current. `output` is
  /// null for a fit. All must outlive this object.
  ResidentInputs(const Columns& columns, const Programs& programs, int passes,
                 const ArrayView* output, const CallOptions& options);

  [[nodiscard]] Device device() const { return context_->device(); }
  [[nodiscard]] int device_index() const { return context_->index(); }
  [[nodiscard]] backend::OwnedArray allocate(DType dtype, const Shape& shape) const {
    return {dtype, shape, *context_, options_};
  }
  /// The columns' own, but for the addresses of tables.
  [[nodiscard]] const std::vector<compiler::Cell>& cells() const { return cells_; }
  [[nodiscard]] int threads() const { return threads_; }
  /// For evaluating a lone formula here.
  [[nodiscard]] CallOptions side_options() const;
  /// A column that is an array, as one axis here.
  [[nodiscard]] ArrayView rows_of(std::uint32_t column, DType dtype) const;

  [[nodiscard]] Loaded load(BatchLaunch launch) const;
  /// `output` is contiguous.
  void write_values(const Loaded& loaded, const ArrayView& output, host::Progress& progress) const;
  /// Each output's sum, here.
  [[nodiscard]] backend::OwnedArray sum(const Loaded& loaded, host::Progress& progress) const;

 private:
  const CallOptions& options_;
  std::unique_ptr<backend::Context> context_;
  int threads_;
  std::vector<compiler::Cell> cells_;
  std::deque<backend::OwnedArray> copies_;
  compiler::BatchArguments arguments_;
};

}  // namespace cuexpr::batch
