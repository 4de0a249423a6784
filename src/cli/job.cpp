#include "cli/job.hpp"

#include "cli/console.hpp"
#include "cli/words.hpp"
#include "io/input_file.hpp"
#include "io/npy.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace cuexpr::cli {
namespace {

std::string formula_text(const std::string& argument) {
  constexpr std::size_t max_formula_mebibytes = 16;
  if (!argument.starts_with('@')) return argument;
  return io::read_file(argument.substr(1), max_formula_mebibytes);
}

std::vector<std::string> output_names(const std::optional<std::string>& list) {
  if (!list) return {""};
  std::vector<std::string> names = split(*list, ',');
  std::set<std::string> seen;
  for (std::string& name : names) {
    name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
    if (name.empty()) throw Error(ErrorKind::Argument, "--outputs has an empty name");
    if (!seen.insert(name).second) {
      throw Error(ErrorKind::Argument, fmt::format("the output '{}' is given twice", name));
    }
  }
  return names;
}

void drop_unused_bindings(Job& job) {
  std::set<std::string> used;
  for (std::string& name : job.formula.variables(job.outputs)) used.insert(std::move(name));
  // An input overrides a built-in constant.
  for (std::string& name : job.formula.constants_used()) used.insert(std::move(name));

  std::erase_if(job.bindings, [&used](const Binding& binding) {
    if (used.contains(binding.name)) return false;
    report("note", fmt::format("the input '{}' is not used", binding.name).c_str());
    return true;
  });
}

}  // namespace

Job prepare_job(const Arguments& arguments) {
  // Usage is checked first: a formula that the shell split at its spaces is better reported so.
  std::vector<Binding> bindings = parse_bindings(arguments.bindings);
  std::vector<std::string> outputs = output_names(arguments.outputs);
  Job job{Formula{formula_text(arguments.formula), arguments.formula_options}, std::move(outputs),
          std::move(bindings)};
  drop_unused_bindings(job);
  return job;
}

LoadedInputs load_inputs(const std::vector<Binding>& bindings) {
  LoadedInputs loaded;
  auto later_ranges = std::ranges::count_if(bindings, [](const Binding& binding) {
    return std::holds_alternative<Range>(binding.source);
  });
  for (const auto& [name, source] : bindings) {
    if (const auto* number = std::get_if<Scalar>(&source)) {
      loaded.inputs.emplace_back(name, *number);
    } else if (const auto* dtype = std::get_if<DType>(&source)) {
      const void* no_data = nullptr;
      loaded.inputs.emplace_back(name, ArrayView{no_data, *dtype, {0}, Place::Host});
    } else {
      const auto* file = std::get_if<NpyFile>(&source);
      const io::HostArray array = file != nullptr
                                      ? io::read_npy(file->path)
                                      : range_values(std::get<Range>(source), --later_ranges);
      loaded.inputs.emplace_back(name, array.view);
      loaded.owners.push_back(array.owner);
    }
  }
  return loaded;
}

}  // namespace cuexpr::cli
