#include "fitting.hpp"

#include <nanobind/stl/optional.h>

#include <vector>

#include "arrays.hpp"
#include "calls.hpp"

namespace cuexpr::python {
namespace {

template <class T>
nb::bytearray bytes_of(const std::vector<T>& items) {
  return nb::bytearray{items.data(), items.size() * sizeof(T)};
}

FitOptions make_fit_options(nb::handle weights, int max_iterations,
                            std::optional<double> tolerance) {
  return {read_optional_array(weights, "the array of weights"), max_iterations, tolerance};
}

}  // namespace

nb::tuple pack_fits(std::span<const FitResult> results) {
  std::vector<double> values;
  std::vector<double> errors;
  std::vector<double> losses;
  std::vector<FitStatus> statuses;
  std::vector<std::int64_t> iterations;
  for (const FitResult& result : results) {
    values.insert(values.end(), result.values.begin(), result.values.end());
    errors.insert(errors.end(), result.standard_errors.begin(), result.standard_errors.end());
    losses.push_back(result.loss);
    statuses.push_back(result.status);
    iterations.push_back(result.iterations);
  }
  return nb::make_tuple(bytes_of(values), bytes_of(errors), bytes_of(losses), bytes_of(statuses),
                        bytes_of(iterations));
}

nb::tuple fit_formula(const Formula& formula, const nb::dict& inputs, nb::handle target,
                      const StartValues& start, const FitOptions& fit_options, CallOptions options,
                      std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const ArrayView wanted = read_array(target, "the target");
  const FitResult result = interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return fit(formula, given, wanted, start, fit_options, call);
  });
  return pack_fits({&result, 1});
}

void bind_fit_options(nb::module_& module) {
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::new_(&make_fit_options), nb::arg().none(), nb::arg(), nb::arg().none());
  module.attr("default_max_iterations") = FitOptions{}.max_iterations;
}

}  // namespace cuexpr::python
