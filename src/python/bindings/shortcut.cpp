#include <cuexpr/detail/stream_event.hpp>

#include "shortcut.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "arrays.hpp"
#include "calls.hpp"
#include "holds.hpp"

namespace cuexpr::python {
namespace {

/// Never released, since a static's destructor would run after Python has gone.
nb::handle keep(nb::object object) { return object.release(); }

nb::handle keep_name(const char* text) { return PyUnicode_InternFromString(text); }

struct Numpy {
  Numpy() {
    const nb::module_ numpy = nb::module_::import_("numpy");
    array = keep(numpy.attr("ndarray"));
    scalar = keep(numpy.attr("generic"));
    for (std::size_t index = 0; index < dtypes.size(); ++index) {
      const auto dtype = static_cast<DType>(index);
      if (dtype == DType::BFloat16) continue;  // NumPy has none, and no result is one
      dtypes[index] = keep(numpy.attr("dtype")(std::string{name_of(dtype)}.c_str()));
    }
  }

  /// It compares identities, so an equal copy of a type, such as an unpickled one, is not found.
  [[nodiscard]] std::optional<DType> find(const nb::object& dtype) const {
    const auto* found = std::ranges::find(dtypes, dtype.ptr(), &nb::handle::ptr);
    if (found == dtypes.end()) return std::nullopt;
    return static_cast<DType>(found - dtypes.begin());
  }

  nb::handle array, scalar;
  std::array<nb::handle, static_cast<std::size_t>(DType::Complex128) + 1> dtypes;
};

struct Cupy {
  nb::handle array, current_stream, hold;
  nb::handle data, device, dtype, pointer, shape, strides;  // the names of attributes
};

// Not function statics: their guard could deadlock with the GIL.
std::optional<Numpy> numpy;
Cupy cupy;

/// The arrays of one call.
class Operands {
 public:
  std::optional<ArrayView> read(nb::handle value, bool is_given = true) {
    if (value.type().is(numpy->array)) {
      owners_.append(value);  // another thread may empty the dictionary
      return read_numpy(value);
    }
    if (value.type().is(cupy.array)) return read_cupy(value, is_given);
    if (!nb::isinstance(value, numpy->scalar)) return std::nullopt;
    owners_.append(value);
    std::optional<ArrayView> view = read_numpy(value);
    if (!view || !view->shape().empty()) return std::nullopt;  // a date or text, as bytes
    return view;
  }

  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  [[nodiscard]] const nb::list& gpu_arrays() const { return gpu_arrays_; }

 private:
  /// By its attributes, which is quicker than an export.
  std::optional<ArrayView> read_cupy(nb::handle array, bool is_given) {
    const std::optional<DType> dtype = numpy->find(array.attr(cupy.dtype));
    const nb::object memory = array.attr(cupy.data);
    if (!gpu_) gpu_ = detail::current_gpu();
    if (!dtype || nb::cast<int>(memory.attr(cupy.device)) != *gpu_) return std::nullopt;
    Strides strides = nb::cast<Strides>(array.attr(cupy.strides));
    const auto is_whole = [&](std::int64_t stride) {
      return stride % static_cast<std::int64_t>(size_of(*dtype)) == 0;
    };
    if (!std::ranges::all_of(strides, is_whole)) return std::nullopt;
    if (is_given) gpu_arrays_.append(array);
    return ArrayView{std::bit_cast<void*>(nb::cast<std::uintptr_t>(memory.attr(cupy.pointer))),
                     *dtype, nb::cast<Shape>(array.attr(cupy.shape)), Place::Device,
                     std::move(strides)};
  }

  nb::list owners_, gpu_arrays_;
  std::optional<int> gpu_;
};

/// Whether a key might be meant by the built-in constant `name`. The general way decides.
bool has_lookalike(nb::handle inputs, const std::string& name) {
  Py_ssize_t place = 0;
  for (PyObject* key = nullptr; PyDict_Next(inputs.ptr(), &place, &key, nullptr) != 0;) {
    if (PyUnicode_Check(key) && PyUnicode_IS_ASCII(key) &&
        PyOS_stricmp(static_cast<const char*>(PyUnicode_DATA(key)), name.c_str()) == 0) {
      return true;
    }
  }
  return false;
}

nb::object allocate(nb::handle array_type, const ResultInfo& result, bool in_fortran_order) {
  const nb::handle dtype = numpy->dtypes[static_cast<std::size_t>(result.dtype)];
  if (in_fortran_order) return array_type(tuple_of(result.shape), dtype, nb::arg("order") = "F");
  return array_type(tuple_of(result.shape), dtype);
}

}  // namespace

Shortcut::Shortcut(const Formula& formula) : formula_(formula) {
  if (!numpy) numpy = Numpy{};
  const auto add = [this](const std::vector<std::string>& names, bool is_required) {
    for (const std::string& name : names) {
      names_.push_back({name, nb::str{name.data(), name.size()}, is_required});
    }
  };
  add(formula.variables({""}), true);
  add(formula.constants_used(), false);
}

nb::object Shortcut::evaluate(nb::handle inputs, nb::handle out, CallOptions options) {
  if (!PyDict_CheckExact(inputs.ptr())) return nb::none();
  Operands operands;
  Inputs values;
  values.reserve(names_.size());
  for (const Name& name : names_) {
    const nb::handle value = PyDict_GetItem(inputs.ptr(), name.key.ptr());
    if (!value.is_valid()) {
      if (name.is_required || has_lookalike(inputs, name.text)) return nb::none();
    } else if (const std::optional<Scalar> number = read_number(value, name.text)) {
      values.emplace_back(name.text, *number);
    } else if (std::optional<ArrayView> array = operands.read(value)) {
      values.emplace_back(name.text, std::move(*array));
    } else {
      return nb::none();
    }
  }

  nb::object result = nb::borrow(out);
  if (out.is_none()) {
    const ResultInfo needed = formula_.result(values);
    if (needed.may_be_missing) return nb::none();
    result =
        allocate(operands.gpu() ? cupy.array : numpy->array, needed, prefers_fortran_order(values));
  }
  std::optional<ArrayView> target = operands.read(result, !out.is_none());
  if (!target) return nb::none();

  std::uintptr_t stream = 0;
  if (operands.gpu()) stream = nb::cast<std::uintptr_t>(cupy.current_stream().attr(cupy.pointer));
  options.stream = stream_at(stream);
  repeats_.run(formula_, values, std::move(*target), operands.gpu(), std::move(options));
  if (operands.gpu() && !Hold::renew(operands.gpu_arrays(), *operands.gpu(), stream))
    cupy.hold(operands.gpu_arrays(), *operands.gpu(), stream);
  return result;
}

void enable_cupy_shortcut(nb::handle module, nb::handle hold) {
  cupy = {.array = keep(module.attr("ndarray")),
          .current_stream = keep(module.attr("cuda").attr("get_current_stream")),
          .hold = keep(nb::borrow(hold)),
          .data = keep_name("data"),
          .device = keep_name("device_id"),
          .dtype = keep_name("dtype"),
          .pointer = keep_name("ptr"),
          .shape = keep_name("shape"),
          .strides = keep_name("strides")};
}

}  // namespace cuexpr::python
