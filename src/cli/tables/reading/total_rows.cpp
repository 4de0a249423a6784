#include "cli/tables/reading/total_rows.hpp"

#include "cli/tables/reading/column_sums.hpp"
#include "cli/tables/reading/table_footer.hpp"
#include "cli/tables/reading/total_labels.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace cuexpr::io {
namespace {

constexpr std::int64_t rows_at_each_end = 1000;
constexpr std::int64_t most_rows_below_total = 5;  // such as a tax, an average and a count

// Where a table keeps its labels, going by its first rows.
struct LabelColumns {
  std::optional<std::size_t> first_text;
  std::vector<bool> is_category;  // Every row says "Total" there, so it sets none apart.
};

LabelColumns label_columns(const Table& table, char decimal) {
  const std::size_t width = table.layout().headings.size();
  LabelColumns labels{std::nullopt, std::vector<bool>(width, true)};
  std::vector<std::int64_t> texts(width);
  std::int64_t rows = 0;
  for (RecordReader row = table.rows();
       rows < rows_at_each_end && row.next() && !table.is_in_footer(row); ++rows) {
    for (std::size_t i = 0; i < width; ++i) {
      if (cell_value(row.cell(i), decimal).kind == CellValue::Kind::Text) ++texts[i];
      if (labels.is_category[i])
        labels.is_category[i] = total_label(row.cell(i)) != TotalLabel::None;
    }
  }
  const auto text = std::ranges::find_if(texts, [rows](auto count) { return 2 * count >= rows; });
  if (text != texts.end()) labels.first_text = text - texts.begin();
  return labels;
}

// What marks a row out, apart from its numbers.
struct RowMarks {
  std::int64_t index = 0;
  std::int64_t line = 0;
  TotalLabel label = TotalLabel::None;
  bool lacks_label = false;   // Its cell in the first column of text is empty.
  bool is_set_apart = false;  // Its first cell is empty, or a blank line is above it.
  bool adds_up = false;       // It sums the group of rows above or below it.
  bool sums_all_above = false;

  [[nodiscard]] bool is_marked() const { return label != TotalLabel::None || lacks_label; }
};

struct SurveyedRow : RowMarks {
  Figures figures;
  bool has_number = false;
};

// A total may have a rate or a price among its sums. But a row that merely repeats its neighbour's
// year is no total of that one row.
bool adds_up(const Agreement& agreement) {
  const auto sums = std::ssize(agreement.sums);
  return sums > 0 && agreement.misfits() <= (agreement.summands > 1 ? 3 * sums : 0);
}

bool is_likely_at_an_end(const RowMarks& row, const Agreement& with_others) {
  if (row.label >= TotalLabel::Vague) return true;
  const auto sums = std::ssize(with_others.sums);
  if (row.label != TotalLabel::None) {
    const auto support = sums + with_others.means + with_others.larger;
    if (adds_up(with_others) || (support > 0 && support >= with_others.smaller)) return true;
  }
  if (row.lacks_label) return adds_up(with_others) && with_others.summands >= 2;
  if (with_others.summands < 3) return false;
  if (row.is_set_apart) return adds_up(with_others);
  return with_others.rarity >= 2 && sums >= with_others.misfits();
}

// Goes through rows once, and compares each that is marked, first or last with the others.
class TotalSurvey {
 public:
  TotalSurvey(const Table& table, const LabelColumns& labels, char decimal)
      : table_(table), labels_(labels), decimal_(decimal) {}

  // Takes up to `most` rows, and stops at a footer.
  void take(RecordReader row, std::int64_t most) {
    SurveyedRow next;
    for (std::int64_t index = 0; index < most; ++index) {
      const std::int64_t line_after_last = row.next_line();
      if (!row.next() || table_.is_in_footer(row)) break;
      static_cast<RowMarks&>(next) = {.index = index, .line = row.line()};
      next.is_set_apart = row.line() > line_after_last || is_blank_cell(row.cell(0));
      read_cells(row, next);
      if (next.has_number || next.label >= TotalLabel::Foreign) add(next);
    }
    end_group();
  }

  // Whether the rows are worth comparing with all the rest of a longer table.
  [[nodiscard]] bool shows_a_sign() const {
    if (rows_ < 2) return false;
    const bool is_marked_near_end =
        !marked_.empty() && last_.index - marked_.back().index <= most_rows_below_total;
    return is_marked_near_end || first_.is_marked() || last_.is_set_apart ||
           all_but_first_.is_dwarfed_by(first_.figures) ||
           all_but_last_.is_dwarfed_by(last_.figures) || !totals({}).empty();
  }

  [[nodiscard]] std::map<std::int64_t, TotalRow> totals(
      const std::vector<std::size_t>& used) const {
    std::map<std::int64_t, TotalRow> found;
    if (rows_ < 2) return found;
    const auto add_end = [&](const SurveyedRow& row, const ColumnSums& others) {
      // There may be a total at the other end too.
      const std::array agreements{others.compare(row.figures), unmarked_.compare(row.figures)};
      const auto is_sure = [&](const Agreement& with) { return is_certain(row, with, used); };
      if (is_likely_at_an_end(row, agreements[0]) ||
          (row.is_marked() && is_likely_at_an_end(row, agreements[1]))) {
        found[row.index] = {row.index, row.line, std::ranges::any_of(agreements, is_sure)};
      }
    };
    add_end(first_, all_but_first_);
    add_end(last_, all_but_last_);
    add_subtotals(found);
    add_rows_below_total(found);
    return found;
  }

 private:
  void read_cells(const RecordReader& row, SurveyedRow& read) const {
    read.figures.assign(width_, {});
    read.lacks_label = labels_.first_text && is_blank_cell(row.cell(*labels_.first_text));
    read.has_number = false;
    for (std::size_t i = 0; i < width_; ++i) {
      CellValue value;
      read_cell(row.cell(i), decimal_, value);
      if (value.is_number()) {
        read.has_number = true;
        read.figures[i] = figure_of(value.real, row.cell(i), decimal_);
      } else if (value.kind == CellValue::Kind::Text && !labels_.is_category[i]) {
        const TotalLabel label = total_label(row.cell(i));
        read.label =
            std::max(read.label, label == TotalLabel::Vague && i > 0 ? TotalLabel::Hint : label);
      }
    }
  }

  void add(SurveyedRow& row) {
    if (rows_ == 0) {
      first_ = row;
    } else {
      all_but_first_.add(row.figures);
      all_but_last_.add(last_.figures);
    }
    if (row.is_marked()) {
      const Agreement with_all_above = unmarked_.compare(row.figures);
      row.sums_all_above = adds_up(with_all_above) && with_all_above.summands > 1;
      row.adds_up = row.sums_all_above || sums_group(row.figures, row.label);
      end_group();
      marked_.push_back(static_cast<const RowMarks&>(row));
      last_marked_ = row.figures;
    } else {
      unmarked_.add(row.figures);
      group_.add(row.figures);
    }
    recent_.at(static_cast<std::size_t>(rows_++) % recent_.size()) = {row.index, row.line};
    std::swap(last_, row);
  }

  [[nodiscard]] bool sums_group(const Figures& figures, TotalLabel label) const {
    const Agreement agreement = group_.compare(figures);
    return adds_up(agreement) && (agreement.summands > 1 || label >= TotalLabel::Mention);
  }

  // A subtotal may stand above its group.
  void end_group() {
    if (!marked_.empty()) marked_.back().adds_up |= sums_group(last_marked_, marked_.back().label);
    group_.clear();
  }

  [[nodiscard]] bool is_certain(const SurveyedRow& row, const Agreement& agreement,
                                const std::vector<std::size_t>& used) const {
    if (row.label != TotalLabel::Plain) return false;
    if (row.index == last_.index && !table_.layout().footer.empty()) return false;
    const auto is_sum = [&](std::size_t i) {
      return std::ranges::binary_search(agreement.sums, i);
    };
    return !row.has_number || std::ssize(agreement.sums) > agreement.misfits() ||
           (!used.empty() && std::ranges::all_of(used, is_sum));
  }

  // Among many rows that say "total", or that lack a label, a few will add up by chance.
  void add_subtotals(std::map<std::int64_t, TotalRow>& found) const {
    const auto adding = std::ranges::count_if(marked_, &RowMarks::adds_up);
    const bool most_add_up = 2 * adding >= std::ssize(marked_);
    for (const RowMarks& row : marked_) {
      const bool is_named = row.label >= TotalLabel::Mention;
      if (row.label == TotalLabel::Subtotal ||
          (row.adds_up && most_add_up && (is_named || adding > 1))) {
        found.try_emplace(row.index, TotalRow{row.index, row.line});
      }
    }
    if (std::ranges::all_of(found, [](const auto& row) { return row.second.is_certain; })) return;
    for (const RowMarks& row : marked_) {
      if (row.label < TotalLabel::Foreign) continue;
      found.try_emplace(row.index, TotalRow{row.index, row.line});
    }
  }

  void add_rows_below_total(std::map<std::int64_t, TotalRow>& found) const {
    const auto total = std::find_if(marked_.rbegin(), marked_.rend(), [](const RowMarks& row) {
      return row.label >= TotalLabel::Foreign;
    });
    if (total == marked_.rend() || total->label == TotalLabel::Subtotal || !total->sums_all_above ||
        last_.index - total->index > most_rows_below_total) {
      return;
    }
    for (const TotalRow& row : recent_) {
      if (row.index >= total->index) found.try_emplace(row.index, row);
    }
  }

  const Table& table_;
  const LabelColumns& labels_;
  char decimal_;
  std::size_t width_ = table_.layout().headings.size();
  std::int64_t rows_ = 0;  // Only those with a number or a total's label count.
  SurveyedRow first_;
  SurveyedRow last_;
  std::array<TotalRow, most_rows_below_total + 1> recent_{};
  std::vector<RowMarks> marked_;
  Figures last_marked_;
  ColumnSums all_but_first_{width_};
  ColumnSums all_but_last_{width_};
  ColumnSums unmarked_{width_};
  ColumnSums group_{width_};  // the unmarked rows since the last marked one
};

bool ends_show_a_sign(const Table& table, const LabelColumns& labels, char decimal) {
  const TableLayout& layout = table.layout();
  TotalSurvey start{table, labels, decimal};
  start.take(table.rows(), rows_at_each_end);
  TotalSurvey end{table, labels, decimal};
  try {
    end.take(
        {last_lines(layout.body, layout.dialect.delimiter, rows_at_each_end), layout.dialect, ""},
        rows_at_each_end);
  } catch (const Error&) {
    return true;  // The lines start inside a quoted cell, so they tell nothing.
  }
  return start.shows_a_sign() || end.shows_a_sign();
}

}  // namespace

std::vector<TotalRow> find_total_rows(const Table& table, const TableColumns& used) {
  const char decimal = table.decimal_mark();
  const LabelColumns labels = label_columns(table, decimal);
  if (used.rows > rows_at_each_end && !ends_show_a_sign(table, labels, decimal)) return {};

  TotalSurvey survey{table, labels, decimal};
  survey.take(table.rows(), used.rows);
  std::vector<std::size_t> positions;
  positions.reserve(used.columns.size());
  for (const TableColumn& column : used.columns)
    positions.push_back(table.position_of(column.name));
  std::vector<TotalRow> rows;
  for (const auto& [index, row] : survey.totals(positions)) rows.push_back(row);
  if (!rows.empty()) rows.insert(rows.end(), used.footer.begin(), used.footer.end());
  return rows;
}

}  // namespace cuexpr::io
