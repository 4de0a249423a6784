// What the host passes to the interpreting kernels.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

#include <type_traits>

namespace cuexpr::kernels {

inline constexpr int block_shared_bytes = 48 * 1024;  ///< What every GPU gives without asking.

struct Job {
  detail::Int64 rows;  ///< With several lines, those of all the tiles, existing or not.
  const detail::Instruction* device_code;  ///< Null in an InlineJob.
  void* spill_memory;
  // Indices into the code, which opens with the maps, so that their address takes no register.
  int first_fetch;
  int first_gather;
  int first_step;
  int slots;
  int spills;
  bool aligned;  ///< Whether every array starts on a multiple of `packet_bytes`.
};

/// A job with its program, which the kernel then reads through the constant cache. Arguments
/// beyond 4 KiB make a launch markedly slower.
struct InlineJob {
  static constexpr int capacity = (4096 - sizeof(Job)) / sizeof(detail::Instruction);
  Job job;
  detail::Instruction code[capacity];
};
static_assert(std::is_trivially_copyable_v<InlineJob> && sizeof(InlineJob) <= 4096);

struct Kernel {
  const void* entry;
  int chunks;  ///< That each thread has of a tile.
};

}  // namespace cuexpr::kernels
