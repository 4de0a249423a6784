#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/overwriting.hpp"
#include "cli/result_files.hpp"
#include "io/output_file.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

namespace cuexpr::cli {

void eval(const Arguments& arguments) {
  if (reads_table(arguments)) return eval_table(arguments);
  refuse_table_options(arguments.table);
  const ResultFormat format = output_format(arguments.output_file);
  const Job job = prepare_job(arguments);
  check_sources(job.bindings);
  if (format == ResultFormat::Npy && job.outputs.size() > 1) {
    throw Error(ErrorKind::Argument,
                fmt::format("a .npy file holds one array, but {} outputs are asked for",
                            job.outputs.size()),
                "ask for one, or write .npz, .csv, .tsv or .txt");
  }

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  protect_inputs(file, arguments, job.outputs);
  const SlabEvaluator evaluator{job, arguments.call_options};
  const NonFiniteCount non_finite = write_results(evaluator, format, file);
  file.commit();
  non_finite.report();
}

}  // namespace cuexpr::cli
