// The C interface, as a thin layer over the C++ one.
#include <cuexpr/cuexpr.h>
#include <cuexpr/cuexpr.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <span>

#include "syntax/limits.hpp"

struct cuexpr_formula {  // NOLINT(readability-identifier-naming)
  cuexpr::Formula parsed;
  std::vector<std::string> variables = parsed.variables();
  std::vector<const char*> variable_texts{};
};

struct cuexpr_function {  // NOLINT(readability-identifier-naming)
  cuexpr::HostFunction<double> compiled;
};

namespace cuexpr::c_interface {
namespace {

static_assert(CUEXPR_MOST_AXES == limits::dimensions);
static_assert(CUEXPR_COMPLEX128 == static_cast<int>(DType::Complex128) + 1);
static_assert(CUEXPR_CPU == static_cast<int>(Device::Cpu));
static_assert(CUEXPR_MEMORY_ERROR == static_cast<int>(ErrorKind::OutOfMemory) + 1);

struct Failure {
  std::exception_ptr owner;  // of the message, so that noting a failure cannot itself fail
  const char* message = "";
  std::size_t line = 0;
  std::size_t column = 0;
};
thread_local Failure last_failure;

template <class Work>
cuexpr_status status_of(const Work& work) noexcept try {
  work();
  return CUEXPR_OK;
} catch (const Error& error) {
  last_failure = {std::current_exception(), error.what(), error.line(), error.column()};
  return static_cast<cuexpr_status>(
      std::min<int>(static_cast<int>(error.kind()) + 1, CUEXPR_OTHER_ERROR));
} catch (const std::bad_alloc&) {
  last_failure = {nullptr, "the host is out of memory"};
  return CUEXPR_MEMORY_ERROR;
} catch (const std::exception& error) {
  last_failure = {std::current_exception(), error.what()};
  return CUEXPR_OTHER_ERROR;
}

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> cause, Values&&... values) {
  throw Error{ErrorKind::Argument, fmt::format(cause, std::forward<Values>(values)...)};
}

template <class T>
T* not_null(T* pointer, const char* what) {
  if (pointer == nullptr) refuse("{} is a null pointer", what);
  return pointer;
}

template <class T>
std::span<T> list_of(T* first, std::size_t count, const char* what) {
  if (static_cast<std::ptrdiff_t>(count) < 0) refuse("the count of {} is negative", what);
  return {count == 0 ? first : not_null(first, what), count};
}

std::vector<std::string> names_of(const char* const* names, std::size_t count, const char* what) {
  std::vector<std::string> copies;
  for (const char* name : list_of(names, count, what))
    copies.emplace_back(not_null(name, "a name"));
  return copies;
}

DType dtype_from(int dtype) {
  if (dtype < CUEXPR_BOOL || dtype > CUEXPR_COMPLEX128) refuse("{} is not an array's dtype", dtype);
  return static_cast<DType>(dtype - 1);
}

/// `Data` is `void` for an output, and `const void` for an input.
template <class Data>
ArrayView values_of(const cuexpr_array& array) {
  if (array.place != CUEXPR_ON_HOST && array.place != CUEXPR_ON_DEVICE)
    refuse("{} is not a place", array.place);
  if (array.rank > CUEXPR_MOST_AXES)
    refuse("the rank is {}, and the limit is {}", array.rank, int{CUEXPR_MOST_AXES});
  const auto shape = list_of(array.shape, array.rank, "shape");
  return {
      const_cast<Data*>(array.data),
      dtype_from(array.dtype),
      {shape.begin(), shape.end()},
      array.place == CUEXPR_ON_HOST ? Place::Host : Place::Device,
      array.strides == nullptr ? Strides{} : Strides{array.strides, array.strides + array.rank}};
}

template <class Data>
ArrayView view_of(const cuexpr_array& array, std::string_view name) try {
  const ArrayView values = values_of<Data>(array);
  return array.mask == nullptr ? values : values.with_mask(values_of<Data>(*array.mask));
} catch (const Error& error) {
  const std::string which = name.empty() ? "the output" : fmt::format("'{}'", name);
  throw Error{error.kind(), fmt::format("{}: {}", which, error.message()), error.hint()};
}

Inputs inputs_from(const cuexpr_array* arrays, std::size_t count) {
  Inputs inputs;
  for (const cuexpr_array& array : list_of(arrays, count, "inputs")) {
    const char* name = not_null(array.name, "an input's name");
    if (array.dtype == CUEXPR_NUMBER && array.data == nullptr && array.rank == 0 && !array.mask) {
      inputs.emplace_back(name, array.number);
    } else {
      inputs.emplace_back(name, view_of<const void>(array, name));
    }
  }
  return inputs;
}

Outputs outputs_from(const cuexpr_array* arrays, std::size_t count) {
  Outputs outputs;
  for (const cuexpr_array& array : list_of(arrays, count, "outputs")) {
    const char* name = array.name == nullptr ? "" : array.name;
    outputs.emplace_back(name, view_of<void>(array, name));
  }
  return outputs;
}

FormulaOptions options_from(const cuexpr_formula_options* given) {
  if (given == nullptr) return {};
  return {.dtype = given->dtype == 0 ? std::nullopt : std::optional{dtype_from(given->dtype)},
          .fast = given->fast != 0};
}

CallOptions options_from(const cuexpr_call_options* given) {
  if (given == nullptr) return {};
  if (given->device < CUEXPR_AUTO || given->device > CUEXPR_CPU)
    refuse("{} is not a device", given->device);
  return {.stream = static_cast<Stream>(given->stream),
          .device = static_cast<Device>(given->device),
          .threads = given->threads};
}

void check_count(const char* what, int own, std::size_t given) {
  if (std::cmp_not_equal(own, given)) refuse("the function has {} {}, not {}", own, what, given);
}

}  // namespace

extern "C" {

const char* cuexpr_error_message() { return last_failure.message; }
size_t cuexpr_error_line() { return last_failure.line; }
size_t cuexpr_error_column() { return last_failure.column; }

const char* cuexpr_version() { return version(); }

cuexpr_status cuexpr_check_gpu() {
  return status_of([] {
    if (const std::string why = why_no_gpu(); !why.empty()) throw Error{ErrorKind::Device, why};
  });
}

cuexpr_status cuexpr_synchronize(void* stream) {
  return status_of([&] { synchronize(static_cast<Stream>(stream)); });
}

cuexpr_status cuexpr_parse(const char* text, const cuexpr_formula_options* options,
                           cuexpr_formula** formula) {
  return status_of([&] {
    *not_null(formula, "formula") = nullptr;
    std::unique_ptr<cuexpr_formula> made{
        new cuexpr_formula{Formula{not_null(text, "text"), options_from(options)}}};
    for (const std::string& name : made->variables) made->variable_texts.push_back(name.c_str());
    *formula = made.release();
  });
}

void cuexpr_free_formula(cuexpr_formula* formula) { delete formula; }

cuexpr_status cuexpr_variables(const cuexpr_formula* formula, const char* const** names,
                               size_t* count) {
  return status_of([&] {
    *not_null(count, "count") = 0;
    *not_null(names, "names") = not_null(formula, "formula")->variable_texts.data();
    *count = formula->variable_texts.size();
  });
}

cuexpr_status cuexpr_result(const cuexpr_formula* formula, const cuexpr_array* inputs,
                            size_t input_count, const char* output, cuexpr_result_info* info) {
  return status_of([&] {
    const Formula& parsed = not_null(formula, "formula")->parsed;
    const ResultInfo result =
        parsed.result(inputs_from(inputs, input_count), output == nullptr ? "" : output);
    *not_null(info, "info") = {
        static_cast<int>(result.dtype) + 1, result.may_be_missing, result.shape.size(), {}};
    std::ranges::copy(result.shape, info->shape);
  });
}

cuexpr_status cuexpr_evaluate(const cuexpr_formula* formula, const cuexpr_array* inputs,
                              size_t input_count, const cuexpr_array* outputs, size_t output_count,
                              const cuexpr_call_options* options) {
  return status_of([&] {
    const Formula& parsed = not_null(formula, "formula")->parsed;
    parsed.evaluate(inputs_from(inputs, input_count), outputs_from(outputs, output_count),
                    options_from(options));
  });
}

cuexpr_status cuexpr_make_function(const cuexpr_formula* formula, const char* const* arguments,
                                   size_t argument_count, const char* const* outputs,
                                   size_t output_count, cuexpr_function** function) {
  return status_of([&] {
    *not_null(function, "function") = nullptr;
    *function = new cuexpr_function{{not_null(formula, "formula")->parsed,
                                     names_of(arguments, argument_count, "arguments"),
                                     {.outputs = names_of(outputs, output_count, "outputs")}}};
  });
}

void cuexpr_free_function(cuexpr_function* function) { delete function; }

cuexpr_status cuexpr_call(const cuexpr_function* function, const double* arguments,
                          size_t argument_count, double* outputs, size_t output_count) {
  return status_of([&] {
    const HostFunction<double>& compiled = not_null(function, "function")->compiled;
    check_count("arguments", compiled.argument_count(), argument_count);
    check_count("outputs", compiled.output_count(), output_count);
    const double* const given = list_of(arguments, argument_count, "arguments").data();
    compiled(given, not_null(outputs, "outputs"));
  });
}

}  // extern "C"
}  // namespace cuexpr::c_interface
