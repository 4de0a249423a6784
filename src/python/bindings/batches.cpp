// No Python runs, and no Python object is made, for each formula of a batch.
#include "batches.hpp"

#include <cuexpr/cuexpr.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "arrays.hpp"
#include "calls.hpp"
#include "errors.hpp"
#include "fitting.hpp"

namespace cuexpr::python {
namespace {

constexpr const char* values_role = "the array of the parameters' values";

std::vector<std::string> read_texts(const nb::tuple& formulas) {
  std::vector<std::string> texts;
  texts.reserve(formulas.size());
  for (const nb::handle formula : formulas) {
    if (!nb::isinstance<nb::str>(formula)) {
      const nb::str message = nb::str("formula {} must be text, and not {}")
                                  .format(texts.size(), formula.type().attr("__name__"));
      throw nb::type_error(message.c_str());
    }
    if (nb::try_cast(formula, texts.emplace_back())) continue;
    // The parser then reports a lone surrogate with its position.
    const nb::bytes encoded{formula.attr("encode")("utf-8", "surrogatepass")};
    texts.back().assign(encoded.c_str(), encoded.size());
  }
  return texts;
}

void construct(Batch* self, const nb::tuple& formulas, std::vector<std::string> parameters,
               bool skip_bad, int threads, const nb::dict& constants,
               std::optional<std::string_view> dtype, bool fast) {
  std::vector<std::string> texts = read_texts(formulas);
  BatchOptions options{std::move(parameters), skip_bad, formula_options(constants, dtype, fast),
                       threads};
  const WithoutGil released;
  new (self) Batch{std::move(texts), std::move(options)};
}

nb::tuple describe_values(const Batch& batch, const nb::dict& inputs) {
  return layout_of(batch.result(read_inputs(inputs)));
}

nb::tuple describe_losses(const Batch& batch, const nb::dict& inputs, nb::handle target,
                          nb::handle weights) {
  return layout_of(
      batch.loss_result(read_inputs(inputs), read_array(target, "the target"),
                        {.weights = read_optional_array(weights, "the array of weights")}));
}

BatchInfo recorded(BatchInfo info) {
  record({info.device, info.device == Device::Gpu ? Dispatch::Switch : Dispatch::Auto});
  return info;
}

BatchInfo evaluate_batch(const Batch& batch, const nb::dict& inputs, nb::handle output,
                         nb::handle values, CallOptions options, std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const ArrayView written = read_array(output, "the output");
  const ParameterValues parameters = read_optional_array(values, values_role);
  return interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return recorded(batch.evaluate(given, written, parameters, call));
  });
}

BatchInfo loss(const Batch& batch, const nb::dict& inputs, nb::handle target, nb::handle weights,
               std::string_view kind, nb::handle output, nb::handle values, CallOptions options,
               std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const ArrayView wanted = read_array(target, "the target");
  const LossOptions loss_options{loss_named(kind),
                                 read_optional_array(weights, "the array of weights")};
  const ArrayView written = read_array(output, "the output");
  const ParameterValues parameters = read_optional_array(values, values_role);
  return interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return recorded(batch.loss(given, wanted, written, loss_options, parameters, call));
  });
}

nb::tuple fit_all(const Batch& batch, const nb::dict& inputs, nb::handle target, nb::handle start,
                  const FitOptions& fit_options, CallOptions options, std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const ArrayView wanted = read_array(target, "the target");
  const ArrayView guesses = read_array(start, values_role);
  BatchFit fits = interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return batch.fit(given, wanted, guesses, fit_options, call);
  });
  return nb::make_tuple(recorded({fits.device, std::move(fits.skipped)}), pack_fits(fits.results));
}

}  // namespace

void bind_batches(nb::module_& module) {
  nb::class_<BatchInfo>(module, "BatchInfo").def("skipped", [](const BatchInfo& self) {
    return errors_by_index(self.skipped);
  });

  const auto given = nb::arg();
  const auto optional = nb::arg().none();
  nb::class_<Batch>(module, "Batch")
      .def("__init__", &construct, given, given, given, given, given, optional, given)
      .def("variables", &Batch::variables)
      .def("dependencies", [](const Batch& self) { return tuple_of(self.dependencies()); })
      .def("constants_used", &Batch::constants_used)
      .def("skipped", [](const Batch& self) { return errors_by_index(self.skipped()); })
      .def("result", &describe_values)
      .def("loss_result", &describe_losses, given, given, optional)
      .def("evaluate", &evaluate_batch, given, given, optional, given, given)
      .def("loss", &loss, given, given, optional, given, given, optional, given, given)
      .def("fit", &fit_all);
}

}  // namespace cuexpr::python
