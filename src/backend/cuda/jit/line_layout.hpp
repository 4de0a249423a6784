// Chooses how the threads of a line kernel share a group's lines, and how they reach each array.
// kernels/jit/line_frame.cuh explains the words.
#pragma once

#include <cuexpr/kernels/jit/line_access.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/plan.hpp"

namespace cuexpr::cuda::jit {

/// All that a line kernel's source depends on, beside the programs and which arrays they use.
struct LineLayout {
  struct Array {
    detail::Access access{};
    int element_bytes = 0;
    int line_digits = 0;  ///< These two leave out the slowest.
    int column_digits = 0;
    bool is_written = false;
    bool is_stored = false;

    bool operator==(const Array&) const = default;
  };

  int members = 1;
  int run = 1;
  int tail = 0;
  int block_lines = 1;
  int thread_lines = 1;
  int cluster = 1;  ///< How many blocks fold a line together.
  /// How many blocks the registers must leave room for on a multiprocessor, if that is asked.
  std::optional<int> resident_blocks{};
  bool across = false;
  bool walks = false;
  bool cuts_lines = false;  ///< Whether several blocks share a line. Only a cluster can fold it.
  std::vector<Array> arrays{};

  bool operator==(const LineLayout&) const = default;

  /// The bytes of shared memory in which a warp deals rows out.
  [[nodiscard]] int dealing_room() const;
  [[nodiscard]] int block_dealing_room() const;
  /// How many columns one block has of a line of this length.
  [[nodiscard]] int block_columns(std::int64_t length) const;
};

/// `passes` are the group's. Nothing if they are quicker one after another. `has_clusters`
/// tells whether the GPU can run eight blocks that read each other's shared memory.
std::optional<LineLayout> choose_line_layout(const plan::LineGroup& group,
                                             std::span<const plan::Pass> passes,
                                             bool (*has_clusters)());

}  // namespace cuexpr::cuda::jit
