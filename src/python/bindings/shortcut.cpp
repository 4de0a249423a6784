#include <cuexpr/detail/stream_event.hpp>

#include "shortcut.hpp"

#include <array>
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

  nb::handle array, scalar;
  std::array<nb::handle, static_cast<std::size_t>(DType::Complex128) + 1> dtypes;
};

struct Cupy {
  nb::handle array, current_stream, hold, dlpack, stream_keyword, unordered, pointer, strides;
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
  std::optional<ArrayView> read_cupy(nb::handle array, bool is_given) {
    // The call runs on CuPy's current stream, so CuPy is asked not to order anything.
    PyObject* arguments[] = {array.ptr(), cupy.unordered.ptr()};
    const nb::object capsule = nb::steal(
        PyObject_VectorcallMethod(cupy.dlpack.ptr(), arguments, 1, cupy.stream_keyword.ptr()));
    if (!capsule.is_valid()) {
      PyErr_Clear();  // the general way meets it again, and names the input
      return std::nullopt;
    }
    std::optional<Tensor> tensor = read_capsule(capsule);
    if (!gpu_) gpu_ = detail::current_gpu();
    if (!tensor || tensor->device != *gpu_) return std::nullopt;
    // DLPack counts strides in elements, and CuPy rounds those that aren't whole.
    for (const nb::handle stride : nb::borrow<nb::tuple>(array.attr(cupy.strides))) {
      if (nb::cast<std::int64_t>(stride) %
              static_cast<std::int64_t>(size_of(tensor->view.dtype())) !=
          0)
        return std::nullopt;
    }
    if (is_given) gpu_arrays_.append(array);
    return std::move(tensor->view);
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
          .dlpack = keep_name("__dlpack__"),
          .stream_keyword = keep(nb::make_tuple(keep_name("stream"))),
          .unordered = keep(nb::int_(-1)),
          .pointer = keep_name("ptr"),
          .strides = keep_name("strides")};
}

}  // namespace cuexpr::python
