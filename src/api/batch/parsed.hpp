// A batch, as far as it is known before a call.
#pragma once

#include <cuexpr/batch.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/batch/per_formula.hpp"
#include "syntax/expression.hpp"

namespace cuexpr::batch {

/// A call has a column for each thing that a formula can read: the target, the weights, one that is
/// always absent, the parameters, and then the other names. A call with masks has as many again,
/// for those, and one with complex inputs a third lot, for their imaginary parts.
inline constexpr std::uint32_t target_column = 0;
inline constexpr std::uint32_t weights_column = 1;
inline constexpr std::uint32_t absent_column = 2;
inline constexpr std::uint32_t first_parameter_column = 3;

struct NameUse {
  /// As syntax::TableUse, by name.
  struct Table {
    std::string owner;
    std::string lengths;
    bool is_searched = false;
  };

  std::uint32_t column = 0;
  bool is_builtin = false;
  std::size_t formulas = 0;
  std::optional<Table> table{};
};

using Names = std::map<std::string, NameUse, std::less<>>;

struct Parsed {
  using Read = std::function<syntax::Expression(std::size_t formula)>;

  Parsed(std::vector<std::string> formulas, BatchOptions given);
  /// Like `model`, with what `read` makes of each formula that has not been skipped.
  Parsed(const Parsed& model, const Read& read);

  [[nodiscard]] std::size_t size() const { return texts.size(); }
  [[nodiscard]] std::size_t column_count() const { return first_parameter_column + names.size(); }
  [[nodiscard]] std::uint32_t mask_column(std::uint32_t column) const {
    return static_cast<std::uint32_t>(column_count()) + column;
  }
  [[nodiscard]] std::uint32_t imaginary_column(std::uint32_t column) const {
    return static_cast<std::uint32_t>(2 * column_count()) + column;
  }
  [[nodiscard]] std::uint32_t column_of(std::string_view name) const;
  [[nodiscard]] bool is_parameter(std::uint32_t column) const {
    return column - first_parameter_column < options.parameters.size();
  }

  std::vector<std::string> texts;
  BatchOptions options;
  PerFormula<syntax::Expression> expressions;  ///< Of a skipped formula, `nan`.
  Names names;                                 ///< The parameters, and all that results need.
  std::vector<BatchError> skipped;
  bool has_shifts = false;
  bool makes_complex = false;

 private:
  void read_all(const Read& read);
};

/// What stands for a bad formula.
syntax::Expression not_a_number();

}  // namespace cuexpr::batch
