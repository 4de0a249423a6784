#include "arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>
#include <string>

namespace cuexpr::python {
namespace {

using Code = nb::dlpack::dtype_code;

std::optional<DType> find_dtype(Code code, std::int64_t bits) {
  struct Row {
    Code code;
    int bits;
    DType dtype;
  };
  static constexpr Row rows[] = {
      {Code::Float, 32, DType::Float32},
      {Code::Float, 64, DType::Float64},
      {Code::Int, 64, DType::Int64},
      {Code::Int, 32, DType::Int32},
      {Code::Int, 16, DType::Int16},
      {Code::Int, 8, DType::Int8},
      {Code::UInt, 64, DType::UInt64},
      {Code::UInt, 32, DType::UInt32},
      {Code::UInt, 16, DType::UInt16},
      {Code::UInt, 8, DType::UInt8},
      {Code::Bool, 8, DType::Bool},
      {Code::Float, 16, DType::Float16},
      {Code::Bfloat, 16, DType::BFloat16},
      {Code::Complex, 64, DType::Complex64},
      {Code::Complex, 128, DType::Complex128},
  };
  for (const Row& row : rows) {
    if (row.code == code && row.bits == bits) return row.dtype;
  }
  return std::nullopt;
}

std::optional<DType> dtype_of_buffer(const Py_buffer& buffer) {
  std::string_view format = buffer.format;
  if (format.starts_with('=') || format.starts_with('<')) format.remove_prefix(1);
  if (format.starts_with('Z')) return find_dtype(Code::Complex, 8 * buffer.itemsize);
  if (format.size() != 1) return std::nullopt;
  const auto is_among = [&](std::string_view letters) {
    return letters.find(format[0]) != std::string_view::npos;
  };
  const std::int64_t bits = 8 * buffer.itemsize;
  if (is_among("efd")) return find_dtype(Code::Float, bits);
  if (is_among("bhilq")) return find_dtype(Code::Int, bits);
  if (is_among("BHILQ")) return find_dtype(Code::UInt, bits);
  if (is_among("?")) return DType::Bool;
  return std::nullopt;
}

/// Borrows from a DLPack capsule, which must outlive the view. Gives nothing for a type or a kind
/// of device that the library doesn't have.
std::optional<ArrayView> read_capsule(nb::handle capsule) {
  const auto* tensor =
      static_cast<const nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (tensor == nullptr) throw nb::python_error{};

  const int kind = tensor->device.device_type;
  const bool on_gpu = kind == nb::device::cuda::value || kind == nb::device::cuda_managed::value;
  const bool on_host = kind == nb::device::cpu::value || kind == nb::device::cuda_host::value;
  const auto dtype = find_dtype(static_cast<Code>(tensor->dtype.code), tensor->dtype.bits);
  if (!dtype || tensor->dtype.lanes != 1 || !(on_gpu || on_host)) return std::nullopt;

  Strides strides;
  if (tensor->strides != nullptr) strides.assign(tensor->strides, tensor->strides + tensor->ndim);
  // CuPy divides a negative stride as if it were unsigned. Multiplying it so undoes that.
  for (std::int64_t& stride : strides) {
    stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size_of(*dtype));
  }
  void* data = static_cast<char*>(tensor->data) + tensor->byte_offset;
  return ArrayView{data, *dtype, Shape(tensor->shape, tensor->shape + tensor->ndim),
                   on_gpu ? Place::Device : Place::Host, std::move(strides)};
}

}  // namespace

std::optional<Scalar> read_number(nb::handle value, std::string_view name) {
  PyObject* object = value.ptr();
  if (PyFloat_CheckExact(object)) return PyFloat_AsDouble(object);
  if (PyComplex_CheckExact(object))
    return std::complex{PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)};
  if (PyBool_Check(object)) return object == Py_True;
  if (!PyLong_CheckExact(object)) return std::nullopt;
  if (std::int64_t number = 0; nb::try_cast(value, number)) return number;
  if (std::uint64_t number = 0; nb::try_cast(value, number)) return number;
  throw Error{ErrorKind::Value, "the integer '" + std::string{name} + "' doesn't fit 64 bits",
              "pass it as a float"};
}

std::optional<ArrayView> read_numpy(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();  // dates and extension types have no buffer format
    return std::nullopt;
  }
  const std::optional<DType> dtype = dtype_of_buffer(buffer);
  Shape shape(buffer.shape, buffer.shape + buffer.ndim);
  Strides strides;
  if (buffer.strides != nullptr) strides.assign(buffer.strides, buffer.strides + buffer.ndim);
  void* data = buffer.buf;
  const bool is_read_only = buffer.readonly != 0;
  PyBuffer_Release(&buffer);  // NumPy's memory lasts as long as the array
  if (!dtype) return std::nullopt;
  if (is_read_only) {
    return ArrayView{static_cast<const void*>(data), *dtype, std::move(shape), Place::Host,
                     std::move(strides)};
  }
  return ArrayView{data, *dtype, std::move(shape), Place::Host, std::move(strides)};
}

ArrayView read_array(nb::handle value, const char* role, const std::string& name) {
  if (PyTuple_CheckExact(value.ptr())) {
    const ArrayView values = read_array(value[0], role, name);
    const ArrayView validity = read_array(value[1], role, name);
    if (value[2].is_none()) return values.with_mask(validity);
    // Only an output's is written, and the package makes those.
    return values.with_bitmap(static_cast<std::uint8_t*>(const_cast<void*>(validity.data())),
                              nb::cast<std::int64_t>(value[2]));
  }
  std::optional<ArrayView> view =
      PyCapsule_CheckExact(value.ptr()) ? read_capsule(value) : read_numpy(value);
  if (view) return std::move(*view);
  throw Error{ErrorKind::Type, role + (name.empty() ? "" : " '" + name + "'") +
                                   " has a type or a device that formulas cannot use"};
}

std::optional<ArrayView> read_optional_array(nb::handle value, const char* role) {
  if (value.is_none()) return std::nullopt;
  return read_array(value, role);
}

Inputs read_inputs(const nb::dict& values) {
  Inputs inputs;
  for (const auto [key, value] : values) {
    const auto name = nb::cast<std::string>(key);
    if (const std::optional<Scalar> number = read_number(value, name)) {
      inputs.emplace_back(name, *number);
    } else {
      inputs.emplace_back(name, read_array(value, "the input", name));
    }
  }
  return inputs;
}

nb::tuple tuple_of(const Dependencies& found) {
  using Names = std::vector<std::string>;
  const auto list = [](const std::set<std::string>& names) {
    return Names{names.begin(), names.end()};
  };
  return nb::make_tuple(list(found.names), list(found.tables), list(found.only_tables),
                        found.shifts);
}

nb::object tuple_of(const Shape& shape) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  if (!tuple.is_valid()) throw nb::python_error{};
  Py_ssize_t axis = 0;
  for (const std::int64_t length : shape) {
    PyTuple_SetItem(tuple.ptr(), axis++, nb::int_(length).release().ptr());
  }
  return tuple;
}

nb::tuple layout_of(const ResultInfo& result, bool in_fortran_order) {
  return nb::make_tuple(tuple_of(result.shape), name_of(result.dtype), in_fortran_order,
                        result.may_be_missing);
}

}  // namespace cuexpr::python
