#pragma once

#include <nanobind/nanobind.h>

namespace cuexpr::python {

void bind_splitting(nanobind::module_& module);

}  // namespace cuexpr::python
