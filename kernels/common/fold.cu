// Joins the partial results that an earlier kernel's tiles left. All strategies share it.
#include <cuexpr/kernels/common/warp_records.cuh>

#include <cuexpr/kernels/launch.hpp>

namespace cuexpr::kernels {
namespace {

using detail::UInt64;
using Seat = detail::Seat<FoldJob::width, FoldJob::chunks>;

__device__ Seat seat_in(const FoldJob& job) {
  return {job.tiling, static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y),
          static_cast<int>(threadIdx.x)};
}

__device__ const UInt64* run_in(const detail::ArrayMap& source, const Seat& seat, int chunk) {
  return detail::global_at<const UInt64>(source.address +
                                         seat.line_of(chunk) * source.line_stride) +
         seat.column_of(chunk);
}

template <class Record>
__global__ void fold_partial_records(const __grid_constant__ FoldJob job) {
  const Seat seat = seat_in(job);
  detail::RecordFolder<Record>::fold(
      job.targets, seat, static_cast<int>(threadIdx.x), [&](int chunk, int item) {
        return Record::from_cells(
            [&](int index) { return run_in(job.sources[index], seat, chunk)[item]; });
      });
}

__global__ void fold_partials(const __grid_constant__ FoldJob job) {
  const int lane = static_cast<int>(threadIdx.x);
  const Seat seat = seat_in(job);
  const UInt64 identity = detail::identity_of(job.fold, false);
  detail::Packet<UInt64, FoldJob::width> cells[FoldJob::chunks];
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < FoldJob::chunks; ++chunk) {
    const auto* first = run_in(job.sources[0], seat, chunk);
    CUEXPR_UNROLL
    for (int item = 0; item < FoldJob::width; ++item) {
      cells[chunk].items[item] = item < seat.count(chunk) ? first[item] : identity;
    }
  }
  detail::visit_fold(job.fold, [&](auto folder) {
    detail::fold_tile<decltype(folder), UInt64>(job.targets[0], seat, lane,
                                                [&](int chunk) { return cells[chunk]; });
  });
}

}  // namespace

const void* fold_kernel(detail::Fold fold) {
  if (!gives_record(fold)) return reinterpret_cast<const void*>(fold_partials);
  return detail::visit_record(fold, [](auto record) {
    return reinterpret_cast<const void*>(fold_partial_records<decltype(record)>);
  });
}

}  // namespace cuexpr::kernels
