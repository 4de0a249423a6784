// `fit_along`, which cuts many fits into pieces, lays each piece's arrays out for a back end, and
// spreads its records over the results.
#include <cuexpr/error.hpp>
#include <cuexpr/fit.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "fit/fit_axes.hpp"
#include "fit/model.hpp"
#include "fit/problem.hpp"
#include "fit/solving.hpp"

namespace cuexpr {
namespace fitting {
namespace {

using detail::fit::Record;

/// One of the caller's FitArrays, and where its numbers are in a Record.
struct Field {
  const char* name;
  const std::optional<ArrayView>& array;
  int first;
  int axes_before = 0;  ///< That run over the parameters.
  int axes_after = 0;
  const char* conversion = "x";
};

std::vector<Field> fields_of(const FitArrays& results, Record record) {
  std::vector<Field> fields;
  for (const Field& field : std::initializer_list<Field>{
           {"array of values", results.values, record.value(0), 1, 0, "status == 3 ? nan : x"},
           {"array of standard errors", results.standard_errors, record.error(0), 1},
           {"array at_bound", results.at_bound, record.at_bound(0), 1, 0, "x != 0"},
           {"array of covariances", results.covariance, record.covariance(0, 0), 0, 2},
           {"array of losses", results.loss, Record::loss},
           {"array chi_square", results.chi_square, Record::chi_square},
           {"array of degrees of freedom", results.degrees_of_freedom, Record::degrees_of_freedom,
            0, 0, "int64(x)"},
           {"array of iterations", results.iterations, Record::iterations, 0, 0, "uint64(x)"},
           {"array of statuses", results.status, Record::status, 0, 0, "uint64(x)"}}) {
    if (field.array) fields.push_back(field);
  }
  return fields;
}

Shape shape_of(const Field& field, Shape fits, int parameters) {
  fits.insert(fits.begin(), field.axes_before, parameters);
  fits.insert(fits.end(), field.axes_after, parameters);
  return fits;
}

/// Runs the pieces of one call, in buffers that it keeps from one to the next.
class Pieces {
 public:
  Pieces(Model& model, const ComparedRows& rows, const FitAxes& axes, std::span<const Start> starts,
         const FitOptions& fit_options, const backend::Context& context, const CallOptions& options)
      : model_(model),
        rows_(rows),
        axes_(axes),
        starts_(starts),
        context_(context),
        options_(backend::side_options(options, context.device())),
        dtype_(model.formula().options().dtype.value()),
        record_{static_cast<int>(starts.size())},
        fits_{model.formula(),
              model.outputs().terms,
              model.outputs().line_sums,
              model.from_solver(),
              settings_of(fit_options, dtype_),
              record_.parameters,
              axes.points()} {}

  /// How many fits a piece can have within `bytes`, or 0.
  [[nodiscard]] std::int64_t capacity(std::size_t bytes) const {
    auto room = static_cast<std::int64_t>(bytes);
    auto each =
        static_cast<std::int64_t>(record_.length() * size_of(dtype_) +
                                  (detail::fit::total_count + 3 * starts_.size()) * sizeof(double));
    const auto count = [&](const ArrayView& array, std::size_t element) {
      const auto line =
          static_cast<std::int64_t>(element) * (axes_.varies_by_point(array) ? axes_.points() : 1);
      if (axes_.varies_by_fit(array)) each += line;
      if (!axes_.varies_by_fit(array)) room -= line;
    };
    for (const plan::GivenArray& array : model_.arrays()) {
      if (!detail::is_table_input(array.name)) count(*array.view, size_of(array.view->dtype()));
    }
    if (rows_.sigma) count(rows_.target, size_of(dtype_) + 1);
    return std::max<std::int64_t>(room / each, 0);
  }

  void run(const FitAxes::Piece& piece, std::span<const Field> fields, host::Progress& progress) {
    used_ = 0;
    fits_.count = element_count(piece.shape);
    fits_.inputs.clear();
    fits_.tables.clear();
    for (const Input& input : model_.inputs())
      (detail::is_table_input(input.name) ? fits_.tables : fits_.inputs).push_back(input);
    for (Input& input :
         std::span{fits_.inputs}.first(fits_.inputs.size() - (rows_.sigma ? 1 : 0))) {
      if (auto* array = std::get_if<ArrayView>(&input.value)) *array = gather(*array, piece);
    }
    if (rows_.sigma) fits_.inputs.back().value = gather_weights(piece);
    gather_starts(piece);
    fits_.records = next_buffer(dtype_, record_.length() * fits_.count);
    context_.run(fits_, options_, progress);
    for (const Field& field : fields) scatter(field, piece);
  }

 private:
  /// The first piece is the largest, and every piece asks for the same buffers in turn.
  void* next_buffer(DType dtype, std::int64_t count) {
    if (used_ == buffers_.size()) buffers_.emplace_back(dtype, Shape{count}, context_, options_);
    return buffers_[used_++].data();
  }

  FitAxes::Lines lines_like(DType dtype, bool by_point, bool by_fit, const FitAxes::Piece& piece) {
    void* data = next_buffer(dtype, (by_point ? axes_.points() : 1) * (by_fit ? fits_.count : 1));
    return axes_.lines_at(data, dtype, context_.place(), by_point, by_fit, piece,
                          context_.reads_across_fits(axes_.points()));
  }

  ArrayView gather(const ArrayView& array, const FitAxes::Piece& piece) {
    const bool by_point = axes_.varies_by_point(array);
    const bool by_fit = axes_.varies_by_fit(array);
    const FitAxes::Lines lines = lines_like(array.dtype(), by_point, by_fit, piece);
    backend::copy_array(without_repeats(axes_.part_of(array.values(), piece)), lines.as_target,
                        options_);
    return array.mask() != nullptr ? lines.flat.with_mask(gather(*array.mask(), piece))
                                   : lines.flat;
  }

  ArrayView gather_weights(const FitAxes::Piece& piece) {
    const auto part = [&](const std::optional<ArrayView>& array) {
      return array ? std::optional{axes_.part_of(*array, piece)} : std::nullopt;
    };
    FitAxes::Lines lines = lines_like(dtype_, true, true, piece);
    if (std::get<ArrayView>(model_.inputs().back().value).has_validity()) {
      const FitAxes::Lines mask = lines_like(DType::Bool, true, true, piece);
      lines = {lines.as_target.with_mask(mask.as_target), lines.flat.with_mask(mask.flat)};
    }
    divide_weights(part(rows_.weights), part(rows_.sigma), lines.as_target, options_);
    return lines.flat;
  }

  void gather_starts(const FitAxes::Piece& piece) {
    fits_.starts.clear();
    for (const Start& start : starts_) {
      for (const Value& value : start.values) {
        const auto* array = std::get_if<ArrayView>(&value);
        if (array == nullptr) {
          fits_.starts.emplace_back(std::get<Scalar>(value).real());
          continue;
        }
        auto* const copy = static_cast<double*>(next_buffer(DType::Float64, fits_.count));
        kept_formula("x").evaluate({{"x", slice(*array, axes_.fits(), 0, piece)}},
                                   {copy, piece.shape, context_.place()}, options_);
        fits_.starts.emplace_back(copy);
      }
    }
  }

  void scatter(const Field& field, const FitAxes::Piece& piece) {
    const auto step = static_cast<std::int64_t>(size_of(dtype_)) * fits_.count;
    const auto row = [&](int place) {
      return ArrayView{
          static_cast<const void*>(static_cast<std::byte*>(fits_.records) + place * step), dtype_,
          piece.shape, context_.place()};
    };
    const ArrayView first = row(field.first);
    Strides strides = first.strides();
    strides.insert(strides.begin(), field.axes_before, step);
    if (field.axes_after > 0) strides.insert(strides.end(), {record_.parameters * step, step});
    const ArrayView numbers{first.data(), dtype_, shape_of(field, piece.shape, record_.parameters),
                            first.place(), strides};
    kept_formula(field.conversion)
        .evaluate({{"x", numbers}, {"status", row(Record::status)}},
                  slice(*field.array, field.array->shape(), field.axes_before, piece), options_);
  }

  Model& model_;
  const ComparedRows& rows_;
  const FitAxes& axes_;
  std::span<const Start> starts_;
  const backend::Context& context_;
  CallOptions options_;
  DType dtype_;
  Record record_;
  backend::ManyFits fits_;
  std::vector<backend::OwnedArray> buffers_;
  std::size_t used_ = 0;
};

void check_shape(const plan::GivenArray& array, const Shape& wanted, const std::string& label) {
  const Shape& shape = array.view->shape();
  if (array.is_output ? shape == wanted : plan::broadcasts_to(shape, wanted)) return;
  throw Error{ErrorKind::Shape, fmt::format("{} has the shape {}, but the fits need {}", label,
                                            shape_text(shape), shape_text(wanted))};
}

/// The start values, the bounds and the results, each checked against the fits' shape.
std::vector<plan::GivenArray> arrays_of_fits(const Inputs& start, std::span<const Start> starts,
                                             std::span<const Field> fields, const Shape& fits) {
  std::vector<plan::GivenArray> arrays;
  for (const Field& field : fields) {
    const plan::GivenArray& array =
        arrays.emplace_back(std::string_view{}, &*field.array, true, field.name);
    check_shape(array, shape_of(field, fits, static_cast<int>(starts.size())), array.label());
    plan::check_writable(array);
    if (field.array->has_validity())
      throw Error{ErrorKind::Argument, array.label() + " cannot have a mask"};
  }
  plan::check_disjoint(arrays);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    for (const Value& value : starts[i].values) {
      const auto* array = std::get_if<ArrayView>(&value);
      if (array == nullptr) continue;
      check_shape(
          arrays.emplace_back(start[i].name, array), fits,
          fmt::format("{} of {}", &value == starts[i].values.data() ? "the start value" : "a bound",
                      syntax::quoted(start[i].name)));
    }
  }
  return arrays;
}

/// What stands for the weights until each piece divides them by sigma.
std::optional<ArrayView> stand_in_for_weights(const ComparedRows& rows) {
  if (!rows.sigma) return rows.weights;
  const Shape& shape = rows.target.shape();
  for (const auto& array : {rows.weights, rows.sigma}) {
    if (!array || plan::broadcasts_to(array->shape(), shape)) continue;
    throw Error{ErrorKind::Shape,
                fmt::format("sigma or the weights have the shape {}, but the target has {}",
                            shape_text(array->shape()), shape_text(shape))};
  }
  return rows.weights && rows.weights->has_validity() ? rows.weights : rows.sigma;
}

}  // namespace
}  // namespace fitting

Shape shape_of_fits(const Shape& target, const std::vector<int>& axes) {
  return fitting::FitAxes{target, axes}.fits();
}

CallInfo fit_along(const Formula& formula, const Inputs& inputs, const ArrayView& target,
                   const std::vector<int>& axes, const Inputs& start, const FitArrays& results,
                   const FitOptions& fit_options, const CallOptions& options) {
  using namespace fitting;
  if (start.size() > limits::parameters_of_many) {
    throw Error{ErrorKind::Limit,
                fmt::format("there are {} parameters, and the limit for many fits is {}",
                            start.size(), limits::parameters_of_many)};
  }
  if (options.dispatch != Dispatch::Auto && options.dispatch != Dispatch::Jit)
    throw Error{ErrorKind::Argument, "many fits run only in a compiled kernel",
                "leave dispatch out"};
  std::vector<std::string> names;
  for (const Input& parameter : start) names.push_back(parameter.name);
  check_options(fit_options, names);
  backend::Bitmaps start_bitmaps{options};
  std::vector<Start> starts;
  for (const Input& parameter : start_bitmaps.of_inputs(start)) {
    check_finite_start(parameter.name, parameter.value);
    starts.emplace_back(parameter.name, parameter.value, fit_options);
  }
  start_bitmaps.unpack(options.stream);

  const FitAxes fit_axes{target.shape(), axes};
  const std::vector<Field> fields = fields_of(results, {static_cast<int>(start.size())});
  std::vector<plan::GivenArray> arrays = arrays_of_fits(start, starts, fields, fit_axes.fits());
  const std::int64_t count = element_count(fit_axes.fits());
  if (count == 0) return {};
  const ComparedRows rows{inputs, target, fit_options.weights, options, fit_options.sigma};
  const std::optional<ArrayView> weights = stand_in_for_weights(rows);
  Model model{formula, rows.inputs, {rows.target, weights}, names, objective_of(fit_options), true};
  std::ranges::copy(model.arrays(), std::back_inserter(arrays));
  if (rows.weights) refuse_negative(*rows.weights, "a weight", options);
  if (rows.weights) arrays.push_back({{}, &*rows.weights, false, "array of weights"});
  if (rows.sigma) refuse_negative(*rows.sigma, "a sigma", options);
  if (rows.sigma) arrays.push_back({{}, &*rows.sigma, false, "array of sigmas"});

  plan::Plan one_pass;
  const std::unique_ptr<backend::Context> context = backend::open_for(arrays, options, [&] {
    backend::Workload work = model.workload(one_pass = model.plan());
    work.compiles = true;
    return work;
  });
  // Host arrays need as much again on their way to a GPU.
  CallOptions piece_options = options;
  const bool is_staged = context->place() == Place::Device &&
                         !std::ranges::all_of(arrays, &plan::GivenArray::is_on_device);
  const std::size_t own_bytes = options.working_bytes / 8 * (is_staged ? 4 : 7);
  piece_options.working_bytes =
      std::max(options.working_bytes - own_bytes, backend::least_working_bytes);
  Pieces pieces{model, rows, fit_axes, starts, fit_options, *context, piece_options};
  const std::int64_t capacity = pieces.capacity(own_bytes);
  if (capacity == 0) {
    throw Error{ErrorKind::Limit,
                fmt::format("one fit of {} points needs more than the {} bytes of working_bytes",
                            fit_axes.points(), options.working_bytes),
                "raise that option, or fit each line by itself"};
  }
  host::Progress progress{options, static_cast<double>(count)};
  fit_axes.for_each_piece(capacity, [&](const FitAxes::Piece& piece) {
    progress.report();
    pieces.run(piece, fields, progress);
  });
  if (context->device() == Device::Cpu) return {};
  synchronize(options.stream);
  return {Device::Gpu, Dispatch::Jit};
}

}  // namespace cuexpr
