#include "fit/solving.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace cuexpr::fitting {
namespace {

static_assert(static_cast<int>(detail::fit::Status::NotFinite) ==
              static_cast<int>(FitStatus::NotFinite));

constexpr double infinite = std::numeric_limits<double>::infinity();

template <class Given>
void require_option(bool holds, const char* name, Given given, const char* hint) {
  if (!holds)
    throw Error{ErrorKind::Argument, fmt::format("the option {} is {}", name, given), hint};
}

Value bound_in(const Inputs& bounds, const std::string& name, double otherwise) {
  const auto found = std::ranges::find(bounds, name, &Input::name);
  return found != bounds.end() ? found->value : Scalar{otherwise};
}

std::optional<double> number_in(const Value& value) {
  const auto* scalar = std::get_if<Scalar>(&value);
  if (scalar != nullptr ? scalar->imag().has_value()
                        : is_complex(std::get<ArrayView>(value).dtype()))
    throw Error{ErrorKind::Type, "start values and bounds must be real, not complex"};
  return scalar != nullptr ? std::optional{scalar->real()} : std::nullopt;
}

}  // namespace

void refuse_parameter(const std::string& name, const std::string& fault) {
  throw Error{ErrorKind::Argument, fmt::format("the parameter {} {}", syntax::quoted(name), fault)};
}

void check_options(const FitOptions& options, std::span<const std::string> parameters) {
  require_option(options.max_iterations >= 1, "max_iterations", options.max_iterations,
                 "give 1 or more");
  const double tolerance = options.tolerance.value_or(0);
  require_option(tolerance >= 0 && tolerance < 1, "tolerance", tolerance,
                 "give a relative change from 0 to below 1, such as 1e-8");
  const double scale = options.loss_scale;
  require_option(scale > 0 && std::isnormal(scale * scale), "loss_scale", scale,
                 "give the size of an ordinary residual");
  require_option(scale == 1 || objective_of(options).is_robust(), "loss_scale", scale,
                 "it needs one of the losses huber, soft_l1 and cauchy");
  if (options.sigma && options.loss == FitLoss::Poisson) {
    throw Error{ErrorKind::Argument, "the Poisson loss takes no sigma",
                "it has the variance of each count from the model"};
  }
  const std::vector<std::string_view> names{parameters.begin(), parameters.end()};
  for (const Inputs* bounds : {&options.lower, &options.upper}) {
    for (const Input& bound : *bounds) {
      if (std::ranges::count(names, bound.name) == 0) {
        throw Error{
            ErrorKind::Name,
            fmt::format("{} has a bound, but is not a parameter", syntax::quoted(bound.name)),
            syntax::suggestion(bound.name, names)};
      }
      if (std::ranges::count(*bounds, bound.name, &Input::name) > 1)
        refuse_parameter(bound.name, "is given a bound twice");
    }
  }
}

detail::fit::Settings settings_of(const FitOptions& options, DType arithmetic) {
  return {.epsilon = arithmetic == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                  : std::numeric_limits<double>::epsilon(),
          .tolerance = options.tolerance.value_or(0),
          .max_iterations = options.max_iterations,
          .is_robust = objective_of(options).is_robust(),
          .is_poisson = options.loss == FitLoss::Poisson,
          .has_absolute_errors = options.sigma || options.loss == FitLoss::Poisson};
}

Start::Start(const std::string& name, const Value& value, const FitOptions& options)
    : values{value, bound_in(options.lower, name, -infinite),
             bound_in(options.upper, name, infinite)} {
  const double lower = number_in(values[1]).value_or(-infinite);
  const double upper = number_in(values[2]).value_or(infinite);
  if (!(lower <= upper))
    refuse_parameter(name,
                     fmt::format("has the bounds {} and {}, which are not in order", lower, upper));
  const std::optional<double> start = number_in(value);
  if (start && (*start < lower || *start > upper))
    refuse_parameter(
        name, fmt::format("starts at {}, outside its bounds {} and {}", *start, lower, upper));
}

void check_finite_start(const std::string& name, const Value& value) {
  if (const std::optional<double> start = number_in(value); start && !std::isfinite(*start))
    refuse_parameter(name, fmt::format("starts at {}, which is not finite", *start));
}

void Start::give_to(backend::Solver& solver, int index) const {
  if (!number_in(values[1]) || !number_in(values[2])) {
    throw Error{ErrorKind::Argument, "a bound is an array",
                "give a number, or make many fits along an axis"};
  }
  solver.start(index, *number_in(values[0]), *number_in(values[1]), *number_in(values[2]));
}

FitResult result_of(const backend::Solver& solver, int parameters) {
  using detail::fit::Record;
  const Record record{parameters};
  std::vector<double> numbers(record.length());
  solver.report([&](int place, double number) { numbers[place] = number; });
  const auto at = [&](int place) { return numbers.begin() + place; };
  const auto count = [](double rows) {
    return std::isfinite(rows) ? static_cast<std::int64_t>(rows) : 0;
  };
  return {.values = {at(record.value(0)), at(record.error(0))},
          .standard_errors = {at(record.error(0)), at(record.at_bound(0))},
          .loss = numbers[Record::loss],
          .status = static_cast<FitStatus>(numbers[Record::status]),
          .iterations = static_cast<int>(numbers[Record::iterations]),
          .missing_rows = count(solver.totals().missing_rows),
          .covariance = {at(record.covariance(0, 0)), numbers.end()},
          .chi_square = numbers[Record::chi_square],
          .degrees_of_freedom = count(numbers[Record::degrees_of_freedom]),
          .at_bound = {at(record.at_bound(0)), at(record.covariance(0, 0))}};
}

}  // namespace cuexpr::fitting
