// Folds whole lines in a line kernel, in the order of folding.hpp, and tells every member the
// result.
#pragma once

#include <cuexpr/kernels/common/warp_records.cuh>
#include <cuexpr/kernels/jit/line_seat.cuh>

namespace cuexpr::detail {

/// `is_associative` says that the tree makes no difference, as long as the rows keep their order.
template <int Which, class Cell, int Cells = cells_of(static_cast<Fold>(Which))>
struct LineFolder : WarpFolder<Folder<static_cast<Fold>(Which)>, Cell> {
  static constexpr auto kind = static_cast<Fold>(Which);
  static constexpr bool is_associative = kind != Fold::AddReals && kind != Fold::MultiplyReals;
  using Warp = WarpFolder<Folder<kind>, Cell>;
  using Value = typename Warp::Value;

  static __device__ __forceinline__ Value enter(Cell cell, int /*column*/) {
    return Warp::enter(cell);
  }
  static __device__ __forceinline__ UInt64 cell(Value value, int /*index*/) {
    return Warp::leave(value);
  }

  template <int Bit, int End>
  static __device__ __forceinline__ Value across(Value own, int /*lane*/) {
    CUEXPR_UNROLL
    for (int bit = Bit; bit < End; bit *= 2) own = Warp::join(own, __shfl_xor_sync(~0U, own, bit));
    return own;
  }
};

template <class Record>
struct RecordLineFolder : RecordFolder<Record> {
  using Value = Record;

  static __device__ __forceinline__ Value identity() { return Record::identity(); }
  static __device__ __forceinline__ UInt64 cell(Value value, int index) {
    return value.cell(index);
  }

  template <int Bit, int End>
  static __device__ __forceinline__ Value across(Value own, int lane) {
    CUEXPR_NO_UNROLL
    for (int bit = Bit; bit < End; bit *= 2) {
      const Record other = swapped<false>(own, bit);
      const bool is_upper = (lane & bit) != 0;
      own = Record::join(is_upper ? other : own, is_upper ? own : other);
    }
    return own;
  }
};

template <int Which, class Cell>
struct LineFolder<Which, Cell, Moments::cells> : RecordLineFolder<Moments> {
  static constexpr bool is_associative = false;

  static __device__ __forceinline__ Moments enter(Cell cell, int /*column*/) {
    return Moments::of(real_in(cell), static_cast<Fold>(Which));
  }
};

template <int Which, class Cell>
using PeakOf = Peak<decltype(value_in<Which>(Cell{})), int>;

template <int Which, class Cell>
struct LineFolder<Which, Cell, Peak<double>::cells> : RecordLineFolder<PeakOf<Which, Cell>> {
  static constexpr bool is_associative = true;

  static __device__ __forceinline__ PeakOf<Which, Cell> enter(Cell cell, int column) {
    return {column, value_in<Which>(cell)};
  }
};

/// Shared memory through which the warps of a line join their results. All folds use the same.
template <class Shape>
struct WarpResults {
  static constexpr int in_line = 2 * power_of_two_below(LineSeat<Shape>::warps_in_line);
  static constexpr int count = Shape::block_lines * in_line;

  /// One for each warp of each line, or else one for each line.
  template <class Value>
  static __device__ __forceinline__ Value* of(bool whole_lines) {
    return reinterpret_cast<Value*>(memory() + (whole_lines ? count : 0));
  }

 private:
  static __device__ __forceinline__ Moments* memory() {
    __shared__ Moments room[count + Shape::block_lines];
    return room;
  }
};

/// Waits for the whole cluster, and then sees its writes to shared memory. The wait acquires by
/// default. The arrival's own release would order global memory too, which is far slower than this
/// fence.
__device__ __forceinline__ void sync_cluster() {
  asm volatile(
      "fence.release.sync_restrict::shared::cta.cluster;"
      "barrier.cluster.arrive.relaxed;"
      "barrier.cluster.wait;" ::
          : "memory");
}

/// One fold of one line. The whole block, or cluster, must call `finish`.
template <class Shape, int Which, class Cell>
class LineFold {
 public:
  using Seat = LineSeat<Shape>;
  using Folder = LineFolder<Which, Cell>;
  using Value = typename Folder::Value;

  /// A binary counter of steps: level n holds the fold of 2^n that awaits its twin. It is the
  /// caller's, since an object with an array that is indexed at run time cannot stay in registers.
  using Counter = Value[24];

  __device__ __forceinline__ explicit LineFold(Counter& waiting) : waiting_(waiting) {}

  template <class T>
  __device__ __forceinline__ void set(int item, T value) {
    run_[item] = to_cell<Cell>(value);
  }

  __device__ __forceinline__ void end_step(const Seat& seat, int step) {
    Value value = fold_run(seat.column(step), seat.count(step));
    if constexpr (!Shape::walks) {
      total_ = value;
    } else if constexpr (Folder::is_associative) {
      total_ = Folder::join(total_, value);
    } else {
      int level = 0;
      for (; (step >> level & 1) != 0; ++level) value = Folder::join(waiting_[level], value);
      waiting_[level] = value;
    }
  }

  __device__ __forceinline__ void finish(const Seat& seat) {
    if constexpr (Shape::walks && !Folder::is_associative) {
      for (int rest = seat.steps(); rest != 0; rest &= rest - 1)
        total_ = Folder::join(waiting_[__ffs(rest) - 1], total_);
    }
    total_ = Folder::template across<Seat::lanes_apart, Seat::lanes_apart * Seat::members_in_warp>(
        total_, seat.lane);
    if constexpr (Shape::cluster > 1) {
      join_blocks(seat);
    } else if constexpr (Seat::warps_in_line > 1) {
      join_warps(seat);
    }
  }

  [[nodiscard]] __device__ __forceinline__ UInt64 cell(int index) const {
    return Folder::cell(total_, index);
  }

 private:
  /// The two trees share all their whole branches, so a ragged line costs only a few more joins.
  [[nodiscard]] __device__ __forceinline__ Value fold_run(int column, int count) const {
    const auto row = [&](int item) { return Folder::enter(run_[item], column + item); };
    const auto join = [](Value a, Value b) { return Folder::join(a, b); };
    Value value = pairwise<Shape::run>(row, join);
    if constexpr (Shape::tail > 0) {
      const Value ragged = pairwise<Shape::tail>(row, join);
      if (count < Shape::run) value = ragged;
    }
    return count > 0 ? value : Folder::identity();
  }

  __device__ __forceinline__ void join_warps(const Seat& seat) {
    using Results = WarpResults<Shape>;
    Value* const of_warps = Results::template of<Value>(false);
    Value* const of_lines = Results::template of<Value>(true);
    if (seat.member % Seat::members_in_warp == 0) {
      of_warps[seat.team * Results::in_line + seat.member / Seat::members_in_warp] = total_;
    }
    __syncthreads();
    for (int at = static_cast<int>(threadIdx.x); at - seat.lane < Results::count;
         at += Seat::threads) {
      const bool exists = at < Results::count && at % Results::in_line < Seat::warps_in_line;
      const Value line = Folder::template across<1, Results::in_line>(
          exists ? of_warps[at] : Folder::identity(), seat.lane);
      if (exists && at % Results::in_line == 0) of_lines[at / Results::in_line] = line;
    }
    __syncthreads();
    total_ = of_lines[seat.team];
  }

  /// Each block's first warp reads the results of all the cluster's warps, from their own blocks.
  __device__ __forceinline__ void join_blocks(const Seat& seat) {
    constexpr int warps = Shape::cluster * Seat::warps_in_line;
    constexpr int in_lane = (2 * power_of_two_below(warps) - 1) / lanes_in_warp + 1;
    Value* const of_warps = WarpResults<Shape>::template of<Value>(false);
    Value* const of_line = WarpResults<Shape>::template of<Value>(true);
    const auto result = [&](int warp) {
      if (warp >= warps) return Folder::identity();
      const Value* place = of_warps + warp % Seat::warps_in_line;
      asm("mapa.u64 %0, %0, %1;" : "+l"(place) : "r"(warp / Seat::warps_in_line));
      return *place;
    };

    if (seat.lane == 0) of_warps[seat.member / lanes_in_warp] = total_;
    sync_cluster();
    if (seat.member < lanes_in_warp) {
      const Value part = pairwise<in_lane>(
          result, [](Value a, Value b) { return Folder::join(a, b); }, seat.lane * in_lane);
      const Value line = Folder::template across<1, lanes_in_warp>(part, seat.lane);
      if (seat.lane == 0) *of_line = line;
    }
    sync_cluster();
    total_ = *of_line;
  }

  Cell run_[Shape::run];
  Value total_ = Folder::identity();
  Value* waiting_;
};

}  // namespace cuexpr::detail
