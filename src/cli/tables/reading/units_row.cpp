#include "cli/tables/reading/units_row.hpp"

#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <vector>

namespace cuexpr::io {
namespace {

/// Whether `list`, which has a space either side of each item, has `word`.
bool is_listed(std::string_view word, std::string_view list) {
  return list.find(' ' + std::string{word} + ' ') != std::string_view::npos;
}

bool is_unit_symbol(std::string_view word) {
  static constexpr std::string_view metric =
      " m g s A K mol cd Hz N Pa J W C V F Ω Ohm ohm S T H lm lx Bq Gy Sv L l t eV bar Wh Ah B "
      "rad ";
  constexpr std::string_view others =
      " % ‰ ° °C °F ℃ $ € £ ¥ deg degC degF degrees min h hr d yr sec ft in mi lb lbs oz psi atm "
      "ppm ppb dB rpm mph kph kn ha cal kcal mmHg px count counts pcs USD EUR GBP seconds minutes "
      "hours days years metres meters kelvin volts percent ";
  if (is_listed(word, metric) || is_listed(word, others)) return true;
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"p", "n", "u", "µ", "μ", "m", "c", "d", "h", "k", "M",
                                              "G", "T"},
      [word](std::string_view prefix) {
        return word.starts_with(prefix) && is_listed(word.substr(prefix.size()), metric);
      });
}

/// Anything in brackets, or known symbols with products, quotients and powers between them.
bool is_unit(std::string_view cell) {
  if ((cell.starts_with('[') && cell.ends_with(']')) ||
      (cell.starts_with('(') && cell.ends_with(')'))) {
    return !cell_value(cell.substr(1, cell.size() - 2), '.').is_number();  // an accountant's minus
  }
  std::string text{cell};
  for (const std::string_view sign : {"²", "³", "·", "⁻", "¹"}) {
    for (std::size_t at = 0; (at = text.find(sign, at)) != std::string::npos;)
      text.replace(at, sign.size(), " ");
  }
  constexpr std::string_view between = "/*^-.() 0123456789";
  // A quantity, such as 5 kg or $5, is a cell of data.
  const bool has_digit = text.find_first_of("0123456789") != std::string::npos;
  const bool starts_as_quantity = text.find_first_of("-.0123456789") == 0
                                      ? !text.starts_with("1/")
                                      : has_digit && std::isalpha(cell.front() & 0xFF) == 0 &&
                                            !text.starts_with("µ") && !text.starts_with("μ");
  std::size_t start = text.find_first_not_of(between);
  if (starts_as_quantity || start == std::string::npos) return false;
  while (start != std::string::npos) {
    const std::size_t end = text.find_first_of(between, start);
    if (!is_unit_symbol(std::string_view{text}.substr(start, end - start))) return false;
    start = text.find_first_not_of(between, end);
  }
  return true;
}

bool is_text(std::string_view cell) {
  return cell_value(cell, '.').kind == CellValue::Kind::Text && !is_number_cell(cell);
}

bool holds_units(const RecordReader& first, RecordReader below) {
  constexpr int sampled_rows = 20;
  const std::vector<std::string_view>& cells = first.cells();
  // 1 is the unit of a pure number.
  const auto is_value = [](std::string_view cell) {
    return trimmed(cell) != "1" && !is_text(cell) &&
           cell_value(cell, '.').kind != CellValue::Kind::Empty;
  };
  if (std::ranges::any_of(cells, is_value)) return false;

  std::vector<bool> has_numbers(cells.size());
  for (int count = 0; count < sampled_rows && below.next(); ++count) {
    for (std::size_t i = 0; i < cells.size(); ++i)
      has_numbers[i] = has_numbers[i] || is_number_cell(below.cell(i));
  }
  std::set<std::string_view> words;
  bool are_all_words = true;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!has_numbers[i]) continue;
    const std::string_view cell = trimmed(cells[i]);
    if (is_text(cell) && is_unit(cell)) return true;
    are_all_words &= is_text(cell) && cell.find_first_of("0123456789") == std::string_view::npos;
    words.insert(cell);
  }
  // A row that lacks its values has the same word for each.
  return are_all_words && words.size() > 1;
}

/// Whether the wanted columns have a number in this row, and no text.
bool serves_as_data(const RecordReader& row, const TableLayout& layout,
                    const std::vector<std::string>& wanted) {
  bool has_number = false;
  for (std::size_t i = 0; i < layout.headings.size(); ++i) {
    if (std::ranges::count(wanted, layout.headings[i]) == 0) continue;
    if (is_text(row.cell(i))) return false;
    has_number |= is_number_cell(row.cell(i));
  }
  return has_number;
}

}  // namespace

void find_units(TableLayout& layout, const std::string& path, const TableSettings& settings,
                const std::vector<std::string>& wanted) {
  RecordReader row{layout.body, layout.dialect, path, layout.body_line};
  if (!settings.has_units.value_or(!settings.columns) || !row.next()) return;
  if (!settings.has_units) {
    if (!holds_units(row, row)) return;
    if (serves_as_data(row, layout, wanted)) {
      throw read_error(path, fmt::format("line {} may hold units, or data", row.line()),
                       "say which with --units or --no-units");
    }
  }
  layout.units = layout.body.substr(0, layout.body.size() - row.rest().size());
  layout.units_line = row.line();
  layout.body = row.rest();
  layout.body_line = row.next_line();
}

}  // namespace cuexpr::io
