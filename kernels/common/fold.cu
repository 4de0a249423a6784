// Joins the partial results that an earlier kernel's tiles left. All strategies share it.
#include <cuexpr/kernels/common/warp_fold.cuh>

#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {
namespace {

__global__ void fold_partials(const __grid_constant__ FoldJob job) {
  using detail::UInt64;
  const int lane = static_cast<int>(threadIdx.x);
  const detail::Seat<FoldJob::width, FoldJob::chunks> seat{
      job.tiling, static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y), lane};
  const UInt64 identity = detail::identity_of(job.fold, false);
  detail::Packet<UInt64, FoldJob::width> cells[FoldJob::chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < FoldJob::chunks; ++chunk) {
    const UInt64* first = detail::global_at<const UInt64>(
        job.source.address + seat.line_of(chunk) * job.source.line_stride);
    first += seat.column_of(chunk);
    CUEXPR_UNROLL
    for (int item = 0; item < FoldJob::width; ++item) {
      cells[chunk].items[item] = item < seat.count(chunk) ? first[item] : identity;
    }
  }
  detail::visit_fold(job.fold, [&](auto folder) {
    detail::fold_tile<decltype(folder), UInt64>(job.target, seat, lane,
                                                [&](int chunk) { return cells[chunk]; });
  });
}

}  // namespace

const void* fold_kernel() { return reinterpret_cast<const void*>(fold_partials); }

}  // namespace cuexpr::kernels
