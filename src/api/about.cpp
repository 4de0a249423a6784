// What the library says about itself.
#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/functions.hpp>
#include <cuexpr/version.hpp>

#include <iterator>
#include <sstream>

#include "syntax/builtins.hpp"
#include "syntax/forms.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr {

#define CUEXPR_JOIN(major, minor, patch) #major "." #minor "." #patch
#define CUEXPR_VERSION_TEXT(...) CUEXPR_JOIN(__VA_ARGS__)
const char* version() noexcept {
  return CUEXPR_VERSION_TEXT(CUEXPR_VERSION_MAJOR, CUEXPR_VERSION_MINOR, CUEXPR_VERSION_PATCH);
}

std::vector<FunctionInfo> builtin_functions() {
  std::vector<FunctionInfo> functions;
  for (const detail::Operation& operation : detail::operations) {
    if (operation.summary.empty()) continue;
    FunctionInfo& function = functions.emplace_back();
    std::istringstream names{std::string{operation.names}};
    names >> function.name;
    function.aliases.assign(std::istream_iterator<std::string>{names}, {});
    function.parameters = operation.parameters;
    if (operation.obeys(detail::sets::chains)) function.parameters += ", ...";
    function.summary = operation.summary;
  }
  for (const syntax::Form& form : syntax::forms()) {
    if (form.summary.empty()) continue;
    functions.push_back(
        {std::string{form.name}, {}, std::string{form.parameters}, std::string{form.summary}});
  }
  for (const syntax::ReductionFunction& reduction : syntax::reduction_functions()) {
    const bool takes_ddof = reduction.takes == syntax::Takes::AxesAndDdof;
    functions.push_back({std::string{reduction.name},
                         {},
                         takes_ddof ? "x, axis=, keepdims=, ddof=" : "x, axis=, keepdims=",
                         std::string{reduction.summary}});
  }
  functions.push_back({std::string{syntax::derivative_function},
                       {},
                       "expr, name",
                       "the exact partial derivative of expr by name"});
  return functions;
}

}  // namespace cuexpr
