#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cli/preview.hpp"
#include "cli/words.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <ranges>

namespace cuexpr::cli {
namespace {

enum class Format { Preview, Text, Tsv, Csv, Npy };

Format output_format(const std::optional<std::string>& path) {
  if (!path) return isatty(STDOUT_FILENO) != 0 ? Format::Preview : Format::Text;
  if (path->empty()) throw Error(ErrorKind::Argument, "-o needs a file name");
  const std::string extension = extension_of(*path);
  if (extension == ".npy") return Format::Npy;
  if (extension == ".csv") return Format::Csv;
  if (extension == ".tsv") return Format::Tsv;
  if (extension == ".txt" || extension.empty()) return Format::Text;  // as /dev/stdout has none
  throw Error(ErrorKind::Argument, fmt::format("'{}' names no format that cuexpr writes", *path),
              "end it in .npy, .csv, .tsv or .txt");
}

void check_sources(const std::vector<Binding>& bindings) {
  for (const auto& [name, source] : bindings) {
    if (std::holds_alternative<DType>(source)) {
      throw Error(ErrorKind::Argument, fmt::format("'{}' is given a type, not values", name),
                  "only 'cuexpr explain' takes NAME=TYPE");
    }
  }
}

/// Columns of one table are given one shape, where they broadcast to it.
void widen_to_one_shape(std::vector<ResultInfo>& results) {
  Shape common;
  for (const ResultInfo& result : results) {
    if (result.shape.size() > common.size())
      common.insert(common.begin(), result.shape.size() - common.size(), 1);
    auto length = common.rbegin();
    for (const std::int64_t own : std::views::reverse(result.shape)) {
      if (*length == 1) *length = own;
      if (own != 1 && own != *length) return;
      ++length;
    }
  }
  for (ResultInfo& result : results) {
    if (!result.shape.empty()) result.shape = common;
  }
}

void write_results(io::OutputFile& file, Format format, const Outputs& results) {
  if (format == Format::Npy) {
    io::write_npy(file, results.front().array);
  } else if (format == Format::Preview) {
    file.write(preview(results));
  } else {
    const char delimiter = format == Format::Csv ? ',' : '\t';
    if (format != Format::Text) io::write_headings(file, results, delimiter);
    io::write_rows(file, results, delimiter);
  }
}

}  // namespace

void eval(const Arguments& arguments) {
  const Format format = output_format(arguments.output_file);
  const Job job = prepare_job(arguments);
  check_sources(job.bindings);
  if (format == Format::Npy && job.outputs.size() > 1) {
    throw Error(ErrorKind::Argument,
                fmt::format("a .npy file holds one array, but {} outputs are asked for",
                            job.outputs.size()),
                "ask for one, or write .csv, .tsv or .txt");
  }
  const LoadedInputs loaded = load_inputs(job.bindings);

  std::vector<ResultInfo> infos;
  infos.reserve(job.outputs.size());
  for (const std::string& name : job.outputs)
    infos.push_back(job.formula.result(loaded.inputs, name));
  widen_to_one_shape(infos);
  std::vector<io::HostArray> arrays;
  Outputs results;
  for (const std::string& name : job.outputs) {
    const ResultInfo& result = infos[results.size()];
    arrays.push_back(io::allocate_array(result.dtype, result.shape));
    results.emplace_back(name, arrays.back().view);
  }

  // Opened before the work, so that a bad path doesn't waste it.
  io::OutputFile file = arguments.output_file ? io::OutputFile{*arguments.output_file}
                                              : io::OutputFile::standard_output();
  job.formula.evaluate(loaded.inputs, results, arguments.call_options);
  write_results(file, format, results);
  file.commit();
}

}  // namespace cuexpr::cli
