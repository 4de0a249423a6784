// The kernels that the library has built in.
#pragma once

#include <cuexpr/detail/vm/job.hpp>
#include <cuexpr/detail/vm/mapping.hpp>

namespace cuexpr::kernels {

struct KernelPair {
  Kernel for_short;  ///< Takes an InlineJob, and cannot spill.
  Kernel for_long;   ///< Takes a Job.
};

/// Room for any one of the virtual strategy's objects.
struct alignas(16) ObjectSpace {
  unsigned char bytes[32];
};

struct TreeJob {
  const detail::Instruction* records;
  ObjectSpace* objects;
  unsigned count;
  bool destroy = false;
};

struct TreeKernels {
  const void* construct_or_destroy;  ///< Takes a TreeJob, and a thread for each record.
  Kernel evaluate;                   ///< Takes a Job.
};

KernelPair switch_kernels_32();
KernelPair switch_kernels_64();
KernelPair pointer_kernels_32();
KernelPair pointer_kernels_64();
TreeKernels virtual_kernels_32();
TreeKernels virtual_kernels_64();

struct FoldJob {
  static constexpr int width = 2;
  static constexpr int chunks = 8;

  detail::Tiling tiling;
  /// One of each for every cell of the fold. A source has a line's cells side by side.
  detail::ArrayMap sources[3];
  detail::ArrayMap targets[3];
  detail::Fold fold;
};

/// Takes a FoldJob, and a warp for each tile.
const void* fold_kernel(detail::Fold fold);

struct UploadPiece {
  detail::UInt64* target;
  detail::UInt64 words[511];
};

/// Takes an UploadPiece, and copies a word for each thread.
const void* upload_kernel();

}  // namespace cuexpr::kernels
