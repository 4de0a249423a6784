// The commonest calls, made without running any Python.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <string>
#include <vector>

#include "repeats.hpp"

namespace cuexpr::python {

namespace nb = nanobind;

/// Evaluates a formula's last statement on numbers and NumPy or CuPy arrays.
class Shortcut {
 public:
  explicit Shortcut(const Formula& formula);

  /// The result, or None, with nothing done, if the call needs the general way.
  [[nodiscard]] nb::object evaluate(nb::handle inputs, nb::handle out, CallOptions options);

 private:
  struct Name {
    std::string text;
    nb::object key;
    bool is_required;
  };

  Formula formula_;
  std::vector<Name> names_;
  Repeats repeats_;
};

/// Until this is called, CuPy arrays go the general way. `hold(arrays, device, stream)` is to keep
/// the arrays' memory for the work that is queued on the stream.
void enable_cupy_shortcut(nb::handle module, nb::handle hold);

}  // namespace cuexpr::python
