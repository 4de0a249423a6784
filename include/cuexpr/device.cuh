// Formulas inside your own kernels. It is C++17, and needs no relocatable device code.
#pragma once

#include <cuexpr/cuexpr.hpp>
#include <cuexpr/function_set.cuh>
#include <cuexpr/function_view.cuh>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cuexpr {

struct DeviceFunctionOptions {
  /// Up to 12 names, with their first values, that can change between launches.
  std::vector<std::pair<std::string, double>> parameters{};
  /// Assigned names, in the order in which a call writes them. By default, the last statement.
  std::vector<std::string> outputs{};
  /// On which the code is uploaded and freed. It must outlive the owner.
  Stream stream = nullptr;
};

/// Owns formulas that take the same arguments, compiled for T, on the current GPU and on the host.
/// `Functors` are those of the formulas' `function_set`, if they have one.
template <class T, class... Functors>
class DeviceFunctionArray {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);

 public:
  using View = FunctionArrayView<T, Functors...>;
  static_assert(std::is_trivially_copyable_v<View>);

  /// Throws if a formula needs a name that is no argument or parameter, or has too many values
  /// live at once. Arguments that a formula doesn't use are fine.
  DeviceFunctionArray(const std::vector<Formula>& formulas, std::vector<std::string> arguments,
                      const DeviceFunctionOptions& options = {})
      : programs_(formulas, signature(std::move(arguments), options), options.stream) {
    const detail::PointSignature& made = programs_.signature();
    FunctionView<T, Functors...>& function = view_.first_;
    function.device_code_ = programs_.on_device();
    function.host_code_ = programs_.on_host();
    function.arguments_ = static_cast<int>(made.arguments.size());
    function.outputs_ = static_cast<int>(made.outputs.size());
    function.parameter_count_ = static_cast<int>(made.parameters.size());
    view_.size_ = formulas.size();
    for (const auto& [name, value] : options.parameters) set_parameter(name, static_cast<T>(value));
  }

  /// Changes the views that are taken from now on. It compiles and uploads nothing.
  void set_parameter(std::string_view name, T value) {
    view_.first_.parameters_[programs_.find_parameter(name)] = value;
  }

  [[nodiscard]] View view() const { return view_; }

 private:
  static detail::PointSignature signature(std::vector<std::string> arguments,
                                          const DeviceFunctionOptions& options) {
    detail::PointSignature wanted{
        dtype_of<T>, std::move(arguments), {}, options.outputs, detail::fingerprint};
    for (const auto& parameter : options.parameters) wanted.parameters.push_back(parameter.first);
    if constexpr (sizeof...(Functors) > 0)
      wanted.functions = detail::user_functions<Functors...>.data();
    return wanted;
  }

  detail::PointPrograms programs_;
  View view_;
};

/// Owns one formula, as DeviceFunctionArray does several.
template <class T, class... Functors>
class DeviceFunction {
 public:
  using View = FunctionView<T, Functors...>;

  DeviceFunction(const Formula& formula, std::vector<std::string> arguments,
                 const DeviceFunctionOptions& options = {})
      : functions_({formula}, std::move(arguments), options) {}

  void set_parameter(std::string_view name, T value) { functions_.set_parameter(name, value); }

  [[nodiscard]] View view() const { return functions_.view()[0]; }

  /// Throws unless the function has `Arity` arguments and one output.
  template <int Arity>
  [[nodiscard]] CheckedView<Arity, View> view() const {
    const View unchecked = view();
    if (unchecked.argument_count() != Arity || unchecked.output_count() != 1) {
      detail::refuse_call(Arity, unchecked.argument_count(), unchecked.output_count());
    }
    return {unchecked};
  }

 private:
  DeviceFunctionArray<T, Functors...> functions_;
};

}  // namespace cuexpr
