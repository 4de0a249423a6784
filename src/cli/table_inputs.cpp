#include "cli/table_inputs.hpp"

#include "cli/console.hpp"
#include "cli/name_uses.hpp"
#include "io/scratch.hpp"

#include <cuexpr/detail/outline.hpp>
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
  if (const auto& text = options.delimiter) {
    const bool is_tab = text == "tab" || text == "\\t";
    if (!is_tab && (text->size() != 1 || text->find_first_of("\"\r\n") == 0)) {
      throw Error(ErrorKind::Argument, "--delimiter takes one character, not a quote, or 'tab'");
    }
    settings.delimiter = is_tab ? '\t' : text->front();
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

Inputs used_scalars(const std::vector<Binding>& bindings, const NameSet& used) {
  Inputs scalars;
  for (const Binding& binding : bindings) {
    const auto* number = std::get_if<Scalar>(&binding.source);
    if (number == nullptr) {
      throw Error(ErrorKind::Argument,
                  fmt::format("'{}' is not a number, and only numbers mix with a table's columns",
                              binding.name));
    }
    if (used.contains(binding.name)) {
      scalars.emplace_back(binding.name, *number);
    } else {
      report("note", fmt::format("the input '{}' is not used", binding.name).c_str());
    }
  }
  return scalars;
}

void refuse_missing_in_reductions(const TableInputs& inputs, const NameSet& reduced,
                                  bool is_in_where) {
  std::string names;
  std::string condition;
  for (const io::TableColumn& column : inputs.columns) {
    if (!column.missing || !reduced.contains(column.name)) continue;
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", column.name);
    condition += fmt::format("{}not isnan(`{}`)", condition.empty() ? "" : " and ", column.name);
  }
  if (names.empty()) return;
  std::string remedy = fmt::format("leave those rows out with --where '{}'", condition);
  if (inputs.kept) remedy = fmt::format("leave those rows out: add 'and {}' to --where", condition);
  if (is_in_where) {
    remedy = fmt::format(
        "leave those rows out first: cuexpr eval 'kept = 1' -i FILE --append --where '{}' | "
        "cuexpr eval ... -i -",
        condition);
  }
  throw Error(
      ErrorKind::Value,
      fmt::format("a reduction{} meets empty cells in {}", is_in_where ? " in --where" : "", names),
      remedy);
}

template <class T>
void keep_rows(io::HostArray& array, const bool* kept) {
  T* values = io::writable_data<T>(array);
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < array.view.size(); ++row) {
    values[count] = values[row];
    count += kept[row] ? 1 : 0;
  }
  array.view = ArrayView{values, {count}, Place::Host};
}

void keep_rows(io::TableColumn& column, const bool* kept) {
  switch (column.values.view.dtype()) {
    case DType::Bool: keep_rows<bool>(column.values, kept); break;
    case DType::Int64: keep_rows<std::int64_t>(column.values, kept); break;
    case DType::UInt64: keep_rows<std::uint64_t>(column.values, kept); break;
    default: keep_rows<double>(column.values, kept);
  }
  if (!column.missing) return;
  keep_rows<bool>(*column.missing, kept);
  const bool* missing = io::writable_data<bool>(*column.missing);
  const bool* end = missing + column.missing->view.size();
  if (std::find(missing, end, true) == end) column.missing.reset();
}

io::HostArray matching_rows(const TableInputs& inputs, const Formula& where,
                            const CallOptions& options) {
  const Inputs values = inputs.inputs();
  const DType dtype = where.result(values).dtype;
  if (dtype != DType::Bool && last_assigned_name(where)) {
    throw Error(ErrorKind::Argument, "--where assigns a number, and tests nothing",
                "to compare, write '=='");
  }
  io::HostArray result = io::scratch_array(dtype, {inputs.rows});
  where.evaluate(values, result.view, options);
  if (dtype == DType::Bool) return result;
  io::HostArray mask = io::scratch_array(DType::Bool, {inputs.rows});
  Formula{"x != 0"}.evaluate({{"x", result.view}}, mask.view, {.device = Device::Cpu});
  return mask;
}

void apply_where(TableInputs& inputs, const Formula& where, const CallOptions& options) {
  refuse_missing_in_reductions(inputs, name_uses(where, {""}).reduced, true);
  bool* kept = io::writable_data<bool>(inputs.kept.emplace(matching_rows(inputs, where, options)));
  if (const auto undecided = missing_rows(inputs, where, "")) {
    const bool* missing = io::writable_data<bool>(*undecided);
    inputs.undecided_rows = std::count(missing, missing + inputs.rows, true);
    for (std::int64_t row = 0; row < inputs.rows; ++row) kept[row] = kept[row] && !missing[row];
  }
  for (io::TableColumn& column : inputs.columns) keep_rows(column, kept);
  inputs.rows = std::count(kept, kept + inputs.rows, true);
}

}  // namespace

std::optional<std::string> last_assigned_name(const Formula& formula) {
  const detail::Outline outline = detail::outline_of(formula);
  std::optional<std::string> name;
  for (const std::string& assigned : formula.assigned_names()) {
    if (outline.outputs.at(assigned) == outline.outputs.at("")) name = assigned;
  }
  return name;
}

Inputs TableInputs::inputs() const {
  Inputs all = scalars;
  for (const io::TableColumn& column : columns) all.emplace_back(column.name, column.values.view);
  return all;
}

TableInputs read_table_inputs(const Arguments& arguments, const Job& job, ProgressLine& progress) {
  io::TableSettings settings = table_settings(arguments.table);
  settings.may_round = arguments.formula_options.dtype.has_value();
  settings.threads = static_cast<int>(arguments.call_options.threads);
  std::vector<std::string> wanted = job.formula.variables(job.outputs);
  NameSet variables{wanted.begin(), wanted.end()};
  const NameUses uses = name_uses(job.formula, job.outputs);
  NameSet used = uses.all;
  std::optional<Formula> where;
  if (arguments.table.where) {
    where.emplace(*arguments.table.where, arguments.formula_options);
    used.merge(name_uses(*where, {""}).all);
    for (std::string& name : where->variables({""})) {
      if (variables.insert(name).second) wanted.push_back(std::move(name));
    }
  }
  used.insert(wanted.begin(), wanted.end());
  const Inputs scalars = used_scalars(parse_bindings(arguments.bindings), used);
  for (const Input& scalar : scalars) used.erase(scalar.name);
  std::erase_if(wanted, [&used](const std::string& name) { return !used.contains(name); });

  TableInputs inputs{io::Table{arguments.input_file.value_or("-"), settings, wanted}, scalars};
  for (const Input& scalar : scalars) {
    if (!inputs.table.has_column(scalar.name)) continue;
    report("note",
           fmt::format("the input '{}' hides the column of that name", scalar.name).c_str());
  }
  for (const std::string& name : used) {
    const bool is_constant = !variables.contains(name);
    if (is_constant && inputs.table.has_column(name)) wanted.push_back(name);
  }
  io::TableColumns read =
      inputs.table.read(wanted, [&](double done) { progress.show_share(done / 2); });
  inputs.columns = std::move(read.columns);
  inputs.rows = read.rows;
  inputs.blank_lines = read.blank_lines;
  if (where) apply_where(inputs, *where, arguments.call_options);
  inputs.ends_in_total =
      read.ends_in_total && (!inputs.kept || io::writable_data<bool>(*inputs.kept)[read.rows - 1]);
  refuse_missing_in_reductions(inputs, uses.reduced, false);
  return inputs;
}

std::optional<io::HostArray> missing_rows(const TableInputs& inputs, const Formula& formula,
                                          const std::string& output) {
  std::optional<io::HostArray> rows;
  const NameSet used = name_uses(formula, {output}).all;
  for (const io::TableColumn& column : inputs.columns) {
    if (!column.missing || !used.contains(column.name)) continue;
    if (!rows) {
      rows = io::scratch_array(DType::Bool, {inputs.rows});
      std::fill_n(io::writable_data<bool>(*rows), inputs.rows, false);
    }
    bool* any = io::writable_data<bool>(*rows);
    const bool* missing = io::writable_data<bool>(*column.missing);
    for (std::int64_t row = 0; row < inputs.rows; ++row) any[row] = any[row] || missing[row];
  }
  return rows;
}

std::set<std::string> names_used(const Formula& formula) { return name_uses(formula, {""}).all; }

std::int64_t drop_incomplete_rows(TableInputs& inputs) {
  const io::HostArray complete = io::scratch_array(DType::Bool, {inputs.rows});
  bool* kept = io::writable_data<bool>(complete);
  std::fill_n(kept, inputs.rows, true);
  for (const io::TableColumn& column : inputs.columns) {
    if (!column.missing) continue;
    const bool* missing = io::writable_data<bool>(*column.missing);
    for (std::int64_t row = 0; row < inputs.rows; ++row) kept[row] = kept[row] && !missing[row];
  }
  const std::int64_t dropped = std::count(kept, kept + inputs.rows, false);
  if (dropped == 0) return 0;
  for (io::TableColumn& column : inputs.columns) keep_rows(column, kept);
  inputs.rows -= dropped;
  return dropped;
}

std::string rows_text(std::int64_t count) {
  return fmt::format("{} row{}", count, count == 1 ? "" : "s");
}

void report_reading_notes(const TableInputs& inputs) {
  const auto note = [](const std::string& text) { report("note", text.c_str()); };
  if (const io::TableLayout& layout = inputs.table.layout(); layout.has_title) {
    note(fmt::format("line {} is taken as the header, and the text above it is left out",
                     layout.header_line));
  }
  if (inputs.ends_in_total) note("the last row is labelled as a total, but counts like any other");
  // In a lone column, a blank line may have been meant as an empty cell.
  if (inputs.blank_lines > 0 && inputs.table.layout().headings.size() == 1) {
    note(fmt::format("{} left out as blank; a lone column's empty cell is written \"\"",
                     rows_text(inputs.blank_lines)));
  }
  for (const io::TableColumn& column : inputs.columns) {
    if (!column.has_oversized) continue;
    note(fmt::format("'{}' has whole numbers beyond 64 bits, so it is float64", column.name));
  }
  if (inputs.undecided_rows > 0) {
    note(fmt::format("--where dropped {} with an empty cell", rows_text(inputs.undecided_rows)));
  }
}

}  // namespace cuexpr::cli
