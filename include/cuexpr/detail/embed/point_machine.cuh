// The interpreter for a few points, inside a user's kernel or on the host.
#pragma once

#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/kernels/switch/interpreter.cuh>

namespace cuexpr::detail {

template <class Cell, int Count>
struct PointLayout : TileLayout<Cell, Count, 1, 1> {
  using Chunk = Packet<Cell, Count>;

  static CUEXPR_INLINE Chunk* slot(Chunk* slots, UInt32 number) {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isLocal(slots));  // nvcc cannot see that across the call
#endif
    return slots + number - 1;
  }
};

/// Stands in for a Tile. An instruction's "address" is the index of an argument or of an output, or
/// the negative place of a parameter.
template <class Layout>
struct PointTile {
  using Chunk = typename Layout::Chunk;
  static constexpr Storage native = Layout::cell_bytes == 4 ? Storage::Bits32 : Storage::Bits64;

  Chunk* slots;
  const void* arguments;
  void* outputs;

  [[nodiscard]] CUEXPR_INLINE Chunk* slot(UInt32 number) const {
    return Layout::slot(slots, number);
  }
  [[nodiscard]] CUEXPR_INLINE Chunk* spill(UInt64 number) const {
    return slot(frame_slots + 1 + static_cast<UInt32>(number));
  }

  template <Storage Kind>
  CUEXPR_INLINE void load(UInt64 index, Rows<Layout>& rows) const {
    const auto place = static_cast<Int64>(index);
    if constexpr (Kind == native)
      rows.read((place < 0 ? slots : static_cast<const Chunk*>(arguments)) + place);
  }
  template <Storage Kind>
  CUEXPR_INLINE void store(UInt64 index, const Rows<Layout>& rows) const {
    if constexpr (Kind == native) {
      if (outputs != nullptr) rows.write(static_cast<Chunk*>(outputs) + index);
    }
  }
};

/// One copy serves every call in a kernel, which keeps the user's build short.
template <class Layout>
CUEXPR_NOINLINE typename Layout::Chunk run_points(const Instruction* code,
                                                  typename Layout::Chunk* frame,
                                                  const void* arguments, void* outputs) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(code));
#endif
  return interpret<Layout>(PointTile<Layout>{frame, arguments, outputs}, {code, 0}).chunks[0];
}

}  // namespace cuexpr::detail
