#include "errors.hpp"

#include <exception>

namespace cuexpr::python {
namespace {

namespace nb = nanobind;

nb::handle errors_module;  // never released, since a daemon thread may outlive Python

nb::object exception_for(const Error& error) {
  if (error.line() == 0) return errors_module.attr("Error")(error.what());
  return errors_module.attr("FormulaError")(error.what(), error.line(), error.column());
}

nb::object exception_for(const BatchError& error) {
  return errors_module.attr("FormulaError")(error.what(), error.line(), error.column(),
                                            error.index());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  nb::object raised;
  try {
    std::rethrow_exception(thrown);
  } catch (const BatchError& error) {
    raised = exception_for(error);
  } catch (const Error& error) {
    raised = exception_for(error);
  }
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

}  // namespace

void translate_errors() {
  errors_module = nb::module_::import_("cuexpr._errors").release();
  nb::register_exception_translator(translate);
}

nb::dict errors_by_index(const std::vector<BatchError>& errors) {
  nb::dict exceptions;
  for (const BatchError& error : errors) exceptions[nb::int_(error.index())] = exception_for(error);
  return exceptions;
}

}  // namespace cuexpr::python
