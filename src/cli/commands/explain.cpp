// `cuexpr explain`, which prints a formula's programs.
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/request.hpp"

#include <set>

namespace cuexpr::cli {

void explain(const Arguments& arguments) {
  Request request = prepare_request(arguments);
  const Dependencies uses = request.formula.dependencies(request.outputs);
  std::set<std::string> given;
  for (auto& [name, source] : request.bindings) {
    given.insert(name);
    // Of a range that is not looked up in, only the type matters.
    if (std::holds_alternative<Range>(source) && !uses.only_tables.contains(name))
      source = DType::Float64;
  }
  for (const std::string& name : request.formula.variables(request.outputs)) {
    if (!given.contains(name)) request.bindings.push_back({name, DType::Float64});
  }
  print(request.formula.explain(load_inputs(request.bindings, uses, {}).inputs, request.outputs));
}

}  // namespace cuexpr::cli
