// `cuexpr eval` over arrays.
#include "cli/arrays/result_files.hpp"
#include "cli/commands.hpp"
#include "cli/files/output_file.hpp"
#include "cli/overwriting.hpp"
#include "cli/request.hpp"

namespace cuexpr::cli {

void eval(const Arguments& arguments) {
  if (reads_table(arguments)) return eval_table(arguments);
  refuse_table_options(arguments.table);
  const ResultFormat format = output_format(arguments.output_file);
  const Request request = prepare_request(arguments);
  check_sources(request.bindings);
  check_output_count(format, request.outputs.size());

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  protect_inputs(file, arguments, request.outputs);
  const SlabEvaluator evaluator{request, arguments.call_options};
  const NonFiniteCount non_finite = write_results(evaluator, format, file);
  file.commit();
  non_finite.report();
}

}  // namespace cuexpr::cli
