// Formulas inside your own kernels. It is C++17, and needs no relocatable device code.
#pragma once

#include <cuexpr/cuexpr.hpp>
#include <cuexpr/function_set.cuh>
#include <cuexpr/function_view.cuh>
#include <cuexpr/launch.cuh>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace cuexpr {

struct DeviceFunctionOptions {
  /// Names, with their first values, that can change between launches: up to 12, or as a Capacity
  /// says.
  std::vector<std::pair<std::string, double>> parameters{};
  /// Assigned names, in the order in which a call writes them. By default, the last statement.
  std::vector<std::string> outputs{};
  /// On which the code is uploaded and freed. It must outlive the owner.
  Stream stream = nullptr;
  /// Arrays for `t[i]` and `interp`, by name. The function keeps copies, in its own type.
  std::vector<std::pair<std::string, ArrayView>> tables{};
};

template <class T, class... Extras>
class DeviceFunction;

/// Owns formulas that take the same arguments, compiled for T, on the current GPU and on the host.
/// `Extras` are perhaps a Capacity, and then the functors of the formulas' `function_set`.
template <class T, class... Extras>
class DeviceFunctionArray {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);

 public:
  using View = FunctionArrayView<T, Extras...>;
  static_assert(std::is_trivially_copyable_v<View>);
  template <int Arity, int Outputs = 1>
  using Checked = CheckedView<Arity, View, Outputs>;

  /// Throws if a formula needs a name that is no argument or parameter, or has too many values
  /// live at once. Arguments that a formula doesn't use are fine.
  DeviceFunctionArray(const std::vector<Formula>& formulas, std::vector<std::string> arguments,
                      const DeviceFunctionOptions& options = {})
      : DeviceFunctionArray(Caller::KernelByIndex, formulas, std::move(arguments), options) {}

  /// Changes the views that are taken from now on. It compiles and uploads nothing.
  void set_parameter(std::string_view name, T value) {
    view_.first_.parameters_[programs_.find_parameter(name)] = value;
  }

  [[nodiscard]] View view() const { return view_; }

  /// Throws unless the functions have so many arguments and outputs.
  template <int Arity, int Outputs = 1>
  [[nodiscard]] Checked<Arity, Outputs> view() const {
    const detail::CallCounts own{view_.first_.arguments_, view_.first_.outputs_};
    if (own.arguments != Arity || own.outputs != Outputs)
      detail::refuse_call({Arity, Outputs}, own);
    return {view_};
  }

 private:
  friend class DeviceFunction<T, Extras...>;
  using Caller = detail::PointSignature::Caller;

  DeviceFunctionArray(Caller caller, const std::vector<Formula>& formulas,
                      std::vector<std::string> arguments, const DeviceFunctionOptions& options)
      : programs_(formulas, signature(caller, std::move(arguments), options), options.stream) {
    const detail::PointSignature& made = programs_.signature();
    FunctionView<T, Extras...>& function = view_.first_;
    function.device_code_ = programs_.on_device();
    function.host_code_ = programs_.on_host();
    function.id_ = programs_.id();
    function.arguments_ = static_cast<int>(made.arguments.size());
    function.outputs_ = static_cast<int>(made.outputs.size());
    function.parameter_count_ = static_cast<int>(made.parameters.size());
    view_.size_ = formulas.size();
    for (const auto& [name, value] : options.parameters) set_parameter(name, static_cast<T>(value));
  }

  static detail::PointSignature signature(Caller caller, std::vector<std::string> arguments,
                                          const DeviceFunctionOptions& options) {
    using Own = detail::ExtrasOf<Extras...>;
    detail::PointSignature wanted{dtype_of<T>,     std::move(arguments),  {},
                                  options.outputs, detail::fingerprint,   Own::functions(),
                                  caller,          Own::Room::parameters, Own::Room::values};
    for (const auto& parameter : options.parameters) wanted.parameters.push_back(parameter.first);
    wanted.tables = options.tables;
    return wanted;
  }

  detail::PointPrograms programs_;
  View view_;
};

/// Owns one formula, as DeviceFunctionArray does several.
template <class T, class... Extras>
class DeviceFunction {
 public:
  using View = FunctionView<T, Extras...>;
  template <int Arity, int Outputs = 1>
  using Checked = CheckedView<Arity, View, Outputs>;

  DeviceFunction(const Formula& formula, std::vector<std::string> arguments,
                 const DeviceFunctionOptions& options = {})
      : functions_(detail::PointSignature::Caller::Kernel, {formula}, std::move(arguments),
                   options) {}

  void set_parameter(std::string_view name, T value) { functions_.set_parameter(name, value); }

  [[nodiscard]] View view() const { return functions_.view()[0]; }

  /// Throws unless the function has so many arguments and outputs.
  template <int Arity, int Outputs = 1>
  [[nodiscard]] Checked<Arity, Outputs> view() const {
    return functions_.template view<Arity, Outputs>()[0];
  }

 private:
  DeviceFunctionArray<T, Extras...> functions_;
};

}  // namespace cuexpr
