// Finds where the greatest values of a tile stand, for `argmin` and `argmax`.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>

#include "compiler/arguments.hpp"

namespace cuexpr::cpu {

/// Gives a Peak for each line of the tile, or for each column if the lines are folded. `Key` is
/// double or Int64, and the cells hold its 32-bit kin if they are narrow.
template <class Key>
void find_peaks(const void* cells, int cell_bytes, bool is_narrow, const compiler::Window& tile,
                compiler::Folding folding, detail::Peak<Key>* peaks);

}  // namespace cuexpr::cpu
