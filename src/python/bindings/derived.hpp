// The formulas that are made from another: cut into blocks, without shifts, and backward.
#pragma once

#include <nanobind/nanobind.h>

namespace cuexpr::python {

void bind_derived_formulas(nanobind::module_& module);

}  // namespace cuexpr::python
