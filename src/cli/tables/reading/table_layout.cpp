#include "cli/tables/reading/table_layout.hpp"

#include "cli/files/file_error.hpp"
#include "cli/tables/reading/cell_value.hpp"
#include "cli/tables/reading/records.hpp"

#include <algorithm>
#include <cctype>
#include <compare>
#include <map>
#include <memory>
#include <set>

namespace cuexpr::io {
namespace {

constexpr std::int64_t sampled_records = 200;
constexpr std::size_t sampled_bytes = std::size_t{1} << 20;

// How much a row looks like the header. Earlier members count for more.
struct HeaderScore {
  std::size_t wanted_names = 0;
  bool fits_rows = false;
  bool is_split = false;
  bool is_filled = false;  // as a title that a spreadsheet has padded with empty cells is not

  auto operator<=>(const HeaderScore&) const = default;
};

struct HeaderCandidate {
  TableLayout layout;
  HeaderScore score;
  bool holds_numbers = false;
};

HeaderCandidate candidate_at(const RecordReader& reader, const std::set<std::string>& wanted) {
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
  for (const std::string_view cell : reader.cells()) {
    const std::string& heading = layout.headings.emplace_back(trimmed(cell));
    if (heading.empty()) continue;
    ++filled;
    if (wanted.contains(loose_name(heading))) {
      found.insert(loose_name(heading));
    } else if (cell_value(heading, '.').is_number() || cell_value(heading, ',').is_number()) {
      candidate.holds_numbers = true;
    }
  }
  candidate.score = {.wanted_names = found.size(),
                     .is_split = layout.headings.size() > 1,
                     .is_filled = 2 * filled > layout.headings.size()};
  return candidate;
}

std::optional<HeaderCandidate> best_header(RecordReader reader, bool is_first_row,
                                           const std::set<std::string>& wanted) {
  std::vector<HeaderCandidate> rows;
  const std::size_t size = reader.rest().size();
  for (std::int64_t count = 0; count < sampled_records; ++count) {
    if (count > 1 && size - reader.rest().size() > sampled_bytes) break;
    try {
      if (!reader.next()) break;
      rows.push_back(candidate_at(reader, wanted));
      rows.back().layout.has_title = count > 0;
    } catch (const Error&) {
      // Bad quotes may be a title's, or come of the wrong delimiter. A row's are reported later.
      if (is_first_row && rows.empty()) break;
    }
  }

  std::optional<HeaderCandidate> best;
  std::map<std::size_t, std::size_t> widths_below;
  std::size_t usual_width = 0;
  for (std::size_t i = rows.size(); i-- > 0;) {
    HeaderCandidate& row = rows[i];
    const std::size_t width = row.layout.headings.size();
    row.layout.usual_width = usual_width == 0 ? width : usual_width;
    row.score.fits_rows = width == row.layout.usual_width;
    if (++widths_below[width] >= widths_below[usual_width]) usual_width = width;
    // A row of data is no header, however well it fits.
    const bool is_data = row.holds_numbers && row.score.wanted_names == 0;
    if (i > 0 && (is_first_row || is_data)) continue;
    if (!best || row.score >= best->score) best = std::move(row);
  }
  return best;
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

TableLayout find_layout(std::string_view text, const std::string& path,
                        const TableSettings& settings, const std::vector<std::string>& wanted) {
  std::set<std::string> loose_names;
  for (const std::string& name : wanted) loose_names.insert(loose_name(name));
  const auto reader_for = [&](char delimiter) {
    RecordReader reader{text, delimiter, path};
    reader.skip_lines(settings.skip_rows.value_or(0));
    return reader;
  };

  const std::string delimiters = settings.delimiter ? std::string{*settings.delimiter} : ",;\t|";
  std::optional<HeaderCandidate> best;
  for (const char delimiter : delimiters) {
    auto header = best_header(reader_for(delimiter), settings.skip_rows.has_value(), loose_names);
    if (!header) continue;
    // Without a name to go by, any text is a table of one column under the wrong delimiter.
    if (header->score.wanted_names == 0 && !header->score.is_split) header->score.fits_rows = false;
    header->layout.delimiter = delimiter;
    if (!best || header->score > best->score) best = std::move(header);
  }
  if (best) return std::move(best->layout);
  reader_for(delimiters.front()).next();  // throws if bad quotes are why there is no header
  throw read_error(path, settings.skip_rows.value_or(0) > 0
                             ? "nothing is left after the lines that --skip-rows passes over"
                             : "it is empty");
}

}  // namespace cuexpr::io
