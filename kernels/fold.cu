// Joins the partial results that an earlier kernel's tiles left. All strategies share it.
#include <cuexpr/detail/warp_fold.cuh>

#include "kernels/launch.hpp"

namespace cuexpr::kernels {
namespace {

__global__ void fold_partials(const __grid_constant__ FoldJob job) {
  using detail::UInt64;
  const int lane = static_cast<int>(threadIdx.x);
  const detail::Seat<FoldJob::width, FoldJob::chunks> seat{
      job.tiling, detail::Int64{blockIdx.x} * blockDim.y + threadIdx.y, lane};
  UInt64 cells[FoldJob::chunks][FoldJob::width]{};
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < FoldJob::chunks; ++chunk) {
    const UInt64* first = detail::global_at<const UInt64>(
        job.source.address + seat.line_of(chunk) * job.source.line_stride);
    first += seat.column_of(chunk);
    CUEXPR_UNROLL
    for (int item = 0; item < FoldJob::width; ++item) {
      if (item < seat.count(chunk)) cells[chunk][item] = first[item];
    }
  }
  detail::visit_fold(job.fold, [&](auto folder) {
    detail::fold_tile<decltype(folder)>(job.tiling, job.target, seat, lane, [&](int chunk) {
      return [&, chunk](int item) { return cells[chunk][item]; };
    });
  });
}

}  // namespace

const void* fold_kernel() { return reinterpret_cast<const void*>(fold_partials); }

}  // namespace cuexpr::kernels
