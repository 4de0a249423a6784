// Computing a request's results into a file, in each of the formats.
#pragma once

#include "cli/arrays/slabs.hpp"
#include "cli/files/output_file.hpp"
#include "cli/notes.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace cuexpr::cli {

enum class ResultFormat : std::uint8_t { Preview, Pipe, Text, Tsv, Csv, Npy, Npz };

/// By the extension of `-o`, or else by whether standard output is a terminal.
ResultFormat output_format(const std::optional<std::string>& path);

/// Leaves the file ready to be committed. `Npy` takes one result.
NonFiniteCount write_results(const SlabEvaluator& evaluator, ResultFormat format,
                             io::OutputFile& file);

/// Throws if a file of this format cannot hold so many.
void check_output_count(ResultFormat format, std::size_t count);

}  // namespace cuexpr::cli
