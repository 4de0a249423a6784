// The command's subcommands and options.
#pragma once

#include <string>
#include <vector>

namespace cuexpr::cli {

/// Parses the words after the program's name and runs the subcommand that they ask for.
/// Throws Error, of kind Argument for bad usage.
/// Returns false for a fit that has not converged.
bool run_command_line(const std::vector<std::string>& words);

}  // namespace cuexpr::cli
