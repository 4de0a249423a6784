#include "cli/tables/table_inputs.hpp"

#include "cli/console.hpp"
#include "cli/files/scratch.hpp"
#include "cli/number.hpp"
#include "cli/request.hpp"
#include "cli/tables/table_rows.hpp"
#include "cli/tables/table_totals.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

namespace cuexpr::cli {
namespace {

io::TableSettings table_settings(const TableOptions& options) {
  io::TableSettings settings;
  settings.extra_cell = options.extra_cell;
  settings.encoding = options.encoding;
  settings.hash = options.hash;
  settings.has_units = options.has_units;
  if (options.columns) settings.columns = split_names(*options.columns);
  if (const auto& text = options.delimiter) {
    const bool is_tab = text == "tab" || text == "\\t";
    const bool is_aligned = text == "spaces";
    if (!is_tab && !is_aligned && (text->size() != 1 || text->find_first_of("\"\r\n") == 0)) {
      throw Error(ErrorKind::Argument,
                  "--delimiter takes one character, not a quote, or 'tab' or 'spaces'");
    }
    settings.dialect = {is_tab ? '\t' : is_aligned ? ' ' : text->front(), is_aligned};
  }
  if (const auto& text = options.decimal) {
    if (text != "." && text != ",") throw Error(ErrorKind::Argument, "--decimal takes '.' or ','");
    settings.decimal = text->front();
  }
  if (const auto& text = options.skip_rows) {
    const char* end = text->data() + text->size();
    std::int64_t count = -1;
    if (std::from_chars(text->data(), end, count).ptr != end || count < 0) {
      throw Error(ErrorKind::Argument, "--skip-rows takes a number of lines, 0 or more");
    }
    settings.skip_rows = count;
  }
  return settings;
}

std::vector<Binding> used_beside_columns(std::vector<Binding> bindings, const NameSet& used,
                                         const NameSet& tables) {
  for (const Binding& binding : bindings) {
    if (std::holds_alternative<Scalar>(binding.source) || tables.contains(binding.name)) continue;
    throw Error(ErrorKind::Argument, fmt::format("'{}' is not a number, and only numbers and "
                                                 "arrays to look up in mix with a table's columns",
                                                 binding.name));
  }
  check_sources(bindings);
  drop_unused_bindings(bindings, used);
  return bindings;
}

// Settles what a reduction may see of the rows that are left.
void settle_totals(TableInputs& inputs) {
  refuse_likely_totals(inputs.table, inputs.totals);
  if (!inputs.totals.empty()) inputs.totals_note = left_out_note(inputs.totals);
}

void apply_where(TableInputs& inputs, const Formula& where, const Dependencies& uses,
                 const CallOptions& options) {
  if (inputs.reads_other_rows(uses)) {
    settle_totals(inputs);
    drop_totals(inputs);
  }
  const Inputs values = inputs.inputs();
  const DType dtype = where.result(values).dtype;
  if (dtype != DType::Bool && where.result_name()) {
    throw Error(ErrorKind::Argument, "--where assigns a number, and tests nothing",
                "to compare, write '=='");
  }
  const io::HostArray tests =
      io::scratch_array(dtype == DType::Bool ? dtype : DType::Float64, {inputs.rows});
  const io::HostArray missing = io::scratch_array(DType::Bool, {inputs.rows});
  const io::HostArray kept = io::scratch_array(DType::Bool, {inputs.rows});
  const ArrayView result = tests.view.with_mask(missing.view);
  where.evaluate(values, result, options);
  Formula{"kept = coalesce(x != 0, false); undecided = sum(ismissing(x))"}.evaluate(
      {{"x", result}},
      Outputs{{"kept", kept.view}, {"undecided", {&inputs.undecided_rows, {}, Place::Host}}},
      {.device = Device::Cpu, .threads = options.threads});
  keep_rows(inputs, io::writable_data<bool>(kept));
}

}  // namespace

FormulaOptions options_for_table(const Arguments& arguments) {
  FormulaOptions options = arguments.formula_options;
  options.unbounded_integers = !options.dtype;
  return options;
}

Inputs TableInputs::inputs() const {
  static constexpr bool yes = true;
  static constexpr bool no = false;
  Inputs all = beside.inputs;
  all.emplace_back(std::string{detail::edge_input},
                   ArrayView{&no, {}, Place::Host}.with_mask({&yes, {}, Place::Host}));
  for (const io::TableColumn& column : columns) all.emplace_back(column.name, column.view());
  return all;
}

bool TableInputs::reads_other_rows(const Dependencies& uses) const {
  const auto is_column = [this](const std::string& name) { return table.has_column(name); };
  return uses.reduces || uses.shifts || std::ranges::any_of(uses.tables, is_column);
}

TableInputs read_table_inputs(const Arguments& arguments, std::vector<std::string> wanted,
                              const Dependencies& uses, const NameCheck& check_names,
                              ProgressLine& progress) {
  io::TableSettings settings = table_settings(arguments.table);
  settings.missing = arguments.missing;
  settings.may_round = arguments.formula_options.dtype.has_value();
  settings.threads = static_cast<int>(arguments.call_options.threads);
  NameSet variables{wanted.begin(), wanted.end()};
  std::optional<Formula> where;
  Dependencies where_uses;
  if (arguments.table.where) {
    where.emplace(*arguments.table.where, options_for_table(arguments));
    where_uses = where->dependencies();
    for (std::string& name : where->variables({""})) {
      if (variables.insert(name).second) wanted.push_back(std::move(name));
    }
  }
  const Dependencies all_uses = combined(uses, where_uses);
  NameSet used = all_uses.names;
  used.insert(wanted.begin(), wanted.end());
  const std::vector<Binding> bindings = parse_bindings(arguments.bindings);
  const std::vector<Binding> scalars = used_beside_columns(bindings, used, all_uses.only_tables);
  for (const Binding& scalar : scalars) used.erase(scalar.name);
  std::erase_if(wanted, [&used](const std::string& name) { return !used.contains(name); });

  std::vector<std::string> numbers = arguments.missing;  // the other markers are for cells alone
  std::erase_if(numbers, [](const std::string& word) { return !parse_number(word); });
  TableInputs inputs{io::Table{arguments.input_file.value_or("-"), settings, wanted},
                     load_inputs(scalars, all_uses, numbers)};
  const std::vector<std::string> offered = offered_names(bindings, inputs.table.layout().headings);
  check_names(offered);
  if (where) refuse_doubtful_constants(*where, {""}, offered);
  for (const Binding& scalar : scalars) {
    if (!inputs.table.has_column(scalar.name)) continue;
    note(fmt::format("the input '{}' hides the column of that name", scalar.name));
  }
  for (const std::string& name : used) {
    const bool is_constant = !variables.contains(name);
    if (is_constant && inputs.table.has_column(name)) wanted.push_back(name);
  }
  io::TableColumns read =
      inputs.table.read(wanted, [&](double done) { progress.show_share(done / 2); });
  if (inputs.reads_other_rows(all_uses)) {
    inputs.totals = rows_to_leave_out(inputs.table, read, arguments.table.totals);
  }
  inputs.columns = std::move(read.columns);
  inputs.rows = read.rows;
  inputs.blank_lines = read.blank_lines;
  inputs.hidden_rows = read.hidden_rows;
  if (where) apply_where(inputs, *where, where_uses, arguments.call_options);
  settle_totals(inputs);
  return inputs;
}

void report_skipped_values(const TableInputs& inputs) {
  for (const io::TableColumn& column : inputs.columns) {
    if (!column.missing) continue;
    const bool* missing = io::writable_data<bool>(*column.missing);
    const auto is_missing = [missing](const io::TotalRow& total) { return missing[total.index]; };
    const std::int64_t count = std::count(missing, missing + inputs.rows, true) -
                               std::ranges::count_if(inputs.totals, is_missing);
    if (count == 0) continue;
    note(fmt::format("'{}' is missing in {}; reductions skip what is missing", column.name,
                     rows_text(count)));
  }
}

std::string rows_text(std::int64_t count) {
  return fmt::format("{} row{}", count, count == 1 ? "" : "s");
}

void report_skipped_lines(const TableInputs& inputs) {
  if (const io::TableLayout& layout = inputs.table.layout(); layout.has_title) {
    note(fmt::format("line {} is taken as the header, and the text above it is left out",
                     layout.header_line));
  }
  if (const io::TableLayout& layout = inputs.table.layout(); !layout.units.empty())
    note(fmt::format("line {} is taken as units, and not as data", layout.units_line));
  if (inputs.hidden_rows > 0)
    note(fmt::format("{} behind a '#' left out", rows_text(inputs.hidden_rows)));
  // In a lone column, a blank line may have been meant as an empty cell.
  if (inputs.blank_lines > 0 && inputs.table.layout().headings.size() == 1) {
    note(fmt::format("{} left out as blank; a lone column's empty cell is written \"\"",
                     rows_text(inputs.blank_lines)));
  }
}

void report_row_notes(const TableInputs& inputs) {
  if (!inputs.totals_note.empty()) note(inputs.totals_note);
  for (const io::TableColumn& column : inputs.columns) {
    if (column.markers > 0) {
      note(fmt::format("'{}' has a marker such as NA in {}, taken as missing", column.name,
                       rows_text(column.markers)));
    }
    if (!column.has_oversized) continue;
    note(fmt::format("'{}' has whole numbers beyond 64 bits, so it is float64", column.name));
  }
  if (inputs.undecided_rows > 0) {
    note(
        fmt::format("--where dropped {} in which it is missing", rows_text(inputs.undecided_rows)));
  }
}

}  // namespace cuexpr::cli
