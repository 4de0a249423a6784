// `cuexpr explain`, which prints a formula's programs.
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/request.hpp"

#include <set>

namespace cuexpr::cli {

void explain(const Arguments& arguments) {
  Request request = prepare_request(arguments);
  std::set<std::string> given;
  for (auto& [name, source] : request.bindings) {
    given.insert(name);
    if (std::holds_alternative<Range>(source)) source = DType::Float64;  // only its type matters
  }
  for (const std::string& name : request.formula.variables(request.outputs)) {
    if (!given.contains(name)) request.bindings.push_back({name, DType::Float64});
  }
  print(request.formula.explain(load_inputs(request.bindings).inputs, request.outputs));
}

}  // namespace cuexpr::cli
