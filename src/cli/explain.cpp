#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/job.hpp"

#include <set>

namespace cuexpr::cli {

void explain(const Arguments& arguments) {
  Job job = prepare_job(arguments);
  std::set<std::string> given;
  for (auto& [name, source] : job.bindings) {
    given.insert(name);
    if (std::holds_alternative<Range>(source)) source = DType::Float64;  // only its type matters
  }
  for (const std::string& name : job.formula.variables(job.outputs)) {
    if (!given.contains(name)) job.bindings.push_back({name, DType::Float64});
  }
  print(job.formula.explain(load_inputs(job.bindings).inputs, job.outputs));
}

}  // namespace cuexpr::cli
