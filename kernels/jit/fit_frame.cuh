// The fixed part of a generated kernel that runs whole fits. A fit belongs to one thread, or to a
// warp, whose lanes share its points and each run the same solver on the same sums.
#pragma once

#include <cuexpr/kernels/jit/fit_job.hpp>
#include <cuexpr/kernels/jit/frame.cuh>

namespace cuexpr::detail::fit {

/// Sums the terms of a fit's points. The compiler drops those whose sums the caller doesn't read.
template <class Point, int Lanes, class Solver, class Real, int Sums>
__device__ __forceinline__ void sum_points(const Job& job, const UInt64* values, Int64 fit,
                                           const Solver& solver, Real (&sums)[Sums]) {
  const int lane = threadIdx.x % Lanes;
  const auto own_points = static_cast<int>((job.points - lane + Lanes - 1) / Lanes);
  UInt64 at[Point::arrays];
  Point::seek(values, at, fit, lane);
  // Few warps fit beside the solver's registers, so each keeps several points' loads in flight.
  // A point stays in its registers, since a move would wait for its load.
  constexpr int ahead = 3;
  Point points[ahead] = {};
  CUEXPR_UNROLL
  for (int nth = 0; nth < ahead; ++nth) {
    if (nth < own_points) points[nth].load(values, at);
  }
  CUEXPR_NO_UNROLL
  for (int left = own_points; left > 0; left -= ahead) {
    CUEXPR_UNROLL
    for (int nth = 0; nth < ahead; ++nth) {
      if (nth >= left) return;
      points[nth].add(values, solver, sums);
      if (nth + ahead < left) points[nth].load(values, at);
    }
  }
}

template <int Lanes, int Count, class Real>
__device__ __forceinline__ void share_sums(Real* sums) {
  CUEXPR_UNROLL
  for (int distance = 1; distance < Lanes; distance *= 2) {
    CUEXPR_UNROLL
    for (int at = 0; at < Count; ++at) sums[at] += __shfl_xor_sync(~0U, sums[at], distance);
  }
}

/// A `Point` loads one point's inputs from addresses that it then advances, and adds its terms to
/// the sums, in the order that ManyFits has them. They and the solver are in `Real`, and the
/// records in `Stored`.
template <class Point, class Real, class Stored, int Count, int Sums, int Lanes>
__device__ __forceinline__ void run_fits(const Job& job, const Start* starts,
                                         const UInt64* values) {
  const Int64 fit = (Int64{blockIdx.x} * job_block_size + threadIdx.x) / Lanes;
  if (fit >= job.count) return;

  Marquardt<Real, FixedSize<Count>> solver{{}, job.settings};
  const auto start = [&](int index) {
    return static_cast<Real>(starts[index].each ? starts[index].each[fit] : starts[index].common);
  };
  CUEXPR_UNROLL
  for (int i = 0; i < Count; ++i) solver.start(i, start(3 * i), start(3 * i + 1), start(3 * i + 2));
  Real first[Sums] = {};
  Real* const totals = first + Sums - total_count;
  sum_points<Point, Lanes>(job, values, fit, solver, first);
  share_sums<Lanes, total_count>(totals);
  solver.take_totals({totals[0], totals[1], totals[2], totals[3]});

  constexpr int taken = (Sums - total_count) / 2;
  bool needs_mending = false;
  CUEXPR_NO_UNROLL
  while (!solver.done()) {
    Real sums[taken];
    const auto pass = [&](int first_sum) {
      Real all[Sums] = {};
      sum_points<Point, Lanes>(job, values, fit, solver, all);
      CUEXPR_UNROLL
      for (int at = 0; at < taken; ++at) sums[at] = all[first_sum + at];
      share_sums<Lanes, taken>(sums);
    };
    if (!needs_mending && !solver.has_basis()) {
      pass(taken);
      needs_mending = need_mending(sums, taken);
    }
    if (needs_mending || solver.has_basis()) pass(0);
    solver.take(sums);
  }
  if (threadIdx.x % Lanes != 0) return;
  solver.report([&](int place, Real number) {
    static_cast<Stored*>(job.records)[place * job.count + fit] = static_cast<Stored>(number);
  });
}

}  // namespace cuexpr::detail::fit
