// Where a batch's call runs, with its rows brought there.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "api/batch/columns.hpp"
#include "api/batch/programs.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/batch/batch_code.hpp"
#include "backend/host/progress.hpp"

namespace cuexpr::batch {

struct Loaded {
  BatchLaunch launch;
  std::shared_ptr<cuda::UploadedBatch> code;  ///< Null on the CPU, or with nothing to do.
};

class ResidentInputs {
 public:
  /// Chooses the device for about `passes` runs of `programs`, and makes it current. `output` is
  /// null for a fit. All must outlive the resident.
  ResidentInputs(const Columns& columns, const Programs& programs, int passes, const ArrayView* output,
       const CallOptions& options);

  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  [[nodiscard]] Device device() const { return gpu_ ? Device::Gpu : Device::Cpu; }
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
  [[nodiscard]] Place place() const { return gpu_ ? Place::Device : Place::Host; }
  void run(const Loaded& loaded, const compiler::BatchArguments& arguments,
           host::Progress& progress) const;

  const CallOptions& options_;
  std::optional<int> gpu_;
  std::optional<cuda::DeviceScope> scope_;
  int threads_;
  std::vector<backend::OwnedArray> copies_;
  compiler::BatchArguments arguments_;
};

}  // namespace cuexpr::batch
