// Whether arrays share memory. The exact question is NP-complete, so the answers err towards yes,
// but they see through the slices and interleavings that people make.
#pragma once

#include <cuexpr/array_view.hpp>

#include <functional>
#include <span>

namespace cuexpr::plan {

bool may_overlap(const ArrayView& a, const ArrayView& b);
using OverlapVisitor = std::function<void(std::size_t earlier, std::size_t later)>;

/// Visits the places of each two arrays that may overlap, without trying every pair.
void for_each_overlap(std::span<const ArrayView* const> arrays, const OverlapVisitor& visit);

/// The same, for one of the first `count` arrays and one of the others.
void for_each_overlap(std::span<const ArrayView* const> arrays, std::size_t count,
                      const OverlapVisitor& visit);

bool may_overlap_itself(const ArrayView& array);

/// Whether each element of `output` has the very bytes of the `input` element that goes with it.
bool is_same_elements(const ArrayView& input, const ArrayView& output);

}  // namespace cuexpr::plan
