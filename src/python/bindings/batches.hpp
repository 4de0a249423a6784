// Binds Batch.
#pragma once

#include <nanobind/nanobind.h>

namespace cuexpr::python {

void bind_batches(nanobind::module_& module);

}  // namespace cuexpr::python
