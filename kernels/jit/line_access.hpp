// How the threads of a line kernel reach an array. The host chooses, and line_transfers.cuh does
// it.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

namespace cuexpr::detail {

enum class Access : unsigned char {
  PerLine,      ///< The array has one value for each line.
  Own,          ///< Each thread reaches its own rows, one at a time.
  OwnAdjacent,  ///< The same where they are side by side, so that wide accesses may do.
  // In the rest a warp moves its rows in the order of memory, and deals them out in shared memory.
  InTurn,   ///< The lanes of each line take its columns in turn.
  Packed,   ///< All the warp's rows are side by side.
  Aligned,  ///< The same, and each thread's rows are whole packets.
};

/// The shared memory that a warp needs to deal out `bytes` to each lane.
constexpr int dealing_room(int bytes) {
  return (36 * bytes + 3 * packet_bytes - 1) / packet_bytes * packet_bytes + packet_bytes;
}

}  // namespace cuexpr::detail
