#include "fitting.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <vector>

#include "arrays.hpp"
#include "calls.hpp"

namespace cuexpr::python {
namespace {

FitOptions make_fit_options(nb::handle weights, nb::handle sigma, const nb::dict& lower,
                            const nb::dict& upper, int max_iterations,
                            std::optional<double> tolerance, std::string_view loss,
                            double loss_scale) {
  return {read_optional_array(weights, "the array of weights"),
          max_iterations,
          tolerance,
          read_optional_array(sigma, "the array of sigmas"),
          read_inputs(lower),
          read_inputs(upper),
          fit_loss_named(loss),
          loss_scale};
}

nb::object fits_shape(const Shape& target, const std::vector<int>& axes) {
  return tuple_of(shape_of_fits(target, axes));
}

}  // namespace

nb::dict pack_fits(std::span<const FitResult> results) {
  nb::dict packed;
  const auto pack = [&](const char* name, auto member) {
    std::vector<double> numbers;
    for (const FitResult& result : results) {
      const auto& field = result.*member;
      if constexpr (requires { field.begin(); }) {
        numbers.insert(numbers.end(), field.begin(), field.end());
      } else {
        numbers.push_back(static_cast<double>(field));
      }
    }
    packed[name] = nb::bytearray{numbers.data(), numbers.size() * sizeof(double)};
  };
  pack("values", &FitResult::values);
  pack("standard_errors", &FitResult::standard_errors);
  pack("loss", &FitResult::loss);
  pack("status", &FitResult::status);
  pack("iterations", &FitResult::iterations);
  pack("covariance", &FitResult::covariance);
  pack("chi_square", &FitResult::chi_square);
  pack("degrees_of_freedom", &FitResult::degrees_of_freedom);
  pack("at_bound", &FitResult::at_bound);
  return packed;
}

nb::tuple fit_formula(const Formula& formula, const nb::dict& inputs, nb::handle target,
                      const StartValues& start, const FitOptions& fit_options, CallOptions options,
                      std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const ArrayView wanted = read_array(target, "the target");
  const FitResult result = interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return fit(formula, given, wanted, start, fit_options, call);
  });
  return nb::make_tuple(pack_fits({&result, 1}),
                        result.fault
                            ? nb::object{nb::make_tuple(result.fault->what, result.fault->row)}
                            : nb::none());
}

void fit_many(const Formula& formula, const nb::dict& inputs, nb::handle target,
              const std::vector<int>& axes, const nb::dict& start, const nb::dict& results,
              const FitOptions& fit_options, CallOptions options, std::uintptr_t stream) {
  const Inputs given = read_inputs(inputs);
  const Inputs guesses = read_inputs(start);
  const ArrayView wanted = read_array(target, "the target");
  const auto field = [&](const char* name) {
    return read_array(results[name], "the result", name);
  };
  const FitArrays arrays{
      field("values"), field("standard_errors"), field("at_bound"),           field("covariance"),
      field("loss"),   field("chi_square"),      field("degrees_of_freedom"), field("iterations"),
      field("status")};
  record(interruptibly(std::move(options), stream, [&](const CallOptions& call) {
    return fit_along(formula, given, wanted, axes, guesses, arrays, fit_options, call);
  }));
}

void bind_fit_options(nb::module_& module) {
  nb::class_<FitOptions>(module, "FitOptions")
      .def(nb::new_(&make_fit_options), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("shape_of_fits", &fits_shape);
  module.attr("default_max_iterations") = FitOptions{}.max_iterations;
}

}  // namespace cuexpr::python
