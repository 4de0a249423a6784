// Finds where the greatest values of a tile stand, for `argmin` and `argmax`.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>

#include <cstdint>

#include "compiler/arguments.hpp"

namespace cuexpr::cpu {

/// Gives a Peak for each line of the tile, or for each column if the lines are folded. `Key` is
/// double or Int64, and the cells hold its 32-bit kin if they are narrow.
template <class Key>
void find_peaks(const void* cells, int cell_bytes, bool is_narrow, const compiler::Window& tile,
                compiler::Folding folding, detail::Peak<Key>* peaks);

template <class Key>
void join_peaks(const detail::Peak<Key>* earlier, const detail::Peak<Key>* later,
                detail::Peak<Key>* results, std::int64_t count) {
  for (std::int64_t at = 0; at < count; ++at)
    results[at] = detail::Peak<Key>::join(earlier[at], later[at]);
}

}  // namespace cuexpr::cpu
