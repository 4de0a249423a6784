// What `cuexpr fit` writes beside a single fit's report: many fits, residuals and a picture.
#pragma once

#include "cli/arrays/result_files.hpp"
#include "cli/files/host_array.hpp"

#include <cuexpr/fit.hpp>

#include <span>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// The results of many fits, in scratch space.
class ManyResults {
 public:
  /// Throws if a parameter has the name of another column.
  ManyResults(std::span<const std::string> names, const Shape& shape, DType dtype);

  [[nodiscard]] const FitArrays& arrays() const { return arrays_; }
  /// Each parameter's values, with a length of 1 put in for each axis that was fitted along.
  [[nodiscard]] Inputs values_for(std::size_t rank, std::span<const int> axes) const;
  [[nodiscard]] std::int64_t count_of(FitStatus status) const;
  void write(io::OutputFile& file, ResultFormat format);

 private:
  ArrayView allocate(DType dtype, const Shape& shape);

  std::size_t parameters_;
  std::vector<io::HostArray> memory_;
  FitArrays arrays_;
  Outputs columns_;  // the values come first
};

/// A model with its fitted values, beside the data.
struct FittedModel {
  Formula formula;  ///< With the fit's arithmetic.
  Inputs data;      ///< Those that the formula reads.
  Inputs values;
  std::string target_name;
  ArrayView target;
  CallOptions options;
};

/// A table has the inputs' arrays and the target too. A .npz file has only `fitted` and `residual`.
void write_residuals(const FittedModel& model, io::OutputFile& file, ResultFormat format);

/// Draws the target and the model against the one array that the model reads, or else the row.
void plot_fit(const FittedModel& model, const std::string& title, io::OutputFile& file);

}  // namespace cuexpr::cli
