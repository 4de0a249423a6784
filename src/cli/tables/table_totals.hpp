// What reductions and fits do about a table's rows of totals.
#pragma once

#include "cli/commands.hpp"
#include "cli/tables/reading/total_rows.hpp"

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// The rows to leave out. Those that `choice` asks for count as certain.
std::vector<io::TotalRow> rows_to_leave_out(const io::Table& table, const io::TableColumns& read,
                                            std::optional<Totals> choice);

/// Throws Error if any of the rows is not certain.
void refuse_likely_totals(const io::Table& table, const std::vector<io::TotalRow>& rows);

/// Says that the rows, of which there is at least one, are left out.
std::string left_out_note(const std::vector<io::TotalRow>& rows);

}  // namespace cuexpr::cli
