#include "cli/tables/reading/records.hpp"

#include "cli/files/file_error.hpp"

#include <csv.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>
#include <utility>

namespace cuexpr::io {
namespace {

// Without a limit, one unclosed quote or missing line end would pull a whole file into memory.
constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

void check_length(std::size_t bytes, const std::string& name, std::int64_t line) {
  if (bytes < max_record_bytes) return;
  throw read_error(name, "line " + std::to_string(line) + " is longer than 16 MiB");
}

std::size_t line_length(std::string_view text) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  return static_cast<std::size_t>(std::ranges::find_if(text, ends_line) - text.begin());
}

std::size_t line_end_length(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
}

// The first `stop`, quote or line end.
const char* find_cell_end(const char* place, const char* end, char stop) {
#ifdef __SSE2__
  for (; end - place >= 16; place += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(place));
    const auto equal = [bytes](char letter) {
      return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(letter));
    };
    const int found = _mm_movemask_epi8(equal(stop) | equal('"') | equal('\n') | equal('\r'));
    if (found != 0) return place + std::countr_zero(static_cast<unsigned>(found));
  }
#endif
  while (place != end && *place != stop && *place != '"' && *place != '\n' && *place != '\r')
    ++place;
  return place;
}

}  // namespace

std::string_view trimmed(std::string_view cell) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  for (;;) {
    if (cell.starts_with(' ') || cell.starts_with('\t')) {
      cell.remove_prefix(1);
    } else if (cell.ends_with(' ') || cell.ends_with('\t')) {
      cell.remove_suffix(1);
    } else if (cell.starts_with(no_break_space)) {
      cell.remove_prefix(2);
    } else if (cell.ends_with(no_break_space)) {
      cell.remove_suffix(2);
    } else {
      return cell;
    }
  }
}

RecordReader::RecordReader(std::string_view text, Dialect dialect, std::string name,
                           std::int64_t first_line)
    : rest_(text), name_(std::move(name)), next_line_(first_line), dialect_(dialect) {}

bool RecordReader::next() {
  while (next_even_if_blank()) {
    if (!is_blank()) return true;
  }
  return false;
}

bool RecordReader::next_even_if_blank() {
  if (rest_.empty()) return false;
  line_ = next_line_;
  is_comment_ = dialect_.has_comments && starts_comment();
  if (is_comment_) {
    cells_.clear();
    skip_lines(1);
    return true;
  }
  if (dialect_.is_aligned) {
    split_aligned();
    return true;
  }
  // A spreadsheet may end in a million rows of bare delimiters, which are not worth splitting.
  const std::size_t length = std::min(rest_.find_first_not_of(dialect_.delimiter), rest_.size());
  if (length == rest_.size() || rest_[length] == '\n' || rest_[length] == '\r') {
    cells_.clear();
    end_record(length);
  } else if (!split_plain()) {
    split_quoted();
  }
  return true;
}

bool RecordReader::starts_comment() const {
  std::string_view line = rest_;
  if (dialect_.is_aligned) line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  if (!line.starts_with('#')) return false;
  // These are cells, as a spreadsheet writes them.
  constexpr std::array errors{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return std::ranges::none_of(errors,
                              [line](const char* error) { return line.starts_with(error); });
}

void RecordReader::split_aligned() {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  skip_lines(1);
  check_length(raw_.size(), name_, line_);
  cells_.clear();
  unquoted_.clear();
  const char* const end = raw_.data() + raw_.size();
  for (const char* place = raw_.data(); (place = std::find_if_not(place, end, is_space)) != end;) {
    if (*place != '"') {
      const char* const start = std::exchange(place, std::find_if(place, end, is_space));
      cells_.emplace_back(start, place);
      continue;
    }
    unquoted_.reserve(raw_.size());  // so that earlier cells stay where they are
    const std::size_t start = unquoted_.size();
    // R puts a backslash before a quote in a cell, and others a second quote.
    for (++place; place != end; unquoted_ += *place++) {
      const bool escapes = (*place == '"' || *place == '\\') && place + 1 != end && place[1] == '"';
      if (!escapes && *place == '"') break;
      if (escapes) ++place;
    }
    if (place == end)
      throw read_error(name_, "a quote on line " + std::to_string(line_) + " is not closed");
    ++place;
    cells_.push_back(std::string_view{unquoted_}.substr(start));
  }
}

bool RecordReader::has_only_blank_cells() const {
  // "" is how a lone column writes an empty cell.
  if (cells_.size() == 1 && raw_.find('"') != std::string_view::npos) return false;
  return std::ranges::all_of(cells_, is_blank_cell);
}

void RecordReader::skip_lines(std::int64_t count) {
  for (; count > 0 && !rest_.empty(); --count) end_record(line_length(rest_));
}

void RecordReader::end_record(std::size_t length) {
  raw_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
  rest_.remove_prefix(line_end_length(rest_));
  ++next_line_;
}

// In most lines any quotes enclose whole cells, with no quote or line break inside. Those cells
// need no copy, and are found several times faster than by libcsv, which gets the other lines.
bool RecordReader::split_plain() {
  cells_.clear();
  const std::string_view text = rest_.substr(0, max_record_bytes);
  const char* const end = text.data() + text.size();
  const char* place = text.data();
  for (;; ++place) {
    const bool is_quoted = place != end && *place == '"';
    const char* const start = is_quoted ? place + 1 : place;
    place = find_cell_end(start, end, is_quoted ? '"' : dialect_.delimiter);
    cells_.emplace_back(start, static_cast<std::size_t>(place - start));
    if (is_quoted && (place == end || *place != '"')) return false;
    if (is_quoted) ++place;
    if (place == end || *place == '\n' || *place == '\r') break;
    if (*place != dialect_.delimiter) return false;
  }
  const auto length = static_cast<std::size_t>(place - text.data());
  end_record(length);
  check_length(length, name_, line_);
  return true;
}

void RecordReader::split_quoted() {
  // A stray quote, as in `5" pipe`, is let pass only within one line: across lines it could be the
  // end of an unclosed quote that has swallowed rows.
  Quotes quotes = parse_quoted(true);
  if (quotes == Quotes::Stray && parse_quoted(false) == Quotes::Closed) quotes = Quotes::Closed;
  if (quotes != Quotes::Closed) {
    skip_lines(1);
    throw read_error(name_,
                     "a quote on line " + std::to_string(line_) + " is not closed" +
                         (quotes == Quotes::Stray ? " at the end of its cell" : ""),
                     "inside a quoted cell, a quote is written twice");
  }
  cells_.clear();
  std::size_t start = 0;
  for (const std::size_t end : unquoted_ends_) {
    cells_.emplace_back(unquoted_.data() + start, end - start);
    start = end;
  }
}

RecordReader::Quotes RecordReader::parse_quoted(bool strict) {
  csv_parser parser{};
  csv_init(&parser, strict ? CSV_STRICT : 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner{&parser, csv_free};
  csv_set_delim(&parser, static_cast<unsigned char>(dialect_.delimiter));
  csv_set_blk_size(&parser, 1000);
  unquoted_.clear();
  unquoted_ends_.clear();

  struct Sink {
    RecordReader& reader;
    bool has_ended = false;
  } sink{*this};
  const auto on_cell = [](void* cell, std::size_t size, void* context) {
    RecordReader& reader = static_cast<Sink*>(context)->reader;
    reader.unquoted_.append(static_cast<const char*>(cell), size);
    reader.unquoted_ends_.push_back(reader.unquoted_.size());
  };
  const auto on_end = [](int, void* context) { static_cast<Sink*>(context)->has_ended = true; };
  const auto feed = [&](std::string_view text) {
    return csv_parse(&parser, text.data(), text.size(), on_cell, on_end, &sink) == text.size();
  };

  std::size_t length = 0;
  for (std::int64_t breaks = 0; length < rest_.size(); ++breaks) {
    const std::string_view line = rest_.substr(length, line_length(rest_.substr(length)));
    length += line.size();
    if (length >= max_record_bytes) break;
    const std::string_view line_end = rest_.substr(length, line_end_length(rest_.substr(length)));
    if (!feed(line) || !feed(line_end.empty() ? "\n" : line_end)) {
      if (csv_error(&parser) != CSV_EPARSE) throw std::bad_alloc{};
      return Quotes::Stray;
    }
    if (sink.has_ended) {
      next_line_ += breaks;
      end_record(length);
      return Quotes::Closed;
    }
    if (!strict) break;
    length += line_end.size();
  }
  return Quotes::Unclosed;
}

}  // namespace cuexpr::io
