#include "cli/commands/fit_files.hpp"

#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/formats/text.hpp"
#include "cli/arrays/preview.hpp"
#include "cli/bindings.hpp"
#include "cli/files/scratch.hpp"
#include "cli/plot/curves.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cuexpr::cli {
namespace {

void write_columns(const Outputs& columns, io::OutputFile& file, ResultFormat format) {
  if (format == ResultFormat::Npz) {
    io::NpzWriter archive{file};
    for (const Output& column : columns) archive.add(column.name, column.array);
    archive.finish();
  } else if (format == ResultFormat::Preview) {
    Preview preview{columns};
    preview.add(columns);
    file.write(preview.text());
  } else {
    const char delimiter = format == ResultFormat::Csv ? ',' : '\t';
    if (format != ResultFormat::Text) io::write_headings(file, columns, delimiter);
    io::write_rows(file, columns, delimiter);
  }
}

/// Computes arrays of one shape, and keeps their memory.
class ScratchColumns {
 public:
  /// Without masks, a missing value is NaN.
  ScratchColumns(Shape shape, bool has_masks, const CallOptions& options)
      : shape_(std::move(shape)), has_masks_(has_masks), options_(options) {}

  /// By default the values are float64, or complex128.
  ArrayView of(const Formula& formula, const Inputs& inputs, bool keeps_type = false) {
    const ResultInfo result = formula.result(inputs);
    const DType wide = is_complex(result.dtype) ? DType::Complex128 : DType::Float64;
    const DType dtype = keeps_type ? result.dtype : wide;
    ArrayView column = memory_.emplace_back(io::scratch_array(dtype, shape_)).view;
    if (has_masks_ && result.may_be_missing)
      column = column.with_mask(memory_.emplace_back(io::scratch_array(DType::Bool, shape_)).view);
    formula.evaluate(inputs, column, options_);
    return column;
  }
  ArrayView copy_of(const ArrayView& array) { return of(Formula{"x"}, {{"x", array}}); }
  ArrayView fitted(const FittedModel& model, Inputs data) {
    data.insert(data.end(), model.values.begin(), model.values.end());
    return of(model.formula, data);
  }

 private:
  Shape shape_;
  bool has_masks_;
  const CallOptions& options_;
  std::vector<io::HostArray> memory_;
};

std::span<const double> doubles_in(const ArrayView& array) {
  if (is_complex(array.dtype())) throw Error(ErrorKind::Type, "--plot cannot draw complex values");
  return {static_cast<const double*>(array.data()), static_cast<std::size_t>(array.size())};
}

/// Whether it has a value for each row, as a scalar and a table to look up in have not.
bool has_rows(const Input& input, const Dependencies& uses) {
  const auto* array = std::get_if<ArrayView>(&input.value);
  return array != nullptr && array->size() > 1 && !detail::is_table_input(input.name) &&
         !uses.only_tables.contains(input.name);
}

/// The one real array that the model is a function of, or null if it cannot be drawn between the
/// rows.
const Input* find_abscissa(const FittedModel& model) {
  const Dependencies uses = model.formula.dependencies();
  const auto varies = [&](const Input& input) { return has_rows(input, uses); };
  if (uses.reduces || uses.shifts || std::ranges::count_if(model.data, varies) != 1) return nullptr;
  const Input& found = *std::ranges::find_if(model.data, varies);
  const bool is_real = !is_complex(std::get<ArrayView>(found.value).dtype());
  return is_real && !uses.tables.contains(found.name) ? &found : nullptr;
}

}  // namespace

ManyResults::ManyResults(std::span<const std::string> names, const Shape& shape, DType dtype)
    : parameters_(names.size()) {
  const auto count = static_cast<std::int64_t>(parameters_);
  const auto by_parameter = [&](DType type, const char* suffix) {
    Shape all = shape;
    all.insert(all.begin(), count);
    ArrayView stacked = allocate(type, all);
    for (std::int64_t index = 0; index < count; ++index) {
      const void* const own =
          static_cast<const std::byte*>(stacked.data()) + index * stacked.strides()[0];
      columns_.emplace_back(names[index] + suffix, ArrayView{own, type, shape, Place::Host});
    }
    return stacked;
  };
  const auto single = [&](DType type, const char* name) {
    return columns_.emplace_back(name, allocate(type, shape)).array;
  };
  arrays_.values = by_parameter(dtype, "");
  arrays_.standard_errors = by_parameter(dtype, "_error");
  arrays_.at_bound = by_parameter(DType::Bool, "_at_bound");
  arrays_.loss = single(dtype, "loss");
  arrays_.chi_square = single(dtype, "chi_square");
  arrays_.degrees_of_freedom = single(DType::Int64, "degrees_of_freedom");
  arrays_.iterations = single(DType::Int32, "iterations");
  arrays_.status = single(DType::Int32, "status");
  single(DType::Bool, "converged");
  Shape squares = shape;
  squares.insert(squares.end(), 2, count);
  arrays_.covariance = columns_.emplace_back("covariance", allocate(dtype, squares)).array;
  for (const std::string& name : names) {
    if (std::ranges::count(columns_, name, &Output::name) == 1 ||
        std::ranges::count(names, name) > 1)
      continue;
    throw Error(ErrorKind::Name,
                fmt::format("the parameter '{}' has the name of another result", name),
                "rename it");
  }
}

ArrayView ManyResults::allocate(DType dtype, const Shape& shape) {
  return memory_.emplace_back(io::scratch_array(dtype, shape)).view;
}

Inputs ManyResults::values_for(std::size_t rank, std::span<const int> axes) const {
  Shape shape;
  auto length = arrays_.loss->shape().begin();
  for (int axis = 0; axis < static_cast<int>(rank); ++axis) {
    const bool is_along =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - static_cast<int>(rank)) >
        0;
    shape.push_back(is_along ? 1 : *length++);
  }
  Inputs values;
  for (const auto& [name, array] : std::span{columns_}.first(parameters_))
    values.emplace_back(name, ArrayView{array.data(), array.dtype(), shape, Place::Host});
  return values;
}

std::int64_t ManyResults::count_of(FitStatus status) const {
  const auto* codes = static_cast<const std::int32_t*>(arrays_.status->data());
  return std::count(codes, codes + arrays_.status->size(), static_cast<int>(status));
}

void ManyResults::write(io::OutputFile& file, ResultFormat format) {
  Formula{"status == 0"}.evaluate({{"status", *arrays_.status}},
                                  columns_[columns_.size() - 2].array, {.device = Device::Cpu});
  // A table has no room for the covariances.
  write_columns({columns_.begin(), columns_.end() - (format == ResultFormat::Npz ? 0 : 1)}, file,
                format);
}

void write_residuals(const FittedModel& model, io::OutputFile& file, ResultFormat format) {
  const bool is_table = format != ResultFormat::Npz;
  ScratchColumns scratch{model.target.shape(), is_table, model.options};
  Outputs columns;
  const auto add_copy = [&](const std::string& name, const ArrayView& array) {
    columns.emplace_back(name, scratch.of(Formula{"x"}, {{"x", array}}, true));
  };
  // With a reduction, an input need not have the target's shape.
  const Dependencies uses = model.formula.dependencies();
  const bool has_inputs = is_table && !uses.reduces;
  for (const Input& input : model.data) {
    if (has_inputs && has_rows(input, uses) && input.name != model.target_name)
      add_copy(input.name, std::get<ArrayView>(input.value));
  }
  if (is_table) add_copy(model.target_name, model.target);
  const ArrayView fitted = scratch.fitted(model, model.data);
  columns.emplace_back("fitted", fitted);
  columns.emplace_back(
      "residual", scratch.of(Formula{"y - fitted"}, {{"y", model.target}, {"fitted", fitted}}));
  write_columns(columns, file, format);
}

void plot_fit(const FittedModel& model, const std::string& title, io::OutputFile& file) {
  const std::int64_t rows = model.target.size();
  ScratchColumns scratch{model.target.shape(), false, model.options};
  const std::span target = doubles_in(scratch.copy_of(model.target));
  const Input* const across = find_abscissa(model);
  cuexpr::plot::Canvas canvas;
  if (across == nullptr) {
    const io::HostArray numbers = range_values({1, static_cast<double>(rows), rows}, 0);
    const std::span row = doubles_in(numbers.view);
    cuexpr::plot::draw_fit(canvas, title, "row", {model.target_name, row, target},
                           {"fit", row, doubles_in(scratch.fitted(model, model.data))}, false);
    return file.write(canvas.png());
  }

  const std::span x = doubles_in(scratch.copy_of(std::get<ArrayView>(across->value)));
  const cuexpr::plot::Limits reach = cuexpr::plot::finite_limits(x);
  const io::HostArray dense = range_values({reach.low, reach.high, 2'000}, 0);
  Inputs along_curve = model.data;
  along_curve[across - model.data.data()].value = dense.view;
  ScratchColumns curve{dense.view.shape(), false, model.options};
  cuexpr::plot::draw_fit(
      canvas, title, across->name, {model.target_name, x, target},
      {"fit", doubles_in(dense.view), doubles_in(curve.fitted(model, along_curve))}, true);
  file.write(canvas.png());
}

}  // namespace cuexpr::cli
