// Binds CutFormula, from whose steps the package builds Dask's graphs.
#pragma once

#include <nanobind/nanobind.h>

namespace cuexpr::python {

void bind_cutting(nanobind::module_& module);

}  // namespace cuexpr::python
