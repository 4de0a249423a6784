#include "io/records.hpp"

#include "io/file_error.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <new>

namespace cuexpr::io {
namespace {

// Without a limit, one unclosed quote or missing line end would pull a whole file into memory.
constexpr std::size_t max_record_bytes = std::size_t{16} << 20;

std::size_t line_length(std::string_view text) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  return static_cast<std::size_t>(std::ranges::find_if(text, ends_line) - text.begin());
}

std::size_t line_end_length(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1);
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

RecordReader::RecordReader(std::string_view text, char delimiter, std::string name,
                           std::int64_t first_line)
    : rest_(text), name_(std::move(name)), next_line_(first_line), delimiter_(delimiter) {}

bool RecordReader::next() {
  while (!rest_.empty()) {
    line_ = next_line_;
    if (!split_plain()) {
      split_quoted();
      if (cells_.size() == 1) return true;  // "" is how a lone column writes an empty cell
    }
    if (std::ranges::any_of(cells_, [](auto cell) { return !trimmed(cell).empty(); })) return true;
  }
  return false;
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

// Most lines have no quotes, and their cells need no copy.
bool RecordReader::split_plain() {
  cells_.clear();
  const char delimiter = delimiter_;
  const char* start = rest_.data();
  const char* const end = start + std::min(rest_.size(), max_record_bytes);
  const char* place = start;
  for (; place != end; ++place) {
    if (*place == delimiter) {
      cells_.emplace_back(start, place);
      start = place + 1;
    } else if (static_cast<unsigned char>(*place) <= '"') {
      if (*place == '"') return false;
      if (*place == '\n' || *place == '\r') break;
    }
  }
  cells_.emplace_back(start, place);
  const auto length = static_cast<std::size_t>(place - rest_.data());
  end_record(length);
  if (length == max_record_bytes) {
    throw read_error(name_, "line " + std::to_string(line_) + " is longer than 16 MiB");
  }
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
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter_));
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
