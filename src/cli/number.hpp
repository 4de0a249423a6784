// Numbers on the command line.
#pragma once

#include <cuexpr/scalar.hpp>

#include <optional>
#include <string_view>

namespace cuexpr::cli {

/// The number, spelled as in a formula and perhaps signed, that `text` is; an integer stays an
/// integer. Throws Error if it is one but out of range.
std::optional<Scalar> parse_number(std::string_view text);

/// As Python writes one: `2j`, `1-2j` or `(1-2j)`.
std::optional<Scalar> parse_complex(std::string_view text);

}  // namespace cuexpr::cli
