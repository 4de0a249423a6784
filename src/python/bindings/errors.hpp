// The library's errors, as Python's exceptions.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <vector>

namespace cuexpr::python {

/// From now on, an Error that leaves the module is raised as the package's.
void translate_errors();

/// The exception for each index.
nanobind::dict errors_by_index(const std::vector<BatchError>& errors);

}  // namespace cuexpr::python
