// Splitting delimited text into records and cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// A cell without the spaces, tabs and no-break spaces around it.
std::string_view trimmed(std::string_view cell);

inline bool is_blank_cell(std::string_view cell) { return cell.empty() || trimmed(cell).empty(); }

/// How a text is cut into records and cells.
struct Dialect {
  char delimiter = ',';
  bool is_aligned = false;    ///< Any run of spaces and tabs is one delimiter, which is a space.
  bool has_comments = false;  ///< A line that starts with `#` is a blank record.
};

/// Goes through the records of a text, past blank ones. Lines end in LF, CRLF or CR.
class RecordReader {
 public:
  /// `name` is for errors, and `first_line` is the number of the line that `text` starts with.
  RecordReader(std::string_view text, Dialect dialect, std::string name,
               std::int64_t first_line = 1);

  /// False at the end. Throws Error for bad quotes, and can then go on from the next line.
  bool next();
  /// As `next`, but it stops at a blank record too, which may have no cells.
  bool next_even_if_blank();
  void skip_lines(std::int64_t count);

  [[nodiscard]] bool is_blank() const {
    const char first = cells_.empty() || cells_.front().empty() ? ' ' : cells_.front().front();
    return (first <= ' ' || first > '~') && has_only_blank_cells();
  }
  [[nodiscard]] bool is_comment() const { return is_comment_; }
  /// The cells, unquoted but perhaps not trimmed. They last until `next`.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  /// Empty beyond the last, since rows may leave out the unnamed columns at a header's end.
  [[nodiscard]] std::string_view cell(std::size_t position) const {
    return position < cells_.size() ? cells_[position] : std::string_view{};
  }
  /// The record as it stands in the text, without its line end.
  [[nodiscard]] std::string_view raw() const { return raw_; }
  /// The line on which the record starts.
  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] std::int64_t next_line() const { return next_line_; }
  /// The text after the record and its line end.
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  enum class Quotes : std::uint8_t { Closed, Unclosed, Stray };

  [[nodiscard]] bool has_only_blank_cells() const;
  [[nodiscard]] bool starts_comment() const;
  void split_aligned();
  bool split_plain();
  void split_quoted();
  Quotes parse_quoted(bool strict);
  void end_record(std::size_t length);

  std::string_view rest_;
  std::string_view raw_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;  // the cells of a record with quotes, end to end
  std::vector<std::size_t> unquoted_ends_;
  std::string name_;
  std::int64_t line_ = 0;
  std::int64_t next_line_;
  Dialect dialect_;
  bool is_comment_ = false;
};

}  // namespace cuexpr::io
