// The state of one thread's interpreter, and its access to slots and arrays.
#pragma once

#include <cuexpr/detail/ops/storage.hpp>
#include <cuexpr/detail/vm/bytecode.hpp>

namespace cuexpr::detail {

/// How a tile of rows is dealt to `Lanes` threads: each has `Chunks` runs of `Width` adjacent
/// rows, and the threads' runs lie side by side, so that a warp's accesses are contiguous both in
/// an array and in a slot. Arithmetic touches only a thread's own rows, and needs no barrier.
template <class CellType, int Width, int Chunks, int Lanes>
struct TileLayout {
  using Cell = CellType;
  using Chunk = Packet<Cell, Width>;
  static constexpr int cell_bytes = sizeof(Cell);
  static constexpr int width = Width;
  static constexpr int chunks = Chunks;
  static constexpr int lanes = Lanes;
  static constexpr int chunks_in_tile = Chunks * Lanes;
  static constexpr int rows = Width * chunks_in_tile;
  /// A layout that sets this has a `call_user(tile, call)`.
  static constexpr bool has_user_functions = false;
  /// And one that sets this, a `transfer(tile, slot_number, call)`.
  static constexpr bool has_transfers = false;
  /// And one that sets this, a `spread(tile, slot_number, call, accumulator)`.
  static constexpr bool has_spreads = false;

  /// A thread's part of the first slot. A kernel's layout replaces these two.
  using Slots = Chunk*;
  static CUEXPR_INLINE Chunk* slot(Slots slots, UInt32 number) {
    return slots + std::size_t{number - 1} * chunks_in_tile;
  }
};

/// A GPU needs the type to know that one wide access will do. A CPU takes any alignment.
template <class T>
CUEXPR_INLINE void copy_aligned(void* target, const void* source) {
#ifdef __CUDA_ARCH__
  *static_cast<T*>(target) = *static_cast<const T*>(source);
#else
  memcpy(target, source, sizeof(T));
#endif
}

/// Hides where a value came from. nvcc then neither works it out again, nor narrows its load, nor
/// moves arithmetic on it out of a handler and into the dispatch loop.
template <class Unsigned>
CUEXPR_INLINE Unsigned opaque(Unsigned value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof value == 4) asm volatile("" : "+r"(value));
  if constexpr (sizeof value == 8) asm volatile("" : "+l"(value));
#endif
  return value;
}

using InstructionWords = Packet<UInt64, 2>;

/// An Instruction in registers. Its fields are unpacked by the handler that uses them.
struct Decoded {
  Opcode opcode;
  UInt32 slots;
  UInt64 value;

  static CUEXPR_INLINE Decoded of(const InstructionWords& words) {
    return {opaque(static_cast<UInt32>(words.items[0])), static_cast<UInt32>(words.items[0] >> 32U),
            opaque(words.items[1])};
  }

  [[nodiscard]] CUEXPR_INLINE UInt32 save() const { return slot(0); }
  [[nodiscard]] CUEXPR_INLINE UInt32 load() const { return slot(1); }
  [[nodiscard]] CUEXPR_INLINE UInt32 operand() const { return slot(2); }
  [[nodiscard]] CUEXPR_INLINE UInt32 second() const { return slot(3); }

  [[nodiscard]] CUEXPR_INLINE UInt32 slot(UInt32 field) const {
#ifdef __CUDA_ARCH__
    return __byte_perm(opaque(slots), 0, 0x4440U + field);
#else
    return (slots >> (8 * field)) & 0xffU;
#endif
  }
};

/// A place in a program. It counts bytes in 32 bits, so that a GPU needs no address arithmetic.
struct Cursor {
  const Instruction* code;
  UInt32 offset;

  static CUEXPR_INLINE Cursor at(const Instruction* code, int index) {
    return {code, static_cast<UInt32>(index * sizeof(Instruction))};
  }

  [[nodiscard]] CUEXPR_INLINE InstructionWords load() const {
    InstructionWords words;
    copy_aligned<InstructionWords>(&words, reinterpret_cast<const char*>(code) + offset);
    return words;
  }
  CUEXPR_INLINE void advance() { offset = opaque<UInt32>(offset + sizeof(Instruction)); }

  CUEXPR_INLINE Decoded take() {
    const Decoded decoded = Decoded::of(load());
    advance();
    return decoded;
  }
};

/// For a program in global memory, which tends to run in too few warps to hide a load. It loads
/// each instruction a step early, and so also one beyond the last. Small changes here make ptxas
/// wait for that load at once, so time any with `benchmark_corpus`.
struct LookAheadCursor {
  Cursor cursor;
  InstructionWords next;

  static CUEXPR_INLINE LookAheadCursor at(const Instruction* code, int index) {
    const Cursor cursor = Cursor::at(code, index);
    return {cursor, cursor.load()};
  }

  CUEXPR_INLINE Decoded take() {
    const InstructionWords words = next;
    cursor.advance();
    next = cursor.load();
    return Decoded::of(words);
  }
};

/// One cell for each of a thread's rows.
template <class Layout>
struct Rows {
  typename Layout::Chunk chunks[Layout::chunks];

  template <class Visit>
  static CUEXPR_INLINE void for_each(Visit visit) {
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
      CUEXPR_UNROLL
      for (int item = 0; item < Layout::width; ++item) visit(chunk, item);
    }
  }

  /// Tells nvcc that every cell has a new value, made from the old one or not. Without this at the
  /// end of each handler, it keeps two copies of the accumulator and moves them at every dispatch.
  template <bool FromOld = true>
  CUEXPR_INLINE void redefine() {
#ifdef __CUDA_ARCH__
    for_each([&](int chunk, int item) {
      auto& cell = chunks[chunk].items[item];
      if constexpr (Layout::cell_bytes == 4 && FromOld) asm volatile("" : "+r"(cell));
      if constexpr (Layout::cell_bytes == 8 && FromOld) asm volatile("" : "+l"(cell));
      if constexpr (Layout::cell_bytes == 4 && !FromOld) asm volatile("" : "=r"(cell));
      if constexpr (Layout::cell_bytes == 8 && !FromOld) asm volatile("" : "=l"(cell));
    });
#endif
  }

  CUEXPR_INLINE void fill(typename Layout::Cell cell) {
    for_each([&](int chunk, int item) { chunks[chunk].items[item] = cell; });
  }
  CUEXPR_INLINE void read(const typename Layout::Chunk* source) {
    if constexpr (Layout::lanes == 1) {
      copy_aligned<Rows>(this, source);
    } else {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Layout::chunks; ++chunk)
        chunks[chunk] = source[chunk * Layout::lanes];
    }
  }
  CUEXPR_INLINE void write(typename Layout::Chunk* target) const {
    if constexpr (Layout::lanes == 1) {
      copy_aligned<Rows>(target, this);
    } else {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Layout::chunks; ++chunk)
        target[chunk * Layout::lanes] = chunks[chunk];
    }
  }
};

struct Tiling;

/// Where a thread's rows of the current tile are.
template <class Layout>
struct Tile {
  using Chunk = typename Layout::Chunk;
  using Cell = typename Layout::Cell;

  typename Layout::Slots slots;
  Chunk* spills;
  const Tiling* tiling;  ///< On a GPU, if the program has mapped arrays.
  Int64 first_row;
  /// From `first_row` to the end of the arrays, or at least of the tile. It is `all_aligned` in
  /// place of a flag, for which the dispatch loop has no register left.
  int rows_left;

  static constexpr int all_aligned = 0x7fffffff;

  /// Whether every row exists, and every array is aligned for wide accesses.
  [[nodiscard]] CUEXPR_INLINE bool is_whole() const {
    return opaque(static_cast<UInt32>(rows_left)) == all_aligned;
  }

  [[nodiscard]] CUEXPR_INLINE Chunk* slot(UInt32 number) const {
    return Layout::slot(slots, number);
  }

  [[nodiscard]] CUEXPR_INLINE Chunk* spill(UInt64 number) const {
    return spills + opaque(number) * Layout::chunks_in_tile;
  }

  /// The offset of one of the thread's rows from its first.
  static CUEXPR_INLINE int offset(int chunk, int item) {
    return chunk * Layout::lanes * Layout::width + item;
  }

  template <class Element>
  [[nodiscard]] CUEXPR_INLINE Element* array(UInt64 address) const {
    Element* elements = bit_cast<Element*>(opaque(address)) + first_row;
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(elements));
#endif
    return elements;
  }

  /// Rows past the end read as zero.
  template <Storage Kind>
  CUEXPR_INLINE void load(UInt64 address, Rows<Layout>& rows) const {
    using Element = typename Codec<Kind>::Element;
    using Elements = Packet<Element, Layout::width>;
    const Element* source = array<const Element>(address);
    Elements packets[Layout::chunks];
    if (is_whole()) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
        copy_aligned<Elements>(&packets[chunk], source + offset(chunk, 0));
      }
    } else {
      Rows<Layout>::for_each([&](int chunk, int item) {
        Element& element = packets[chunk].items[item];
        element = 0;
        if (offset(chunk, item) < rows_left) {
          copy_aligned<Element>(&element, source + offset(chunk, item));
        }
      });
    }
    Rows<Layout>::for_each([&](int chunk, int item) {
      rows.chunks[chunk].items[item] =
          static_cast<Cell>(Codec<Kind>::decode(packets[chunk].items[item]));
    });
  }

  template <Storage Kind>
  CUEXPR_INLINE void store(UInt64 address, const Rows<Layout>& rows) const {
    using Element = typename Codec<Kind>::Element;
    using Elements = Packet<Element, Layout::width>;
    Element* target = array<Element>(address);
    Elements packets[Layout::chunks];
    Rows<Layout>::for_each([&](int chunk, int item) {
      packets[chunk].items[item] = Codec<Kind>::encode(rows.chunks[chunk].items[item]);
    });
    if (is_whole()) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
        copy_aligned<Elements>(target + offset(chunk, 0), &packets[chunk]);
      }
    } else {
      Rows<Layout>::for_each([&](int chunk, int item) {
        if (offset(chunk, item) < rows_left) {
          copy_aligned<Element>(target + offset(chunk, item), &packets[chunk].items[item]);
        }
      });
    }
  }
};

}  // namespace cuexpr::detail
