// Deals a batch's programs to warps, and joins each warp's into one. See kernels/batch/job.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <cuexpr/kernels/batch/job.hpp>
#include "compiler/batch_arguments.hpp"

namespace cuexpr::cuda {

struct BundleRoom {
  std::int64_t tiles = 1;
  int most_slots = compiler::most_slots;  ///< That a block can have.
};

struct Bundles {
  int warps = 0;
  int groups = 0;
  int slots = 0;  ///< The shared ones, and then each warp's own.
  int spills = 0;
  std::vector<kernels::Bundle> starts;    ///< By group and warp, and one more for the end.
  std::vector<std::uint32_t> sum_places;  ///< Each sum's index among the entries' outputs.
  std::size_t code_bytes = 0;
  std::unique_ptr<std::byte[]> code;  ///< Bytes, so that the threads are first to touch it.
};

/// There are one or more entries, all for one machine.
Bundles make_bundles(std::span<const compiler::BatchProgram* const> entries, BundleRoom room,
                     int threads);

}  // namespace cuexpr::cuda
