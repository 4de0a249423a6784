#include "cli/tables/reading/table_layout.hpp"

#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <compare>
#include <deque>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <utility>

namespace cuexpr::io {
namespace {

constexpr std::int64_t sampled_records = 200;
constexpr std::size_t sampled_comments = 20;
constexpr std::size_t sampled_bytes = std::size_t{1} << 20;

// How much a row looks like the header. Earlier members count for more.
struct HeaderScore {
  std::size_t wanted_names = 0;
  bool fits_rows = false;
  bool is_split = false;
  bool is_no_comment = true;
  bool is_filled = false;  // as a title that a spreadsheet has padded with empty cells is not

  auto operator<=>(const HeaderScore&) const = default;
};

struct HeaderCandidate {
  TableLayout layout;
  HeaderScore score;
  bool holds_numbers = false;
  std::int64_t rival_line = 0;  // of a comment that fits as well, with a name in another column
};

HeaderCandidate candidate_at(const RecordReader& reader, const std::vector<std::string_view>& cells,
                             const std::set<std::string>& wanted) {
  HeaderCandidate candidate;
  TableLayout& layout = candidate.layout;
  layout.raw_header = reader.raw();
  layout.body = reader.rest();
  layout.line_end = {std::to_address(layout.raw_header.end()),
                     std::to_address(layout.body.begin())};
  layout.header_line = reader.line();
  layout.body_line = reader.next_line();
  std::set<std::string> found;
  std::size_t filled = 0;
  for (const std::string_view cell : cells) {
    const std::string& heading = layout.headings.emplace_back(trimmed(cell));
    if (heading.empty()) continue;
    ++filled;
    if (wanted.contains(loose_name(heading))) {
      found.insert(loose_name(heading));
    } else if (is_number_cell(heading)) {
      candidate.holds_numbers = true;
    }
  }
  candidate.score = {.wanted_names = found.size(),
                     .is_split = layout.headings.size() > 1,
                     .is_filled = 2 * filled > layout.headings.size()};
  return candidate;
}

/// The ways to read a comment as a header. Its `#` may start the first heading, a label such as
/// `Columns:` may come first, and numpy.savetxt lets its delimiter differ from the rows'.
std::vector<HeaderCandidate> headers_in(const RecordReader& comment, Dialect dialect,
                                        const std::set<std::string>& wanted) {
  std::vector<HeaderCandidate> headers;
  const auto add = [&](std::string_view text, Dialect form) {
    RecordReader cells{text, {form.delimiter, form.is_aligned}, ""};
    try {
      if (!cells.next()) return;
    } catch (const Error&) {
      return;  // It is prose with a lone quote.
    }
    headers.push_back(candidate_at(comment, cells.cells(), wanted));
    headers.back().score.is_no_comment = false;
  };
  std::string_view text = comment.raw();
  text.remove_prefix(std::min(text.find_first_not_of("# \t"), text.size()));
  if (const std::size_t end = text.find(": "); end < text.find_first_of(" \t,;|"))
    text.remove_prefix(end + 2);
  if (!dialect.is_aligned) add(comment.raw(), dialect);
  add(text, dialect);
  const bool has_commas = text.find(',') != std::string_view::npos;
  if (dialect.is_aligned == has_commas) add(text, has_commas ? Dialect{','} : Dialect{' ', true});
  return headers;
}

/// The first rows in their order, and among them the last few comments above any numbers.
std::vector<HeaderCandidate> sample_rows(RecordReader reader, Dialect dialect, bool is_first_row,
                                         const std::set<std::string>& wanted) {
  std::vector<HeaderCandidate> rows;
  std::deque<RecordReader> comments;
  bool has_title = false;
  bool takes_comments = true;
  const auto add_comments = [&] {
    for (const RecordReader& comment : std::exchange(comments, {})) {
      for (HeaderCandidate& header : headers_in(comment, dialect, wanted))
        rows.emplace_back(std::move(header)).layout.has_title = has_title;
    }
  };
  std::size_t bytes = 0;
  for (std::int64_t count = 0; count < sampled_records && (count < 2 || bytes <= sampled_bytes);) {
    try {
      if (!reader.next_even_if_blank()) break;
      if (reader.is_comment() && takes_comments) comments.push_back(reader);
      if (comments.size() > sampled_comments) comments.pop_front();
      if (reader.is_blank()) continue;
      add_comments();
      rows.emplace_back(candidate_at(reader, reader.cells(), wanted)).layout.has_title = has_title;
      takes_comments &= !is_first_row && !rows.back().holds_numbers;
    } catch (const Error&) {
      // Bad quotes may be a title's, or come of the wrong delimiter. A row's are reported later.
      if (is_first_row && count == 0) break;
    }
    has_title = true;
    bytes += reader.raw().size();
    ++count;
  }
  add_comments();
  return rows;
}

bool is_rival(const HeaderCandidate& other, const HeaderCandidate& header,
              const std::set<std::string>& wanted) {
  if (other.score.is_no_comment || !other.score.fits_rows ||
      other.layout.header_line == header.layout.header_line) {
    return false;
  }
  const auto agrees = [&](const std::string& name, const std::string& own) {
    return name == own || !wanted.contains(loose_name(name));
  };
  return !std::ranges::equal(other.layout.headings, header.layout.headings, agrees);
}

std::optional<HeaderCandidate> best_header(std::vector<HeaderCandidate> rows, bool is_first_row,
                                           const std::set<std::string>& wanted) {
  std::optional<HeaderCandidate> best;
  std::map<std::size_t, std::size_t> widths_below;
  std::size_t usual_width = 0;
  for (HeaderCandidate& row : std::views::reverse(rows)) {
    const std::size_t width = row.layout.headings.size();
    row.layout.usual_width = usual_width == 0 ? width : usual_width;
    row.score.fits_rows = width == row.layout.usual_width;
    const bool is_comment = !row.score.is_no_comment;
    if (!is_comment && ++widths_below[width] >= widths_below[usual_width]) usual_width = width;
    // A row of data is no header, however well it fits.
    const bool is_data = row.holds_numbers && row.score.wanted_names == 0;
    if (row.layout.has_title && (is_first_row || is_data)) continue;
    // Among equals it is the first row, or the last comment.
    if (!best || row.score > best->score || (row.score == best->score && !is_comment)) best = row;
  }
  if (!best || best->score.is_no_comment || !best->score.fits_rows) return best;
  for (const HeaderCandidate& row : rows) {
    if (is_rival(row, *best, wanted)) best->rival_line = row.layout.header_line;
  }
  return best;
}

/// Whether the rows are those of R's table of one column, with a name or a count before each value.
bool has_row_names(const TableLayout& aligned, const std::string& path) {
  if (aligned.raw_header.starts_with('"')) return aligned.body.starts_with('"');
  bool may_be_grouped = true;
  RecordReader row{aligned.body, aligned.dialect, path, aligned.body_line};
  for (std::int64_t count = 1; count <= sampled_records && row.next(); ++count) {
    if (row.cell(0) != std::to_string(count)) return false;
    may_be_grouped &= is_number_cell(row.raw());
  }
  if (!may_be_grouped) return true;
  throw read_error(path, "each row may be a row's number and a value, or one number in groups",
                   "give --delimiter spaces for the first, or --delimiter tab for the second");
}

/// Spaces split any heading of two words, so they count only where no other delimiter will do.
bool is_better_aligned(const HeaderCandidate& aligned, const HeaderCandidate& other,
                       const std::string& path) {
  const TableLayout& own = aligned.layout;
  if (own.headings.size() == 1 && own.usual_width == 2 && other.layout.usual_width == 1 &&
      has_row_names(own, path)) {
    return aligned.score.wanted_names >= other.score.wanted_names;
  }
  const bool other_splits = other.score.is_split && other.layout.usual_width > 1;
  return other_splits ? aligned.score.wanted_names > other.score.wanted_names
                      : aligned.score > other.score;
}

/// The layout of a file whose first row is data, by the dialect that gives that row its width and
/// the most numbers.
TableLayout layout_without_header(const std::vector<RecordReader>& readers,
                                  const std::vector<Dialect>& dialects, const std::string& path,
                                  const std::vector<std::string>& columns) {
  TableLayout layout;
  layout.dialect = dialects.front();
  layout.headings = columns;
  layout.usual_width = columns.size();
  layout.body = readers.front().rest();
  layout.raw_header = layout.body.substr(0, 0);
  layout.header_line = layout.body_line = readers.front().next_line();
  std::size_t widest = 0;
  std::ptrdiff_t most_numbers = -1;
  for (std::size_t index = 0; index < readers.size(); ++index) {
    RecordReader row = readers[index];
    try {
      if (!row.next()) return layout;
    } catch (const Error&) {
      continue;  // Bad quotes may come of the wrong delimiter.
    }
    const std::size_t width = row.cells().size();
    const bool ends_blank = width == columns.size() + 1 && is_blank_cell(row.cells().back());
    widest = std::max(widest, width);
    const std::ptrdiff_t numbers = std::ranges::count_if(row.cells(), is_number_cell);
    if ((width != columns.size() && !ends_blank) || numbers <= most_numbers) continue;
    most_numbers = numbers;
    layout.dialect = dialects[index];
    layout.usual_width = width;
    layout.line_end = {std::to_address(row.raw().end()), std::to_address(row.rest().begin())};
  }
  if (most_numbers >= 0) return layout;
  throw read_error(path,
                   fmt::format("--columns gives {} names, but its first row has {} cell{}",
                               columns.size(), widest, widest == 1 ? "" : "s"),
                   "name every column, and pass over any lines above the rows with --skip-rows");
}

/// Where every row starts with `#`, as colours and ranks do, those are the data.
bool has_only_hash_rows(const TableLayout& layout, const std::string& path) {
  RecordReader row{layout.body, layout.dialect, path, layout.body_line};
  bool has_one = false;
  while (row.next_even_if_blank()) {
    if (!row.is_blank()) return false;
    has_one = has_one || (row.is_comment() && could_be_row(row, layout));
  }
  return has_one;
}

}  // namespace

std::string loose_name(std::string_view name) {
  std::string loose;
  for (; !(name = trimmed(name)).empty(); name.remove_prefix(1)) {
    const auto letter = static_cast<unsigned char>(name.front());
    if (letter > ' ' && letter != '_' && letter != '-') {
      loose += static_cast<char>(std::tolower(letter));
    }
  }
  return loose;
}

bool could_be_row(const RecordReader& comment, const TableLayout& layout) {
  if (comment.raw().starts_with("# ") || comment.raw() == "#") return false;
  RecordReader row{comment.raw(), {layout.dialect.delimiter, layout.dialect.is_aligned}, ""};
  try {
    return row.next() && row.cells().size() == layout.headings.size();
  } catch (const Error&) {
    return true;  // Its quoted cell may go on below.
  }
}

TableLayout find_layout(std::string_view text, const std::string& path,
                        const TableSettings& settings, const std::vector<std::string>& wanted) {
  std::vector<Dialect> dialects{{','}, {';'}, {'\t'}, {'|'}, {' ', true}};
  if (settings.dialect) dialects = {*settings.dialect};
  std::vector<RecordReader> readers;
  for (Dialect& dialect : dialects) {
    dialect.has_comments = settings.hash != Hash::Data && dialect.delimiter != '#';
    readers.emplace_back(text, dialect, path).skip_lines(settings.skip_rows.value_or(0));
  }
  if (settings.columns) return layout_without_header(readers, dialects, path, *settings.columns);

  std::set<std::string> loose_names;
  for (const std::string& name : wanted) loose_names.insert(loose_name(name));
  const bool is_first_row = settings.skip_rows.has_value();
  std::optional<HeaderCandidate> best;
  for (std::size_t index = 0; index < dialects.size(); ++index) {
    const Dialect dialect = dialects[index];
    auto header = best_header(sample_rows(readers[index], dialect, is_first_row, loose_names),
                              is_first_row, loose_names);
    if (!header) continue;
    // Without a name to go by, any text is a table of one column under the wrong delimiter.
    if (header->score.wanted_names == 0 && !header->score.is_split) header->score.fits_rows = false;
    header->layout.dialect = dialect;
    if (!best || (dialect.is_aligned ? is_better_aligned(*header, *best, path)
                                     : header->score > best->score))
      best = std::move(header);
  }
  if (best && best->rival_line != 0) {
    const auto [first, last] = std::minmax(best->rival_line, best->layout.header_line);
    throw read_error(path, fmt::format("line {} or line {} may be the header", first, last),
                     "name the columns, as in --columns a,b,c");
  }
  if (best) {
    TableLayout& layout = best->layout;
    if (!settings.hash && has_only_hash_rows(layout, path)) layout.dialect.has_comments = false;
    return std::move(layout);
  }
  readers.front().next();  // throws if bad quotes are why there is no header
  throw read_error(path, settings.skip_rows.value_or(0) > 0
                             ? "nothing is left after the lines that --skip-rows passes over"
                             : "it is empty");
}

}  // namespace cuexpr::io
