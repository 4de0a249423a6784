// Python's numbers and arrays, as the library's.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <string_view>

namespace cuexpr::python {

namespace nb = nanobind;

/// A bool, int or float as a weak scalar, or nothing for any other type, subclasses included.
std::optional<Scalar> read_number(nb::handle value, std::string_view name);

/// A NumPy array or scalar, or nothing unless it holds real numbers in native byte order. The
/// buffer protocol is used because DLPack cannot express the strides of a packed record's field.
std::optional<ArrayView> read_numpy(nb::handle array);

/// A NumPy array or a DLPack capsule, or a tuple of one, its mask or bitmap, and None or the
/// bitmap's offset. They must outlive the view. The role, such as "the input", and any name are for
/// the error.
ArrayView read_array(nb::handle value, const char* role, const std::string& name = {});

/// The same, or nothing for None.
std::optional<ArrayView> read_optional_array(nb::handle value, const char* role);

Inputs read_inputs(const nb::dict& values);

nb::object tuple_of(const Shape& shape);

/// The fields of the package's `Layout`.
nb::tuple layout_of(const ResultInfo& result, bool in_fortran_order = false);

/// The fields of the package's Dependencies.
nb::tuple tuple_of(const Dependencies& found);

}  // namespace cuexpr::python
