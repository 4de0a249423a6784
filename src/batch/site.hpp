// Where a batch's call runs, with its rows brought there.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "batch/columns.hpp"
#include "batch/programs.hpp"
#include "cuda/api.hpp"
#include "cuda/member_code.hpp"
#include "host/progress.hpp"

namespace cuexpr::batch {

struct Loaded {
  Crew crew;
  std::shared_ptr<cuda::MemberCode> code;  ///< Null on the CPU, or with nothing to do.
};

class Site {
 public:
  /// Chooses the device for about `passes` runs of `programs`, and makes it current. `output` is
  /// null for a fit. All must outlive the site.
  Site(const Columns& columns, const Programs& programs, int passes, const ArrayView* output,
       const CallOptions& options);

  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  [[nodiscard]] Device device() const { return gpu_ ? Device::Gpu : Device::Cpu; }
  [[nodiscard]] int threads() const { return threads_; }
  /// For evaluating a lone formula here.
  [[nodiscard]] CallOptions side_options() const;
  /// A column that is an array, as one axis here.
  [[nodiscard]] ArrayView rows_of(std::uint32_t column, DType dtype) const;

  [[nodiscard]] Loaded load(Crew crew) const;
  /// `output` is contiguous.
  void write_values(const Loaded& loaded, const ArrayView& output, host::Progress& progress) const;
  /// Each output's sum, here.
  [[nodiscard]] runtime::OwnedArray sum(const Loaded& loaded, host::Progress& progress) const;

 private:
  [[nodiscard]] Place place() const { return gpu_ ? Place::Device : Place::Host; }
  void run(const Loaded& loaded, const compiler::MemberArguments& arguments,
           host::Progress& progress) const;

  const CallOptions& options_;
  std::optional<int> gpu_;
  std::optional<cuda::DeviceScope> scope_;
  int threads_;
  std::vector<runtime::OwnedArray> copies_;
  compiler::MemberArguments arguments_;
};

}  // namespace cuexpr::batch
