// Many small fits on a GPU, each run from start to end inside one compiled kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/fitting.hpp"

namespace cuexpr::cuda::jit {

/// Gives the address on the device at which a table's elements lie side by side.
using PlaceTable = std::function<const void*(const ArrayView& table)>;

/// Whether a fit belongs to one thread, which reads best with neighbouring fits side by side.
/// Otherwise it belongs to a warp. The number of fits has no say, so that it changes no bits.
constexpr bool has_thread_for_each_fit(std::int64_t points) { return points <= 1024; }

struct FitKernel {
  std::string source{};  ///< It has none of the user's names or numbers.
  std::vector<std::byte> parameter{};
  std::int64_t threads = 0;
};

/// Needs no GPU.
FitKernel write_fit_kernel(const backend::ManyFits& fits,
                           const PlaceTable& place_table = &ArrayView::data);

/// Infinite if their kernel cannot be compiled.
double seconds_to_compile_fits(const backend::Workload& work);

/// Compiles that kernel, unless it is cached, and queues it.
void run_fits(const backend::ManyFits& fits, const PlaceTable& place_table, Stream stream);

}  // namespace cuexpr::cuda::jit
