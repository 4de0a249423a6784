#include "cli/arrays/result_files.hpp"

#include "cli/arrays/formats/npy_header.hpp"
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/formats/text.hpp"
#include "cli/arrays/preview.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

namespace cuexpr::cli {
namespace {

/// Columns of one table are given one shape, where they broadcast to it.
void widen_to_one_shape(std::vector<NamedResult>& results) {
  Shape common;
  for (const auto& [name, result] : results) {
    if (result.shape.size() > common.size())
      common.insert(common.begin(), result.shape.size() - common.size(), 1);
    auto length = common.rbegin();
    for (const std::int64_t own : std::views::reverse(result.shape)) {
      if (*length == 1) *length = own;
      if (own != 1 && own != *length) return;
      ++length;
    }
  }
  for (auto& [name, result] : results) {
    if (!result.shape.empty()) result.shape = common;
  }
}

void refuse_rounded(const Output& whole_numbers) {
  const std::span values{static_cast<const double*>(whole_numbers.array.data()),
                         static_cast<std::size_t>(whole_numbers.array.size())};
  if (std::ranges::none_of(values, [](double value) { return std::abs(value) >= 0x1p53; })) return;
  throw Error(ErrorKind::Value,
              fmt::format("'{}' needs float64 for its missing values, which would round its large "
                          "whole numbers",
                          io::heading(whole_numbers)),
              "write .csv, or fill the gaps with coalesce");
}

class ResultWriter {
 public:
  ResultWriter(const SlabEvaluator& evaluator, io::OutputFile& file)
      : evaluator_(evaluator), file_(file), results_(evaluator.results()) {}

  void write_npy() {
    write_binary(
        results_.front(),
        [this](const ResultInfo& info, bool fortran_order) {
          file_.reserve(io::required_bytes(info.dtype, info.shape));
          file_.write(io::format_npy_header(info.dtype, info.shape, fortran_order));
        },
        file_);
  }

  // Members follow each other in the file, so each has a pass of its own.
  void write_npz() {
    io::NpzWriter archive{file_};
    for (const NamedResult& result : results_) {
      const auto begin = [&](const ResultInfo& info, bool fortran_order) {
        archive.begin(result.name.empty() ? "result" : result.name, info.dtype, info.shape,
                      fortran_order);
      };
      write_binary(result, begin, archive);
    }
    archive.finish();
  }

  void write_text(char delimiter, bool with_headings) {
    const Outputs columns = empty_columns();
    compute(results_, false, [&](const Outputs& slab) {
      // Not before there are rows, so that a formula that fails sends nothing down a pipe.
      if (std::exchange(with_headings, false)) io::write_headings(file_, columns, delimiter);
      io::write_rows(file_, slab, delimiter);
    });
  }

  void write_preview() {
    Preview preview{empty_columns()};
    compute(results_, false, [&preview](const Outputs& slab) { preview.add(slab); });
    progress_.reset();
    file_.write(preview.text());
  }

  [[nodiscard]] const NonFiniteCount& non_finite() const { return non_finite_; }

 private:
  /// NaN is the only way for a .npy file to hold a missing value, and only floats have it.
  template <class Begin, class File>
  void write_binary(NamedResult result, const Begin& begin, File& file) {
    const bool widens =
        std::exchange(result.info.may_be_missing, false) && result.info.dtype < DType::Float32;
    if (widens) result.info.dtype = DType::Float64;
    const bool fortran_order = evaluator_.prefers_fortran_order(result);
    begin(result.info, fortran_order);
    compute({result}, fortran_order, [&](const Outputs& slab) {
      if (widens) refuse_rounded(slab.front());
      file.write(io::bytes_in(slab.front().array));
    });
  }

  /// Gives the results one shape, or throws, and describes them by views that take no memory.
  Outputs empty_columns() {
    widen_to_one_shape(results_);
    Outputs columns;
    for (const auto& [name, info] : results_) {
      columns.emplace_back(name, io::zeros(info.dtype, info.shape));
    }
    io::table_shape(columns);
    return columns;
  }

  void compute(const std::vector<NamedResult>& results, bool fortran_order, const SlabSink& write) {
    bool is_first = true;
    const auto count_and_write = [&](const Outputs& slab) {
      for (const Output& part : slab) {
        if (is_first || !part.array.shape().empty()) non_finite_.add(part.array);
      }
      is_first = false;
      write(slab);
    };
    const double weight =
        static_cast<double>(results.size()) / static_cast<double>(results_.size());
    evaluator_.evaluate(results, fortran_order, count_and_write, [&](double share) {
      if (progress_) progress_->show_share(done_ + weight * share);
    });
    done_ += weight;
  }

  const SlabEvaluator& evaluator_;
  io::OutputFile& file_;
  std::vector<NamedResult> results_;
  NonFiniteCount non_finite_;
  std::optional<ProgressLine> progress_{std::in_place};
  double done_ = 0;
};

}  // namespace

ResultFormat output_format(const std::optional<std::string>& path) {
  if (!path) return isatty(STDOUT_FILENO) != 0 ? ResultFormat::Preview : ResultFormat::Pipe;
  if (path->empty()) throw Error(ErrorKind::Argument, "-o needs a file name");
  const std::string extension = extension_of(*path);
  if (extension == ".npy") return ResultFormat::Npy;
  if (extension == ".npz") return ResultFormat::Npz;
  if (extension == ".csv") return ResultFormat::Csv;
  if (extension == ".tsv") return ResultFormat::Tsv;
  if (extension == ".txt") return ResultFormat::Text;
  if (extension.empty()) return ResultFormat::Pipe;  // as /dev/stdout has none
  throw Error(ErrorKind::Argument, fmt::format("'{}' names no format that cuexpr writes", *path),
              "end it in .npy, .npz, .csv, .tsv or .txt");
}

NonFiniteCount write_results(const SlabEvaluator& evaluator, ResultFormat format,
                             io::OutputFile& file) {
  ResultWriter writer{evaluator, file};
  switch (format) {
    case ResultFormat::Preview: writer.write_preview(); break;
    case ResultFormat::Pipe:
    case ResultFormat::Text: writer.write_text('\t', false); break;
    case ResultFormat::Tsv: writer.write_text('\t', true); break;
    case ResultFormat::Csv: writer.write_text(',', true); break;
    case ResultFormat::Npy: writer.write_npy(); break;
    case ResultFormat::Npz: writer.write_npz(); break;
  }
  return writer.non_finite();
}

void check_output_count(ResultFormat format, std::size_t count) {
  if (format != ResultFormat::Npy || count <= 1) return;
  throw Error(ErrorKind::Argument,
              fmt::format("a .npy file holds one array, but {} outputs are asked for", count),
              "ask for one, or write .npz, .csv, .tsv or .txt");
}

}  // namespace cuexpr::cli
