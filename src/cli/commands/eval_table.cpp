// `cuexpr eval` over a table.
#include "cli/arrays/formats/npy.hpp"
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/result_files.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/files/scratch.hpp"
#include "cli/notes.hpp"
#include "cli/overwriting.hpp"
#include "cli/request.hpp"
#include "cli/tables/table_inputs.hpp"
#include "cli/tables/table_rows.hpp"
#include "cli/tables/table_text.hpp"
#include "cli/tables/whole_results.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace cuexpr::cli {
namespace {

TextStyle text_style(ResultFormat format, const io::Table& table, bool appends, bool is_in_place) {
  const bool has_tabs = format == ResultFormat::Tsv || format == ResultFormat::Text;
  if (!appends) return {has_tabs ? '\t' : ',', '.', format != ResultFormat::Text};
  const io::Dialect own = table.layout().dialect;
  char delimiter = own.delimiter;
  if (format == ResultFormat::Tsv && !is_in_place) delimiter = '\t';
  if (format == ResultFormat::Csv && !is_in_place && (delimiter == '\t' || own.is_aligned))
    delimiter = ',';
  return {delimiter, table.decimal_mark(), true,
          true,      is_in_place,          own.is_aligned && delimiter == ' '};
}

// Gives a result that was computed without the totals an empty cell in each of their rows.
void make_room_for_totals(TableResult& result, const TableInputs& table) {
  result.values = spread_round_totals(result.values.view, table);
  if (result.low_bits) result.low_bits = spread_round_totals(result.low_bits->view, table);
  result.missing = result.missing ? spread_round_totals(result.missing->view, table)
                                  : row_flags(table.rows, false);
  for (const io::TotalRow& total : table.totals) {
    io::writable_data<bool>(*result.missing)[total.index] = true;
  }
  result.skipped_totals = std::ssize(table.totals);
}

std::int64_t count_missing(const TableResult& result) {
  if (!result.missing) return 0;
  const bool* missing = io::writable_data<bool>(*result.missing);
  return std::count(missing, missing + result.missing->view.size(), true);
}

/// Fills in the results at `places`, over the rows of `table`.
void compute_some(const Request& request, const std::vector<std::size_t>& places,
                  const TableInputs& table, const CallOptions& options,
                  std::vector<TableResult>& results) {
  if (places.empty()) return;
  std::vector<std::string> names(places.size());
  std::ranges::transform(places, names.begin(),
                         [&](std::size_t place) { return request.outputs[place]; });
  const Inputs inputs = table.inputs();
  const std::vector<ResultInfo> infos = request.formula.results(inputs, names);

  Outputs outputs;
  Outputs as_floats;
  for (std::size_t index = 0; index < places.size(); ++index) {
    TableResult& result = results[places[index]];
    const DType dtype = infos[index].dtype;
    const Shape shape = infos[index].shape.empty() ? Shape{} : Shape{table.rows};
    result.values = io::scratch_array(dtype, shape);
    if (infos[index].may_be_missing) result.missing = io::scratch_array(DType::Bool, shape);
    outputs.emplace_back(names[index], result.view());
    if (!request.formula.options().unbounded_integers ||
        (dtype != DType::Int64 && dtype != DType::UInt64))
      continue;
    result.low_bits = std::exchange(result.values, io::scratch_array(DType::Float64, shape));
    as_floats.emplace_back(names[index], result.values.view);
  }
  request.formula.evaluate(inputs, outputs, options);
  if (!as_floats.empty()) request.formula.evaluate(inputs, as_floats, options);
  for (const std::size_t place : places) {
    TableResult& result = results[place];
    if (count_missing(result) == 0) result.missing.reset();
    keep_whole_if_possible(result);
  }
}

std::vector<TableResult> compute_results(const Request& request, const TableInputs& table,
                                         const Arguments& arguments) {
  std::vector<TableResult> results;
  std::vector<std::size_t> over_all_rows;
  std::vector<std::size_t> over_data_rows;
  for (const std::string& output : request.outputs) {
    std::string name = output.empty() ? request.formula.result_name().value_or("result") : output;
    if (arguments.table.append && table.table.has_column(name)) {
      throw Error(ErrorKind::Name, fmt::format("the table has a column '{}' already", name),
                  "name the result with a last statement such as 'total = ...'");
    }
    const bool skips_totals =
        !table.totals.empty() && table.reads_other_rows(request.formula.dependencies({output}));
    (skips_totals ? over_data_rows : over_all_rows).push_back(results.size());
    results.push_back({std::move(name), io::allocate_array(DType::Bool, {})});
  }
  compute_some(request, over_all_rows, table, arguments.call_options, results);
  compute_some(request, over_data_rows, without_totals(table), arguments.call_options, results);
  for (const std::size_t place : over_data_rows) {
    if (!results[place].values.view.shape().empty()) make_room_for_totals(results[place], table);
  }
  return results;
}

// NaN is the only way for a .npy file to hold a missing value, and only floats have it.
io::HostArray with_nan_for_missing(const TableResult& result) {
  if (!result.missing) return result.values;
  const ArrayView values = result.view();
  const CallOptions on_cpu{.device = Device::Cpu};
  if (values.dtype() >= DType::Float32) {
    Formula{"x"}.evaluate({{"x", values}}, result.values.view, on_cpu);
    return result.values;
  }
  io::HostArray floats = io::scratch_array(DType::Float64, values.shape());
  bool is_rounded = false;
  const std::string text = fmt::format(
      "value = float64(x); rounded = coalesce(any(value >= 2.0^{} or {}(value) != x), false)",
      values.dtype() == DType::UInt64 ? 64 : 63, name_of(values.dtype()));
  Formula{text}.evaluate(
      {{"x", values}},
      Outputs{{"value", floats.view}, {"rounded", ArrayView{&is_rounded, {}, Place::Host}}},
      on_cpu);
  if (is_rounded) {
    throw Error(ErrorKind::Value,
                fmt::format("'{}' needs float64 for its missing values, which would round its "
                            "large whole numbers",
                            result.name),
                "write .csv, or fill the gaps with coalesce");
  }
  return floats;
}

void write_table_results(io::OutputFile& file, ResultFormat format, const TableInputs& inputs,
                         const std::vector<TableResult>& results, const TextStyle& style,
                         ProgressLine& progress) {
  if (format == ResultFormat::Npy) {
    io::write_npy(file, with_nan_for_missing(results.front()).view);
  } else if (format == ResultFormat::Npz) {
    io::NpzWriter archive{file};
    for (const TableResult& result : results) {
      archive.add(result.name, with_nan_for_missing(result).view);
    }
    archive.finish();
  } else {
    write_table_text(file, inputs, results, style, progress);
  }
}

void report_table_notes(const TableInputs& inputs, const std::vector<TableResult>& results) {
  report_row_notes(inputs);
  NonFiniteCount non_finite;
  for (const TableResult& result : results) {
    non_finite.add(result.view());
    if (const std::int64_t count = count_missing(result) - result.skipped_totals; count > 0)
      note(fmt::format("'{}' is missing in {}", result.name, rows_text(count)));
    if (result.skipped_totals > 0) {
      note(fmt::format("'{}' reads other rows, so it is missing beside a total", result.name));
    }
  }
  non_finite.report();
}

}  // namespace

void eval_table(const Arguments& arguments) {
  const ResultFormat format = output_format(arguments.output_file);
  const bool appends = arguments.table.append;
  if (appends && (format == ResultFormat::Npy || format == ResultFormat::Npz)) {
    throw Error(ErrorKind::Argument, "--append writes text", "end -o in .csv or .tsv");
  }
  parse_bindings(arguments.bindings);  // a formula that the shell split is better reported so
  Arguments unbound = arguments;
  unbound.bindings.clear();
  unbound.input_file.reset();
  unbound.formula_options = options_for_table(arguments);
  const Request request = prepare_request(unbound);
  check_output_count(format, request.outputs.size());

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  protect_inputs(file, arguments);
  const bool is_in_place = appends && replaces_table(file, arguments);
  std::optional<ProgressLine> progress{std::in_place};
  const TableInputs inputs = read_table_inputs(
      arguments, request.formula.variables(request.outputs),
      request.formula.dependencies(request.outputs),
      [&](const auto& offered) {
        refuse_doubtful_constants(request.formula, request.outputs, offered);
      },
      *progress);
  protect_dropped_rows(file, arguments, inputs);
  const std::vector<TableResult> results = compute_results(request, inputs, arguments);
  if (format != ResultFormat::Preview) {
    write_table_results(file, format, inputs, results,
                        text_style(format, inputs.table, appends, is_in_place), *progress);
  }
  progress.reset();
  if (format == ResultFormat::Preview) file.write(table_preview(inputs, results, appends));
  file.commit();
  if (!is_in_place) report_skipped_lines(inputs);
  if (request.formula.dependencies(request.outputs).reduces) report_skipped_values(inputs);
  report_table_notes(inputs, results);
}

}  // namespace cuexpr::cli
