// Moves strided runs of an array into a tile's cells, or out of them.
#pragma once

#include <cuexpr/detail/ops/storage.hpp>

#include "backend/host/strided_runs.hpp"

namespace cuexpr::cpu {

void gather(const host::StridedRuns& runs, detail::Storage storage, int cell_bytes, void* cells);
void scatter(const void* cells, int cell_bytes, detail::Storage storage,
             const host::StridedRuns& runs);

/// `cells` may be `positions`.
void look_up(std::uint64_t table, detail::Storage storage, int cell_bytes, const void* positions,
             void* cells, unsigned rows);

}  // namespace cuexpr::cpu
