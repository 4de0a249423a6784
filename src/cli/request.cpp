#include "cli/request.hpp"

#include "cli/arrays/formats/npy.hpp"
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/missing_markers.hpp"
#include "cli/console.hpp"
#include "cli/files/input_file.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace cuexpr::cli {
namespace {

std::vector<std::string> output_names(const std::optional<std::string>& list) {
  if (!list) return {""};
  std::vector<std::string> names = split_names(*list);
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty()) throw Error(ErrorKind::Argument, "--outputs has an empty name");
    if (!seen.insert(name).second) {
      throw Error(ErrorKind::Argument, fmt::format("the output '{}' is given twice", name));
    }
  }
  return names;
}

void bind_archive(Request& request, const std::string& path) {
  const std::vector<std::string> offered =
      offered_names(request.bindings, io::NpzReader{path}.keys());
  const std::vector<std::string> given = offered_names(request.bindings);
  const std::set<std::string> overridden{given.begin(), given.end()};
  for (const std::string& name : request.formula.inputs_among(offered, request.outputs)) {
    if (!overridden.contains(name)) request.bindings.push_back({name, NpyFile{path, name}});
  }
}

io::HostArray range_without_values(const Range& range, std::size_t later_axes) {
  Shape shape(1 + later_axes, 1);
  shape[0] = range.count;
  return {io::zeros(DType::Float64, shape), nullptr};
}

}  // namespace

std::string formula_text(const std::string& argument) {
  constexpr std::size_t max_formula_mebibytes = 16;
  if (!argument.starts_with('@')) return argument;
  return io::read_file(argument.substr(1), max_formula_mebibytes);
}

void check_sources(const std::vector<Binding>& bindings) {
  for (const auto& [name, source] : bindings) {
    if (std::holds_alternative<DType>(source)) {
      throw Error(ErrorKind::Argument, fmt::format("'{}' is given a type, not values", name),
                  "only 'cuexpr explain' takes NAME=TYPE");
    }
  }
}

Dependencies combined(Dependencies first, const Dependencies& second) {
  for (const std::string& name : second.names) {
    const bool is_new = first.names.insert(name).second;
    if (!second.only_tables.contains(name)) {
      first.only_tables.erase(name);
    } else if (is_new) {
      first.only_tables.insert(name);
    }
  }
  first.tables.insert(second.tables.begin(), second.tables.end());
  first.reduces |= second.reduces;
  first.shifts |= second.shifts;
  return first;
}

bool reads_table(const Arguments& arguments) {
  if (!arguments.input_file) return false;
  const std::string& path = *arguments.input_file;
  if (extension_of(path) == ".npy") {
    throw Error(ErrorKind::Argument, "-i takes a .npz, CSV or TSV file, and a .npy has no names",
                fmt::format("give the array a name, as in x={}", path));
  }
  return extension_of(path) != ".npz";
}

void refuse_table_options(const TableOptions& table) {
  const auto refuse = [](const char* flag) {
    throw Error(ErrorKind::Argument, fmt::format("{} needs a CSV or TSV file after -i", flag));
  };
  if (table.append) refuse("--append");
  if (table.where) refuse("--where");
  if (table.delimiter) refuse("--delimiter");
  if (table.decimal) refuse("--decimal");
  if (table.skip_rows) refuse("--skip-rows");
  if (table.extra_cell) refuse("--extra-cell");
  if (table.totals) refuse("--totals");
  if (table.columns) refuse("--columns");
  if (table.encoding) refuse("--encoding");
  if (table.has_units) refuse("--units");
  if (table.hash) refuse("--hash");
}

void drop_unused_bindings(std::vector<Binding>& bindings, const std::set<std::string>& used) {
  std::erase_if(bindings, [&used](const Binding& binding) {
    if (used.contains(binding.name)) return false;
    note(fmt::format("the input '{}' is not used", binding.name));
    return true;
  });
}

std::vector<std::string> offered_names(const std::vector<Binding>& bindings,
                                       std::vector<std::string> in_file) {
  for (const Binding& binding : bindings) in_file.push_back(binding.name);
  return in_file;
}

void refuse_doubtful_constants(const Formula& formula, const std::vector<std::string>& outputs,
                               std::vector<std::string> offered) {
  // A name that is missing is reported later, by whoever knows where it was looked for.
  std::ranges::move(formula.variables(outputs), std::back_inserter(offered));
  std::ignore = formula.inputs_among(offered, outputs);
}

Request prepare_request(const Arguments& arguments) {
  // Usage is checked first: a formula that the shell split at its spaces is better reported so.
  std::vector<Binding> bindings = parse_bindings(arguments.bindings);
  std::vector<std::string> outputs = output_names(arguments.outputs);
  Request request{Formula{formula_text(arguments.formula), arguments.formula_options},
                  std::move(outputs), std::move(bindings), arguments.missing};
  if (arguments.input_file) {
    bind_archive(request, *arguments.input_file);
  } else {
    refuse_doubtful_constants(request.formula, request.outputs, offered_names(request.bindings));
  }
  drop_unused_bindings(request.bindings, request.formula.dependencies(request.outputs).names);
  return request;
}

LoadedInputs load_inputs(const std::vector<Binding>& bindings, const Dependencies& uses,
                         const std::vector<std::string>& missing, RangeValues ranges) {
  const std::vector<Scalar> markers = marker_numbers(missing);
  LoadedInputs loaded;
  const auto add = [&loaded](const std::string& name, const io::HostArray& array) {
    loaded.inputs.emplace_back(name, array.view);
    loaded.owners.push_back(array.owner);
  };
  std::map<std::string, io::NpzReader> archives;
  const auto archive = [&archives](const std::string& path) -> const io::NpzReader& {
    return archives.try_emplace(path, path).first->second;
  };
  auto later_ranges = std::ranges::count_if(bindings, [&](const Binding& binding) {
    return std::holds_alternative<Range>(binding.source) &&
           !uses.only_tables.contains(binding.name);
  });
  for (const auto& [name, source] : bindings) {
    const auto* range = std::get_if<Range>(&source);
    if (range != nullptr && uses.tables.contains(name))
      add(detail::table_input(name), range_values(*range, 0));
    if (range != nullptr && uses.only_tables.contains(name)) continue;
    if (const auto* number = std::get_if<Scalar>(&source)) {
      loaded.inputs.emplace_back(name, *number);
    } else if (const auto* dtype = std::get_if<DType>(&source)) {
      const void* no_data = nullptr;
      loaded.inputs.emplace_back(name, ArrayView{no_data, *dtype, {0}, Place::Host});
      if (uses.tables.contains(name))
        add(detail::table_input(name), {io::zeros(*dtype, {2}), nullptr});
    } else if (const auto* file = std::get_if<NpyFile>(&source)) {
      add(name, file->key ? archive(file->path).read(*file->key) : io::read_npy(file->path));
      auto& array = std::get<ArrayView>(loaded.inputs.back().value);
      if (const std::optional<io::HostArray> mask = find_markers(markers, array)) {
        array = array.with_mask(mask->view);
        loaded.owners.push_back(mask->owner);
      }
    } else {
      const auto make = ranges == RangeValues::Filled ? range_values : range_without_values;
      add(name, make(*range, --later_ranges));
    }
  }
  return loaded;
}

}  // namespace cuexpr::cli
