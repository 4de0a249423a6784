// Joins the sums of a batch's runs, in the order of folding.hpp.
#include <cuexpr/kernels/batch/job.hpp>

namespace cuexpr::kernels {
namespace {

__global__ void join_runs(const __grid_constant__ TotalsJob job) {
  const unsigned sum = blockIdx.x * blockDim.x + threadIdx.x;
  const bool exists = sum < job.sums;
  const auto at = [&](unsigned run) -> double& { return job.runs[run * job.sums + sum]; };
  for (unsigned apart = 1; apart < job.run_count; apart *= 2) {
    for (unsigned run = 2 * apart * threadIdx.y; exists && run + apart < job.run_count;
         run += 2 * apart * blockDim.y) {
      at(run) += at(run + apart);
    }
    __syncthreads();
  }
  if (exists && threadIdx.y == 0) job.totals[job.places[sum]] = at(0);
}

}  // namespace

const void* totals_kernel() { return reinterpret_cast<const void*>(join_runs); }

}  // namespace cuexpr::kernels
