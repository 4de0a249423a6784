// Sorts a target's axes into those of each fit's points and those of the fits, and cuts the fits
// into pieces.
#pragma once

#include <cuexpr/array_view.hpp>

#include <functional>
#include <vector>

#include "plan/shapes.hpp"

namespace cuexpr::fitting {

class FitAxes {
 public:
  /// A box of fits. Both have an entry for each of the fits' axes.
  struct Piece {
    Shape first;
    Shape shape;
  };
  /// Two views of a piece's dense copy of an array.
  struct Lines {
    ArrayView as_target;  ///< With the target's axes, each of the piece's length or of 1.
    ArrayView flat;       ///< (points, fits), where either may be 1.
  };

  /// Throws for an axis that is not there or is given twice.
  FitAxes(Shape target, const std::vector<int>& axes);

  [[nodiscard]] const Shape& fits() const { return fits_; }
  [[nodiscard]] std::int64_t points() const { return plan::length_along(along_, target_); }

  // These take an array that broadcasts to the target.
  [[nodiscard]] bool varies_by_point(const ArrayView& array) const { return varies(array, along_); }
  [[nodiscard]] bool varies_by_fit(const ArrayView& array) const { return varies(array, ~along_); }
  [[nodiscard]] ArrayView part_of(const ArrayView& array, const Piece& piece) const;

  /// With `across_fits`, the fits are side by side in memory, and otherwise each one's points.
  [[nodiscard]] Lines lines_at(void* data, DType dtype, Place place, bool by_point, bool by_fit,
                               const Piece& piece, bool across_fits) const;

  /// No piece has more than `capacity` fits, or more than the first.
  void for_each_piece(std::int64_t capacity, const std::function<void(const Piece&)>& run) const;

 private:
  [[nodiscard]] bool varies(const ArrayView& array, plan::AxisSet axes) const;
  /// With all of the points' axes put in.
  [[nodiscard]] Piece in_target(const Piece& piece) const;

  Shape target_;
  plan::AxisSet along_;
  Shape fits_;
};

/// A box of an array that broadcasts to `shape`, and of its mask. The box's axes start at
/// `first_axis`, and the others are whole.
ArrayView slice(const ArrayView& array, const Shape& shape, std::size_t first_axis,
                const FitAxes::Piece& box);

}  // namespace cuexpr::fitting
