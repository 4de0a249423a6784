#include "conformance/reference/operations.hpp"

#include <algorithm>

namespace cuexpr::conformance {

const std::vector<const Operation*>& all_operations() {
  static const auto operations = [] {
    std::vector<const Operation*> all;
    for (const Operation& operation : exact_operations()) all.push_back(&operation);
    for (const Operation& operation : maths_operations()) all.push_back(&operation);
    return all;
  }();
  return operations;
}

const Operation* find_operation(std::string_view name, std::size_t arity) {
  if (name == "min" || name == "max") arity = std::min<std::size_t>(arity, 2);
  for (const Operation* operation : all_operations()) {
    if (operation->arity == arity && std::ranges::count(operation->names, name) != 0) {
      return operation;
    }
  }
  return nullptr;
}

}  // namespace cuexpr::conformance
