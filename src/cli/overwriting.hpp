// Keeping an output from destroying what an input holds. With --overwrite, nothing is refused.
#pragma once

#include "cli/commands.hpp"
#include "cli/files/output_file.hpp"
#include "cli/tables/table_inputs.hpp"

#include <string>
#include <vector>

namespace cuexpr::cli {

/// Throws Error if `output` is one of the files that the arguments name, by whatever path. It may
/// replace a .npy file, a .npz file all of whose arrays are among the `results`, or with --append
/// the table.
void protect_inputs(const io::OutputFile& output, const Arguments& arguments,
                    const std::vector<std::string>& results = {});

/// Whether `output` will take the place of the table after -i.
bool replaces_table(const io::OutputFile& output, const Arguments& arguments);

/// Throws Error if `output` replaces the table, and --where has dropped some of its rows.
void protect_dropped_rows(const io::OutputFile& output, const Arguments& arguments,
                          const TableInputs& inputs);

}  // namespace cuexpr::cli
