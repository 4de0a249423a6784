// Looking at the end of a table without reading all of it.
#pragma once

#include "cli/tables/reading/table_layout.hpp"

#include <cstddef>
#include <string_view>

namespace cuexpr::io {

/// The last `count` lines of a text that are not blank, with the blank ones between them. They may
/// start inside a quoted cell, so the first records among them may be misread.
std::string_view last_lines(std::string_view text, char delimiter, std::size_t count);

/// Sets the layout's footer: a few rows of text, such as a source, below what may be a total.
void find_footer(TableLayout& layout);

}  // namespace cuexpr::io
