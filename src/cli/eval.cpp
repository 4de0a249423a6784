#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/result_files.hpp"
#include "cli/words.hpp"
#include "io/output_file.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

namespace cuexpr::cli {
namespace {

void check_sources(const std::vector<Binding>& bindings) {
  for (const auto& [name, source] : bindings) {
    if (std::holds_alternative<DType>(source)) {
      throw Error(ErrorKind::Argument, fmt::format("'{}' is given a type, not values", name),
                  "only 'cuexpr explain' takes NAME=TYPE");
    }
  }
}

bool reads_table(const Arguments& arguments) {
  if (!arguments.input_file) return false;
  const std::string& path = *arguments.input_file;
  if (extension_of(path) == ".npy") {
    throw Error(ErrorKind::Argument, "-i takes a .npz, CSV or TSV file, and a .npy has no names",
                fmt::format("give the array a name, as in x={}", path));
  }
  return extension_of(path) != ".npz";
}

void refuse_table_options(const TableOptions& table) {
  const auto refuse = [](const char* flag) {
    throw Error(ErrorKind::Argument, fmt::format("{} needs a CSV or TSV file after -i", flag));
  };
  if (table.append) refuse("--append");
  if (table.where) refuse("--where");
  if (table.delimiter) refuse("--delimiter");
  if (table.decimal) refuse("--decimal");
  if (table.skip_rows) refuse("--skip-rows");
}

}  // namespace

void eval(const Arguments& arguments) {
  if (reads_table(arguments)) return eval_table(arguments);
  refuse_table_options(arguments.table);
  const ResultFormat format = output_format(arguments.output_file);
  Job job = prepare_job(arguments);
  check_sources(job.bindings);
  if (format == ResultFormat::Npy && job.outputs.size() > 1) {
    throw Error(ErrorKind::Argument,
                fmt::format("a .npy file holds one array, but {} outputs are asked for",
                            job.outputs.size()),
                "ask for one, or write .npz, .csv, .tsv or .txt");
  }
  if (arguments.input_file) bind_archive(job, *arguments.input_file);

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  const SlabEvaluator evaluator{job, arguments.call_options};
  const NonFiniteCount non_finite = write_results(evaluator, format, file);
  file.commit();
  non_finite.report();
}

}  // namespace cuexpr::cli
