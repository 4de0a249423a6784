// `cuexpr fit`, over a table or arrays.
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/result_files.hpp"
#include "cli/commands.hpp"
#include "cli/commands/fit_report.hpp"
#include "cli/console.hpp"
#include "cli/files/scratch.hpp"
#include "cli/number.hpp"
#include "cli/overwriting.hpp"
#include "cli/request.hpp"
#include "cli/tables/table_inputs.hpp"
#include "cli/tables/table_rows.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>
#include <cuexpr/fit.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

namespace cuexpr::cli {
namespace {

StartValues parse_start(const std::vector<std::string>& lists) {
  StartValues start;
  for (const std::string& list : lists) {
    for (const std::string& word : split(list, ',')) {
      const std::size_t first = word.find_first_not_of(' ');
      const std::size_t equals = word.rfind('=');
      std::optional<Scalar> number;
      if (equals != std::string::npos && first < equals) {
        number = parse_number(word.substr(equals + 1));
      }
      if (!number) {
        throw Error(ErrorKind::Argument, fmt::format("--start takes NAME=NUMBER, not '{}'", word),
                    "write it as in --start a=1,k=0.5");
      }
      start.emplace_back(
          word.substr(first, equals - first),
          std::visit([](auto x) { return static_cast<double>(x); }, number->value()));
    }
  }
  return start;
}

/// What the model, the target and the weights read. Built-in constants are among them.
std::set<std::string> names_to_load(const Formula& model, const std::string& target,
                                    const std::optional<Formula>& weights,
                                    const StartValues& start) {
  std::set<std::string> names = model.dependencies().names;
  for (const auto& [name, value] : start) names.erase(name);
  if (weights) names.merge(weights->dependencies().names);
  names.insert(target);
  return names;
}

/// The built-in constants in use, which need no column.
std::set<std::string> constants_of(const Formula& model, const std::optional<Formula>& weights) {
  std::set<std::string> names;
  for (std::string& name : model.constants_used()) names.insert(std::move(name));
  if (weights) {
    for (std::string& name : weights->constants_used()) names.insert(std::move(name));
  }
  return names;
}

LoadedInputs load_arrays(std::vector<Binding> bindings, const Arguments& arguments,
                         std::set<std::string> names, const NameCheck& check_names) {
  const std::optional<std::string>& archive = arguments.input_file;
  const std::vector<std::string> keys =
      archive ? io::NpzReader{*archive}.keys() : std::vector<std::string>{};
  check_names(offered_names(bindings, keys));
  drop_unused_bindings(bindings, names);
  check_sources(bindings);
  for (const Binding& binding : bindings) names.erase(binding.name);
  for (const std::string& key : keys) {
    if (names.erase(key) > 0) bindings.push_back({key, NpyFile{*archive, key}});
  }
  return load_inputs(bindings, arguments.missing);
}

LoadedInputs load_columns(const Arguments& arguments, const std::set<std::string>& names,
                          const std::set<std::string>& constants, const StartValues& start,
                          const NameCheck& check_names) {
  std::vector<std::string> wanted;
  std::ranges::copy_if(names, std::back_inserter(wanted),
                       [&constants](const std::string& name) { return !constants.contains(name); });
  std::optional<ProgressLine> progress{std::in_place};
  TableInputs table = read_table_inputs(arguments, wanted, {names, true}, check_names, *progress);
  drop_totals(table);
  progress.reset();

  report_skipped_lines(table);
  report_row_notes(table);
  for (const auto& [name, value] : start) {
    if (!table.table.has_column(name)) continue;
    note(fmt::format("the parameter '{}' hides the column of that name", name));
  }
  LoadedInputs loaded{table.inputs(), {}};
  for (const io::TableColumn& column : table.columns) {
    loaded.owners.push_back(column.values.owner);
    if (column.missing) loaded.owners.push_back(column.missing->owner);
  }
  return loaded;
}

ArrayView find_target(const Inputs& inputs, const std::string& name) {
  const auto found = std::ranges::find(inputs, name, &Input::name);
  if (found != inputs.end() && std::holds_alternative<ArrayView>(found->value)) {
    return std::get<ArrayView>(found->value);
  }
  throw Error(ErrorKind::Name, fmt::format("the target '{}' is not a column or an array", name),
              fmt::format("give a table or a .npz file after -i, or {}=FILE.npy", name));
}

}  // namespace

bool fit(const Arguments& arguments) {
  const FitArguments& asked = arguments.fit;
  const ResultFormat format = output_format(arguments.output_file);
  if (format == ResultFormat::Npy || format == ResultFormat::Npz) {
    throw Error(ErrorKind::Argument, "fit writes text", "end -o in .csv or .tsv");
  }
  if (asked.target.empty() || asked.target.find_first_of("`\r\n") != std::string::npos) {
    throw Error(ErrorKind::Argument, "--target takes a name as it is, without backticks");
  }
  const bool has_table = reads_table(arguments);
  if (!has_table) refuse_table_options(arguments.table);
  const std::vector<Binding> bindings = parse_bindings(arguments.bindings);
  const StartValues start = parse_start(asked.start);
  const Formula model{formula_text(arguments.formula), arguments.formula_options};
  std::optional<Formula> weighting;
  if (asked.weights)
    weighting.emplace(*asked.weights,
                      FormulaOptions{.dtype = DType::Float64, .unbounded_integers = true});
  std::set<std::string> names = names_to_load(model, asked.target, weighting, start);
  for (const auto& [name, value] : start) {
    // Kept, so that the library refuses it.
    if (std::ranges::count(bindings, name, &Binding::name) > 0) names.insert(name);
  }

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  protect_inputs(file, arguments);
  const auto check_names = [&](std::vector<std::string> offered) {
    for (const auto& [name, value] : start) offered.push_back(name);
    refuse_doubtful_constants(model, {""}, offered);
    if (weighting) refuse_doubtful_constants(*weighting, {""}, offered);
  };
  const LoadedInputs loaded =
      has_table ? load_columns(arguments, names, constants_of(model, weighting), start, check_names)
                : load_arrays(bindings, arguments, names, check_names);
  const ArrayView target = find_target(loaded.inputs, asked.target);
  FitOptions options = asked.options;
  std::optional<io::HostArray> weights;
  std::optional<io::HostArray> mask;
  if (weighting) {
    const ResultInfo needed = weighting->result(loaded.inputs);
    ArrayView view = weights.emplace(io::scratch_array(DType::Float64, needed.shape)).view;
    if (needed.may_be_missing)
      view = view.with_mask(mask.emplace(io::scratch_array(DType::Bool, needed.shape)).view);
    weighting->evaluate(loaded.inputs, view, arguments.call_options);
    options.weights = view;
  }

  const FitResult result =
      cuexpr::fit(model, loaded.inputs, target, start, options, arguments.call_options);
  if (result.missing_rows > 0)
    note(fmt::format("{} with a missing value left out", rows_text(result.missing_rows)));
  if (result.status != FitStatus::NotFinite) {
    file.write(fit_text(start, result, format));
    file.commit();
  }
  if (!result.converged()) report("error", why_not_converged(start, result, options).c_str());
  return result.converged();
}

}  // namespace cuexpr::cli
