#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/host_function.hpp>

#include "backend/points.hpp"

namespace cuexpr {

template <class T>
HostFunction<T>::HostFunction(const Formula& formula, std::vector<std::string> arguments,
                              const HostFunctionOptions& options) {
  detail::PointSignature signature{
      dtype_of<T>, std::move(arguments), {}, options.outputs, detail::fingerprint};
  for (const auto& [name, value] : options.parameters) {
    signature.parameters.push_back(name);
    parameters_.push_back(static_cast<T>(value));
  }
  signature.tables = options.tables;
  programs_ =
      std::make_shared<detail::PointPrograms>(std::vector{formula}, std::move(signature), nullptr);
  arguments_ = programs_->functions().arguments;
  outputs_ = programs_->functions().outputs;
}

template <class T>
void HostFunction<T>::set_parameter(std::string_view name, T value) {
  parameters_[programs_->find_parameter(name)] = value;
}

template <class T>
T HostFunction<T>::run(const T* arguments, T* outputs) const {
  return backend::run_point<T>(programs_->functions().members.front(),
                               {arguments, static_cast<std::size_t>(arguments_)}, parameters_,
                               outputs);
}

template <class T>
void HostFunction<T>::refuse(int arity) const {
  detail::refuse_call({arity, 1}, {arguments_, outputs_});
}

template class HostFunction<float>;
template class HostFunction<double>;

}  // namespace cuexpr
