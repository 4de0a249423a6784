// The fixed part of a generated kernel with mapped arrays. The library holds this file as text.
#pragma once

#include <cuexpr/detail/vm/mapping.hpp>
#include <cuexpr/kernels/common/warp_records.cuh>

#include <cuexpr/kernels/jit/frame.cuh>

namespace cuexpr::detail {

/// Out of line, since it is rare and would be most of the kernel's code.
__device__ __noinline__ inline UInt64 find_element(const Tiling* tiling, int array, int line,
                                                   int column) {
  return address_at(*tiling, tiling->maps()[array], line, column);
}

template <int Width, int Chunks>
struct MappedTile {
  __device__ __forceinline__ MappedTile(const Tiling& tiling, unsigned block_size)
      : lane(static_cast<int>(threadIdx.x % lanes_in_warp)),
        seat(tiling,
             static_cast<int>(blockIdx.x * (block_size / lanes_in_warp) +
                              threadIdx.x / lanes_in_warp),
             lane) {}

  /// Calls `visit(chunk, item, address)` for each of the thread's rows that exists.
  template <class Visit>
  __device__ __forceinline__ void for_each_row(const Lattice<Width, Chunks>& lattice, int array,
                                               Visit visit) const {
    CUEXPR_UNROLL
    for (int row = 0; row < Chunks * Width; ++row) {
      const int chunk = row / Width;
      const int item = row % Width;
      if (item >= seat.count(chunk)) continue;
      visit(chunk, item,
            lattice.holds ? lattice.address(chunk) + item * lattice.stride
                          : find_element(&seat.tiling, array, seat.line_of(chunk),
                                         seat.column_of(chunk) + item));
    }
  }

  template <int Kind>
  __device__ __forceinline__ void load(Elements<Kind, Width> (&chunks)[Chunks], int array) const {
    using Element = typename CodecOf<Kind>::Element;
    const Lattice<Width, Chunks> lattice{seat.tiling.maps()[array], seat};
    if (lattice.is_full && lattice.template has_packets<Element>()) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Chunks; ++chunk) chunks[chunk].load(lattice.address(chunk), 0);
    } else if (lattice.has_repeats()) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Chunks; ++chunk) {
        const Element element = *global_at<const Element>(lattice.address(chunk));
        CUEXPR_UNROLL
        for (Element& item : chunks[chunk].packet.items) item = element;
      }
    } else {
      CUEXPR_UNROLL
      for (auto& chunk : chunks) chunk = {};
      for_each_row(lattice, array, [&](int chunk, int item, UInt64 address) {
        chunks[chunk].packet.items[item] = *global_at<const Element>(address);
      });
    }
  }

  /// The same for all the plain arrays, which only a pass of one line has. They need no lattice,
  /// and share one branch, so that all their loads are in flight at once.
  template <int... Arrays, int... Kinds>
  __device__ __forceinline__ void load_plain(Elements<Kinds, Width> (&... chunks)[Chunks]) const {
    const ArrayMap* const maps = seat.tiling.maps();
    if (seat.is_full() && ((maps[Arrays].address % alignof(Elements<Kinds, Width>) == 0) && ...)) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Chunks; ++chunk)
        (chunks[chunk].load(plain_address<Kinds>(Arrays, chunk), 0), ...);
      return;
    }
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk)
      (chunks[chunk].load_first(seat.count(chunk), plain_address<Kinds>(Arrays, chunk)), ...);
  }

  /// The sum is of integers, since NVRTC 13.0 can loop for ever if a map's address becomes a
  /// pointer first.
  template <int Kind>
  __device__ __forceinline__ UInt64 plain_address(int array, int chunk) const {
    const Int64 column = Int64{seat.column} + chunk * Width * lanes_in_warp;
    return seat.tiling.maps()[array].address + column * sizeof(typename CodecOf<Kind>::Element);
  }

  /// The same as `load` for a rolled view. Its rows are seldom aligned, and a warp at the edge
  /// would wait for the one thread whose rows have the jump among them.
  template <int Kind>
  __device__ __forceinline__ void load_rolled(Elements<Kind, Width> (&chunks)[Chunks],
                                              int array) const {
    using Element = typename CodecOf<Kind>::Element;
    const ArrayMap& map = seat.tiling.maps()[array];
    const Lattice<Width, Chunks> lattice{map, seat};
    const bool is_plain = lattice.template has_packets<Element>() || lattice.has_repeats();
    if (is_plain || !lattice.holds_but_for_jump || !seat.is_full()) return load(chunks, array);
    const Int64 jump = lattice.holds ? 0 : map.axes()[map.line_axes].jump;
    CUEXPR_UNROLL
    for (int row = 0; row < Chunks * Width; ++row) {
      const int chunk = row / Width;
      const int item = row % Width;
      const bool has_jumped = chunk * seat.tiling.column_step + item >= lattice.columns_to_jump;
      chunks[chunk].packet.items[item] = *global_at<const Element>(
          lattice.address(chunk) + item * lattice.stride + (has_jumped ? jump : 0));
    }
  }

  /// Whether each chunk's parts are one packet, as those of a contiguous complex array are.
  template <class Element>
  __device__ __forceinline__ bool are_interleaved(const Lattice<Width, Chunks>& lattice, int real,
                                                  int imag) const {
    const ArrayMap* const maps = seat.tiling.maps();
    return lattice.is_full && lattice.stride == 2 * sizeof(Element) &&
           maps[imag].address == maps[real].address + sizeof(Element) &&
           (lattice.first | lattice.step) % alignof(Packet<Element, 2 * Width>) == 0;
  }

  /// The two maps are of the parts of one array, or of copies of them.
  template <int Kind>
  __device__ __forceinline__ void load(Elements<Kind, Width> (&reals)[Chunks], int real,
                                       Elements<Kind, Width> (&imags)[Chunks], int imag) const {
    using Element = typename CodecOf<Kind>::Element;
    const Lattice<Width, Chunks> lattice{seat.tiling.maps()[real], seat};
    if (!are_interleaved<Element>(lattice, real, imag)) {
      load(reals, real);
      return load(imags, imag);
    }
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      const auto both = *global_at<const Packet<Element, 2 * Width>>(lattice.address(chunk));
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        reals[chunk].packet.items[item] = both.items[2 * item];
        imags[chunk].packet.items[item] = both.items[2 * item + 1];
      }
    }
  }

  template <int Kind>
  __device__ __forceinline__ void store(const Elements<Kind, Width> (&reals)[Chunks], int real,
                                        const Elements<Kind, Width> (&imags)[Chunks],
                                        int imag) const {
    using Element = typename CodecOf<Kind>::Element;
    const Lattice<Width, Chunks> lattice{seat.tiling.maps()[real], seat};
    if (!are_interleaved<Element>(lattice, real, imag)) {
      store(reals, real);
      return store(imags, imag);
    }
    CUEXPR_UNROLL
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      Packet<Element, 2 * Width> both;
      CUEXPR_UNROLL
      for (int item = 0; item < Width; ++item) {
        both.items[2 * item] = reals[chunk].packet.items[item];
        both.items[2 * item + 1] = imags[chunk].packet.items[item];
      }
      *global_at<Packet<Element, 2 * Width>>(lattice.address(chunk)) = both;
    }
  }

  template <int Kind>
  __device__ __forceinline__ void store(const Elements<Kind, Width> (&chunks)[Chunks],
                                        int array) const {
    using Element = typename CodecOf<Kind>::Element;
    const Lattice<Width, Chunks> lattice{seat.tiling.maps()[array], seat};
    if (lattice.is_full && lattice.template has_packets<Element>()) {
      CUEXPR_UNROLL
      for (int chunk = 0; chunk < Chunks; ++chunk) chunks[chunk].store(lattice.address(chunk), 0);
      return;
    }
    for_each_row(lattice, array, [&](int chunk, int item, UInt64 address) {
      *global_at<Element>(address) = chunks[chunk].packet.items[item];
    });
  }

  template <int Which, int Kind>
  __device__ __forceinline__ void reduce(Elements<Kind, Width> (&chunks)[Chunks], int array) const {
    using Cell = typename CodecOf<Kind>::Element;
    constexpr auto fold = static_cast<Fold>(Which);
    const ArrayMap* const targets = seat.tiling.maps() + array;
    const auto value = [&](int chunk, int item) {
      return value_in<Which>(chunks[chunk].packet.items[item]);
    };
    if constexpr (gives_peak(fold)) {
      fold_peaks(targets, seat, lane, value);
    } else if constexpr (gives_moments(fold)) {
      fold_moments(fold, targets, seat, lane, value);
    } else {
      if (!seat.is_full()) {
        CUEXPR_UNROLL
        for (int row = 0; row < Chunks * Width; ++row) {
          if (row % Width < seat.count(row / Width)) continue;
          chunks[row / Width].packet.items[row % Width] = identity_of(fold, sizeof(Cell) == 4);
        }
      }
      fold_tile<Folder<fold>, Cell>(*targets, seat, lane,
                                    [&](int chunk) { return chunks[chunk].packet; });
    }
  }

  int lane;
  Seat<Width, Chunks> seat;
};

}  // namespace cuexpr::detail
