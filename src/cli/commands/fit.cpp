// `cuexpr fit`, over a table or arrays.
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/result_files.hpp"
#include "cli/commands.hpp"
#include "cli/commands/fit_arguments.hpp"
#include "cli/commands/fit_files.hpp"
#include "cli/commands/fit_report.hpp"
#include "cli/console.hpp"
#include "cli/files/scratch.hpp"
#include "cli/overwriting.hpp"
#include "cli/request.hpp"
#include "cli/tables/table_inputs.hpp"
#include "cli/tables/table_rows.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>
#include <cuexpr/fit.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

namespace cuexpr::cli {
namespace {

/// The formulas of --weights and --sigma.
struct RowFormulas {
  explicit RowFormulas(const FitArguments& asked) {
    const FormulaOptions exact{.dtype = DType::Float64, .unbounded_integers = true};
    if (asked.weights) all.push_back(&weights.emplace(*asked.weights, exact));
    if (asked.sigma) all.push_back(&sigma.emplace(*asked.sigma, exact));
  }

  std::optional<Formula> weights;
  std::optional<Formula> sigma;
  std::vector<const Formula*> all;
};

/// The files that a fit writes. They are opened before the work, so that a bad path doesn't waste
/// it.
struct FitFiles {
  FitFiles(const Arguments& arguments, const std::vector<Binding>& start)
      : result(arguments.output_file ? io::OutputFile{*arguments.output_file}
                                     : io::OutputFile::standard_output()) {
    if (arguments.fit.residuals_file) residuals.emplace(*arguments.fit.residuals_file);
    if (arguments.fit.plot_file) picture.emplace(picture_path(*arguments.fit.plot_file));
    Arguments with_start = arguments;
    for (const Binding& binding : start) {
      if (const auto* file = std::get_if<NpyFile>(&binding.source))
        with_start.bindings.push_back(
            fmt::format("{}={}{}", binding.name, file->path, file->key ? ":" + *file->key : ""));
    }
    protect_inputs(result, with_start);
    if (residuals) protect_inputs(*residuals, with_start);
    if (picture) protect_inputs(*picture, with_start);
    if (residuals && arguments.output_file &&
        std::filesystem::weakly_canonical(std::filesystem::absolute(residuals->path())) ==
            std::filesystem::weakly_canonical(std::filesystem::absolute(result.path()))) {
      throw Error(ErrorKind::Argument, "-o and --residuals name the same file");
    }
  }

  /// The result is kept even if one of the others cannot be written.
  void finish(const FittedModel& model) {
    result.commit();
    if (residuals) write_residuals(model, *residuals, output_format(residuals->path()));
    if (picture) plot_fit(model, title_of(model.formula), *picture);
    if (residuals) residuals->commit();
    if (picture) picture->commit();
  }

  io::OutputFile result;
  std::optional<io::OutputFile> residuals;
  std::optional<io::OutputFile> picture;
};

void check_arguments(const Arguments& arguments) {
  const FitArguments& asked = arguments.fit;
  const ResultFormat format = output_format(arguments.output_file);
  if (format == ResultFormat::Npy || (format == ResultFormat::Npz && !asked.axes)) {
    throw Error(ErrorKind::Argument,
                asked.axes ? "many fits have several results" : "fit writes text",
                asked.axes ? "end -o in .npz, .csv or .tsv" : "end -o in .csv or .tsv");
  }
  if (asked.residuals_file) check_output_count(output_format(asked.residuals_file), 2);
  if (asked.axes && asked.plot_file)
    throw Error(ErrorKind::Argument, "--plot draws one fit, so it cannot go with --axis");
  if (asked.target.empty() || asked.target.find_first_of("`\r\n") != std::string::npos) {
    throw Error(ErrorKind::Argument, "--target takes a name as it is, without backticks");
  }
  if (!reads_table(arguments)) refuse_table_options(arguments.table);
}

LoadedInputs load_arrays(std::vector<Binding> bindings, const Arguments& arguments,
                         const Dependencies& uses, const NameCheck& check_names) {
  std::set<std::string> names = uses.names;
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
  return load_inputs(bindings, uses, arguments.missing);
}

LoadedInputs load_columns(const Arguments& arguments, const Dependencies& uses,
                          const std::set<std::string>& constants,
                          const std::vector<std::string>& parameters,
                          const NameCheck& check_names) {
  std::vector<std::string> wanted;
  std::ranges::copy_if(uses.names, std::back_inserter(wanted),
                       [&constants](const std::string& name) { return !constants.contains(name); });
  std::optional<ProgressLine> progress{std::in_place};
  TableInputs table = read_table_inputs(arguments, wanted, uses, check_names, *progress);
  drop_totals(table);
  progress.reset();

  report_skipped_lines(table);
  report_row_notes(table);
  for (const std::string& name : parameters) {
    if (!table.table.has_column(name)) continue;
    note(fmt::format("the parameter '{}' hides the column of that name", name));
  }
  LoadedInputs loaded{table.inputs(), table.beside.owners};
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

/// What the model, the target, the weights and sigma read.
LoadedInputs load_data(const Arguments& arguments, const Formula& model, const RowFormulas& others,
                       const std::vector<std::string>& parameters) {
  const std::vector<Binding> bindings = parse_bindings(arguments.bindings);
  Dependencies uses = model.dependencies();
  // A parameter that is also bound is kept, so that the library refuses it.
  for (const std::string& name : parameters) {
    if (std::ranges::count(bindings, name, &Binding::name) == 0) uses.names.erase(name);
  }
  uses = combined(uses, {.names = {arguments.fit.target}, .reduces = true});
  for (const Formula* formula : others.all) uses = combined(uses, formula->dependencies());

  std::vector<const Formula*> formulas = others.all;
  formulas.push_back(&model);
  std::set<std::string> constants{std::string{detail::edge_input}};
  for (const Formula* formula : formulas)
    std::ranges::move(formula->constants_used(), std::inserter(constants, constants.end()));
  const auto check_names = [&](std::vector<std::string> offered) {
    offered.insert(offered.end(), parameters.begin(), parameters.end());
    for (const Formula* formula : formulas) refuse_doubtful_constants(*formula, {""}, offered);
  };
  return reads_table(arguments) ? load_columns(arguments, uses, constants, parameters, check_names)
                                : load_arrays(bindings, arguments, uses, check_names);
}

/// `loaded` gets its memory.
ArrayView compute_rows(const Formula& formula, LoadedInputs& loaded, const CallOptions& options) {
  const ResultInfo needed = formula.result(loaded.inputs);
  const auto allocate = [&](DType dtype) {
    io::HostArray array = io::scratch_array(dtype, needed.shape);
    loaded.owners.push_back(array.owner);
    return array.view;
  };
  ArrayView view = allocate(DType::Float64);
  if (needed.may_be_missing) view = view.with_mask(allocate(DType::Bool));
  formula.evaluate(loaded.inputs, view, options);
  return view;
}

bool fit_once(const Arguments& arguments, const Inputs& inputs, FittedModel fitted,
              const std::vector<Binding>& guesses, const FitOptions& options, FitFiles& files) {
  StartValues start;
  for (const auto& [name, source] : guesses) {
    if (std::get<Scalar>(source).imag()) throw Error(ErrorKind::Type, "a start value must be real");
    start.emplace_back(name, std::get<Scalar>(source).real());
  }
  const FitResult result =
      cuexpr::fit(fitted.formula, inputs, fitted.target, start, options, fitted.options);
  if (result.missing_rows > 0)
    note(fmt::format("{} with a missing value left out", rows_text(result.missing_rows)));
  if (result.status != FitStatus::NotFinite) {
    const ResultFormat format = output_format(arguments.output_file);
    files.result.write(fit_text(start, result, format, arguments.fit));
    for (std::size_t i = 0; i < start.size(); ++i) {
      fitted.values.emplace_back(start[i].first, result.values[i]);
      if (result.at_bound[i] && format != ResultFormat::Preview)
        note(fmt::format("'{}' is at a bound", start[i].first));
    }
    files.finish(fitted);
  }
  if (!result.converged()) report("error", why_not_converged(start, result, options).c_str());
  return result.converged();
}

bool fit_many(const Arguments& arguments, const Inputs& inputs, FittedModel fitted,
              const std::vector<Binding>& guesses, const FitOptions& options, FitFiles& files) {
  const std::vector<int> axes = parse_axes(*arguments.fit.axes);
  const LoadedInputs start = load_inputs(guesses, {}, {});
  std::vector<std::string> names(start.inputs.size());
  std::ranges::transform(start.inputs, names.begin(), &Input::name);
  const Shape shape = shape_of_fits(fitted.target.shape(), axes);
  ManyResults results{names, shape, *fitted.formula.options().dtype};
  {
    ProgressLine line;
    CallOptions telling = fitted.options;
    telling.progress = [&](double done) {
      line.show_share(done);
      return true;
    };
    fit_along(fitted.formula, inputs, fitted.target, axes, start.inputs, results.arrays(), options,
              telling);
  }
  results.write(files.result, output_format(arguments.output_file));
  fitted.values = results.values_for(fitted.target.shape().size(), axes);
  files.finish(fitted);

  const std::int64_t converged = results.count_of(FitStatus::Converged);
  if (converged == element_count(shape)) return true;
  report(
      converged > 0 ? "note" : "error",
      fmt::format(
          "{} of {} fits converged; {} are singular, {} have not converged, and {} are not finite",
          converged, element_count(shape), results.count_of(FitStatus::Singular),
          results.count_of(FitStatus::NotConverged), results.count_of(FitStatus::NotFinite))
          .c_str());
  return converged > 0;
}

}  // namespace

bool fit(const Arguments& arguments) {
  const FitArguments& asked = arguments.fit;
  check_arguments(arguments);
  const std::vector<Binding> start = parse_start(asked.start, asked.axes.has_value());
  std::vector<std::string> parameters(start.size());
  std::ranges::transform(start, parameters.begin(), &Binding::name);
  FitOptions options = asked.options;
  parse_bounds(asked.bounds, options);
  const Formula model{formula_text(arguments.formula), arguments.formula_options};
  const RowFormulas others{asked};

  FitFiles files{arguments, start};
  LoadedInputs loaded = load_data(arguments, model, others, parameters);
  FittedModel fitted{Formula{model.text(), options_for_fitting(model.options())},
                     {},
                     {},
                     asked.target,
                     find_target(loaded.inputs, asked.target),
                     arguments.call_options};
  std::ranges::copy_if(loaded.inputs, std::back_inserter(fitted.data),
                       [used = model.dependencies().names](const Input& input) {
                         return used.contains(input.name) || detail::is_table_input(input.name) ||
                                input.name == detail::edge_input;
                       });
  if (files.picture && is_complex(fitted.target.dtype())) {
    throw Error(ErrorKind::Argument, "--plot cannot draw a complex target",
                "write --residuals instead");
  }
  if (others.weights) options.weights = compute_rows(*others.weights, loaded, fitted.options);
  if (others.sigma) options.sigma = compute_rows(*others.sigma, loaded, fitted.options);
  return (asked.axes ? fit_many : fit_once)(arguments, loaded.inputs, std::move(fitted), start,
                                            options, files);
}

}  // namespace cuexpr::cli
