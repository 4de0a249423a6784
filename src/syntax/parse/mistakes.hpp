// Says what is wrong with a misplaced character or token, and guesses what was meant.
#pragma once

#include <cstdint>
#include <string_view>

#include "syntax/parse/lexer.hpp"

namespace cuexpr::syntax {

/// For the character at `offset`, which starts no token.
[[noreturn]] void refuse_character(std::string_view text, std::uint32_t offset);

/// For a line or a text that ends with `last`, which needs a value after it.
[[noreturn]] void refuse_ending(std::string_view text, Token last);

/// For `found`, where a value must come. `previous` is End at the start of the text.
[[noreturn]] void refuse_as_value(std::string_view text, Token previous, Token found);

/// For `found`, where an operator must follow the value that ends with `previous`.
[[noreturn]] void refuse_as_operator(std::string_view text, Token previous, Token found);

/// For `found`, which comes before the closer of `opener`: a `(`, `?`, `if` or called name.
[[noreturn]] void refuse_unclosed(std::string_view text, Token opener, Token found);

/// For the `&`, `|` or `!` at `span`. C and Python disagree on how it binds beside a comparison.
[[noreturn]] void refuse_beside_comparison(std::string_view text, Span span);

/// For the operator or call at `span`, which takes the formula past the limit on operations.
[[noreturn]] void refuse_operation_count(std::string_view text, Span span);

}  // namespace cuexpr::syntax
