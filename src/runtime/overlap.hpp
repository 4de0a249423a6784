// Whether arrays share memory. The exact question is NP-complete, so the answers err towards yes,
// but they see through the slices and interleavings that people make.
#pragma once

#include <cuexpr/array_view.hpp>

namespace cuexpr::runtime {

bool may_overlap(const ArrayView& a, const ArrayView& b);
bool may_overlap_itself(const ArrayView& array);

/// Whether each element of `output` has the very bytes of the `input` element that goes with it.
bool is_same_elements(const ArrayView& input, const ArrayView& output);

}  // namespace cuexpr::runtime
