// The scale along one side of a plot, with its ticks and its caption.
#pragma once

#include <string>
#include <vector>

namespace cuexpr::plot {

struct Tick {
  double share = 0;  ///< Of the way along the axis.
  std::string label;
};

/// A named, linear scale, which may descend. It works in long double, in which the difference of
/// two doubles can't overflow.
class Axis {
 public:
  /// Equal ends are moved apart.
  Axis(std::string name, long double start, long double stop);

  /// Longer at each end by `share` of its length.
  [[nodiscard]] Axis padded(double share) const;
  /// Keeps ticks to whole numbers.
  void count_in_integers() { is_integral_ = true; }

  [[nodiscard]] long double length() const;
  /// 0 at the start and 1 at the stop.
  [[nodiscard]] double share_of(double value) const {
    return static_cast<double>((value - start_) / (stop_ - start_));
  }
  /// At multiples of 1, 2 or 5 times a power of ten, from the lowest up.
  [[nodiscard]] std::vector<Tick> ticks() const;
  /// The name. Where ticks would differ only in late digits they count from an origin, and this
  /// says so: "x − 1000".
  [[nodiscard]] std::string caption() const;

 private:
  [[nodiscard]] long double origin() const;

  std::string name_;
  long double start_;
  long double stop_;
  bool is_integral_ = false;
};

}  // namespace cuexpr::plot
