// The arrays that a caller gives, as errors name them, and the checks that each must pass.
#pragma once

#include <cuexpr/array_view.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::plan {

/// One of the caller's arrays.
struct GivenArray {
  std::string_view name;
  const ArrayView* view = nullptr;
  bool is_output = false;
  const char* role = "output";  ///< Of one without a name.
  bool is_mask = false;         ///< Whether it is that array's mask or bitmap.

  /// Such as "the input 'x'".
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool is_on_device() const { return view->place() == Place::Device; }
};

/// Adds an array, and after it any mask that it has.
void add_with_mask(std::vector<GivenArray>& arrays, GivenArray array);

void check_alignment(const GivenArray& array);
/// Throws unless each element of `output` can be written.
void check_writable(const GivenArray& output);

/// Throws if any two share memory.
void check_disjoint(std::span<const GivenArray> arrays);

std::vector<const ArrayView*> views_of(std::span<const GivenArray> arrays);

/// What a loss or a fit compares a formula's values with. It points to the caller's views.
struct Comparison {
  const ArrayView& target;
  const std::optional<ArrayView>& weights;

  /// With their masks.
  [[nodiscard]] std::vector<GivenArray> arrays() const;
  [[nodiscard]] bool has_masks() const {
    return target.has_validity() || (weights && weights->has_validity());
  }
  /// Throws unless there are rows, and the target and the weights broadcast to them.
  void check_rows(const Shape& rows) const;
};

}  // namespace cuexpr::plan
