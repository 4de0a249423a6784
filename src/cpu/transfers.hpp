// Moves a patch of an array into a tile's cells, or out of them.
#pragma once

#include <cuexpr/detail/storage.hpp>

#include "host/patches.hpp"

namespace cuexpr::cpu {

void gather(const host::Patch& patch, detail::Storage storage, int cell_bytes, void* cells);
void scatter(const void* cells, int cell_bytes, detail::Storage storage, const host::Patch& patch);

/// Writes each element's address to a 64-bit cell.
void gather_positions(const host::Patch& patch, void* cells);

}  // namespace cuexpr::cpu
