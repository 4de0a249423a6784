// The fixed part of a generated kernel that folds a whole array in C order, when its memory runs
// the other way. The library holds this file as text.
//
// The rows fall into periods, which lie side by side in memory. A thread folds one branch of the
// tree, a run of 32 rows, and its neighbours fold runs of the next periods. Unless the period is a
// multiple of 32, those runs start at different depths in their periods. So each thread loads its
// run rotated, which keeps the warp's loads together, and turns it back before it folds.
#pragma once

#include <cuexpr/kernels/jit/frame.cuh>
#include <cuexpr/kernels/jit/line_folds.cuh>

namespace cuexpr::detail {

/// It has the members of a MappedTile that a reduction needs. The tiling's lines are the periods.
template <int Width, int Chunks>
class TransposedTile {
 public:
  static constexpr int run = Width * Chunks;

  __device__ __forceinline__ TransposedTile(const Tiling& tiling, unsigned block_size)
      : tiling_(tiling) {
    const auto block = static_cast<int>(blockIdx.x);
    const int strip = tiling.tiles_across.into(block);
    const Int64 period = tiling.first_line + threadIdx.x % lanes_in_warp +
                         (block - strip * tiling.tiles_across.length) * lanes_in_warp;
    const Int64 start = period * tiling.tile_columns - tiling.first_column;
    rotation_ = static_cast<int>(-start & (run - 1));
    const auto nth =
        static_cast<int>(strip * (block_size / lanes_in_warp) + threadIdx.x / lanes_in_warp);
    const int depth = rotation_ + nth * run;
    const bool exists =
        depth < tiling.tile_columns && start + depth >= 0 && start + depth < tiling.columns;
    column_ = exists ? static_cast<int>(start + depth) : 0;
    count_ = exists ? tiling.columns - column_ : 0;
  }

  /// No array's fastest digit is shorter than a run, so a run has at most one jump.
  template <int Kind>
  __device__ __forceinline__ void load(Elements<Kind, Width> (&chunks)[Chunks], int array) const {
    using Element = typename CodecOf<Kind>::Element;
    const ArrayMap& map = tiling_.maps()[array];
    const Offset first = Offset::of_column(tiling_, map, column_);
    const UInt64 before_jump = map.address + first.bytes;
    UInt64 after_jump = before_jump;
    if (first.room < run) {
      after_jump = map.address + Offset::of_column(tiling_, map, column_ + first.room).bytes -
                   first.room * first.stride;
    }
    CUEXPR_UNROLL
    for (int place = 0; place < run; ++place) {
      const int item = (place - rotation_) & (run - 1);
      const UInt64 address = (item < first.room ? before_jump : after_jump) + item * first.stride;
      chunks[place / Width].packet.items[place % Width] =
          item < count_ ? *global_at<const Element>(address) : Element{};
    }
  }

  template <int Which, int Kind>
  __device__ __forceinline__ void reduce(Elements<Kind, Width> (&chunks)[Chunks], int array) const {
    using Cell = typename CodecOf<Kind>::Element;
    using Folder = LineFolder<Which, Cell>;
    using Value = typename Folder::Value;
    if (count_ == 0) return;
    Packet<Cell, run> cells;
    CUEXPR_UNROLL
    for (int place = 0; place < run; ++place)
      cells.items[place] = chunks[place / Width].packet.items[place % Width];
    CUEXPR_UNROLL
    for (int bit = 1; bit < run; bit *= 2) {
      const Packet<Cell, run> before = cells;
      CUEXPR_UNROLL
      for (int place = 0; place < run; ++place) {
        cells.items[place] =
            (rotation_ & bit) != 0 ? before.items[(place + bit) % run] : before.items[place];
      }
    }

    const auto row = [&](int item) { return Folder::enter(cells.items[item], column_ + item); };
    const auto row_or_none = [&](int item) {
      return item < count_ ? row(item) : Folder::identity();
    };
    const auto join = [](Value a, Value b) { return Folder::join(a, b); };
    const Value total = count_ >= run ? pairwise<run>(row, join) : pairwise<run>(row_or_none, join);
    constexpr auto fold = static_cast<Fold>(Which);
    CUEXPR_UNROLL
    for (int index = 0; index < cells_of(fold); ++index) {
      const ArrayMap& target = tiling_.maps()[array + index];
      const Int64 origin = gives_peak(fold) && index == 0 ? tiling_.first_column : 0;
      *global_at<UInt64>(target.address + column_ / run * target.column_stride) =
          Folder::cell(total, index) + origin;
    }
  }

 private:
  const Tiling& tiling_;
  int rotation_;
  int column_;
  int count_;  // how many rows exist from `column_` on
};

}  // namespace cuexpr::detail
