// A formula as a function of numbers, for calls at one point on the host.
#pragma once

#include <cuexpr/formula.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cuexpr {

namespace detail {
class PointPrograms;
}  // namespace detail

struct HostFunctionOptions {
  /// Names, with their first values, that can change between calls.
  std::vector<std::pair<std::string, double>> parameters{};
  /// Assigned names, in the order in which a call writes them. By default, the last statement.
  std::vector<std::string> outputs{};
  /// Arrays for `t[i]` and `interp`, by name. The function keeps copies, in its own type.
  std::vector<std::pair<std::string, ArrayView>> tables{};
};

/// `T` is float or double. A call allocates nothing and changes nothing, so many threads may share
/// one function. Copies share its code, and each has its own parameters.
template <class T = double>
class HostFunction {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);

 public:
  /// Throws if the formula needs a name that is no argument or parameter, or has a reduction.
  /// Arguments that it doesn't use are fine.
  HostFunction(const Formula& formula, std::vector<std::string> arguments,
               const HostFunctionOptions& options = {});

  /// Throws unless the function has so many arguments, and one output.
  template <class... Numbers, std::enable_if_t<(std::is_arithmetic_v<Numbers> && ...), int> = 0>
  T operator()(Numbers... arguments) const {
    constexpr int arity = sizeof...(arguments);
    if (arguments_ != arity || outputs_ != 1) refuse(arity);
    const T given[] = {static_cast<T>(arguments)..., T{}};
    return run(given, nullptr);
  }

  /// The arrays have `argument_count()` and `output_count()` elements, and must not overlap.
  void operator()(const T* arguments, T* outputs) const {
    const T last = run(arguments, outputs);
    if (outputs_ == 1) *outputs = last;
  }

  /// It compiles nothing. No other thread may be calling this copy meanwhile.
  void set_parameter(std::string_view name, T value);

  [[nodiscard]] int argument_count() const noexcept { return arguments_; }
  [[nodiscard]] int output_count() const noexcept { return outputs_; }

 private:
  /// Returns the last output.
  T run(const T* arguments, T* outputs) const;
  [[noreturn]] void refuse(int arity) const;

  std::shared_ptr<const detail::PointPrograms> programs_;
  std::vector<T> parameters_;
  int arguments_ = 0;
  int outputs_ = 0;
};

extern template class HostFunction<float>;
extern template class HostFunction<double>;

}  // namespace cuexpr
