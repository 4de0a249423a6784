#include "plan/binding/overlap.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "plan/iteration_space.hpp"

namespace cuexpr::plan {
namespace {

struct Extent {
  std::int64_t first;
  std::int64_t bytes;
};

/// The bytes that an array spans, leaving out the axes whose strides are multiples of `period`.
Extent extent_of(const ArrayView& array, std::int64_t period = 0) {
  Extent extent{std::bit_cast<std::int64_t>(array.data()),
                static_cast<std::int64_t>(size_of(array.dtype()))};
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    const std::int64_t stride = array.strides()[axis];
    if (period != 0 && stride % period == 0) continue;
    const std::int64_t reach = stride * (array.shape()[axis] - 1);
    extent.first += std::min<std::int64_t>(reach, 0);
    extent.bytes += std::abs(reach);
  }
  return extent;
}

/// Whether the two keep to different parts of every `period` bytes.
bool take_turns(const ArrayView& a, const ArrayView& b, std::int64_t period) {
  if (period == 0) return false;
  const Extent one = extent_of(a, period);
  const Extent other = extent_of(b, period);
  const std::int64_t gap = ((other.first - one.first) % period + period) % period;
  return one.bytes <= gap && gap + other.bytes <= period;
}

using Group = std::vector<std::size_t>;

/// Cuts a group wherever a gap parts its arrays: in memory as a whole if `period` is 0, and
/// otherwise in every `period` bytes, as the columns of a matrix are parted.
std::vector<Group> split_at_gaps(std::span<const ArrayView* const> arrays, const Group& group,
                                 std::int64_t period) {
  std::vector<std::pair<Extent, std::size_t>> extents;
  extents.reserve(group.size());
  for (const std::size_t index : group)
    extents.emplace_back(extent_of(*arrays[index], period), index);
  const auto start = [](const auto& entry) { return entry.first.first; };
  if (period != 0) {
    const std::int64_t origin = start(std::ranges::min(extents, {}, start));
    for (auto& [extent, index] : extents) {
      extent.first = (extent.first - origin) % period;
      if (extent.first + extent.bytes > period) return {group};
    }
  }
  std::ranges::sort(extents, {}, start);
  std::vector<Group> parts;
  std::int64_t end = 0;
  for (const auto& [extent, index] : extents) {
    if (parts.empty() || extent.first >= end) parts.emplace_back();
    parts.back().push_back(index);
    end = std::max(end, extent.first + extent.bytes);
  }
  return parts;
}

/// Visits groups, each in rising order, such that arrays in different ones share no memory.
void for_each_group(std::span<const ArrayView* const> arrays,
                    const std::function<void(const Group&)>& visit) {
  constexpr std::size_t few = 16;
  Group group(arrays.size());
  std::iota(group.begin(), group.end(), 0);
  std::erase_if(group, [&](std::size_t index) { return arrays[index]->size() == 0; });
  for (std::vector<Group> waiting;; waiting.pop_back()) {
    std::vector<Group> parts;
    if (group.size() > few) {
      parts = split_at_gaps(arrays, group, 0);
      for (const std::int64_t stride : arrays[group.front()]->strides()) {
        if (parts.size() == 1) parts = split_at_gaps(arrays, group, std::abs(stride));
      }
    }
    if (parts.size() > 1) {
      std::ranges::move(parts, std::back_inserter(waiting));
    } else {
      std::ranges::sort(group);
      visit(group);
    }
    if (waiting.empty()) return;
    group = std::move(waiting.back());
  }
}

}  // namespace

void for_each_overlap(std::span<const ArrayView* const> arrays, const OverlapVisitor& visit) {
  for_each_group(arrays, [&](const Group& group) {
    for (auto later = group.begin(); later != group.end(); ++later) {
      for (const std::size_t earlier : std::span{group.begin(), later}) {
        if (may_overlap(*arrays[earlier], *arrays[*later])) visit(earlier, *later);
      }
    }
  });
}

void for_each_overlap(std::span<const ArrayView* const> arrays, std::size_t count,
                      const OverlapVisitor& visit) {
  for_each_group(arrays, [&](const Group& group) {
    const auto others = std::ranges::lower_bound(group, count);
    for (const std::size_t earlier : std::span{group.begin(), others}) {
      for (const std::size_t later : std::span{others, group.end()}) {
        if (may_overlap(*arrays[earlier], *arrays[later])) visit(earlier, later);
      }
    }
  });
}

bool may_overlap(const ArrayView& a, const ArrayView& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  const Extent one = extent_of(a);
  const Extent other = extent_of(b);
  if (one.first + one.bytes <= other.first || other.first + other.bytes <= one.first) return false;
  std::int64_t common = 0;
  for (const ArrayView* array : {&a, &b}) {
    for (std::size_t axis = 0; axis < array->shape().size(); ++axis) {
      if (array->shape()[axis] == 1) continue;
      if (take_turns(a, b, std::abs(array->strides()[axis]))) return false;
      common = std::gcd(common, array->strides()[axis]);
    }
  }
  return !take_turns(a, b, common);
}

bool may_overlap_itself(const ArrayView& array) {
  if (array.contiguous()) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    const std::int64_t length = array.shape()[axis];
    if (length > 1) axes.emplace_back(std::abs(array.strides()[axis]), length);
  }
  std::ranges::sort(axes);
  auto spanned = static_cast<std::int64_t>(size_of(array.dtype()));
  for (const auto& [stride, length] : axes) {
    if (stride < spanned) return true;
    spanned += stride * (length - 1);
  }
  return false;
}

bool is_same_elements(const ArrayView& input, const ArrayView& output) {
  const Strided read = layout_of(input);
  const Strided written = layout_of(output);
  const std::size_t rank = output.shape().size();
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (read.stride(axis, rank) != written.stride(axis, rank)) return false;
  }
  return input.data() == output.data() && read.element_bytes == written.element_bytes;
}

}  // namespace cuexpr::plan
