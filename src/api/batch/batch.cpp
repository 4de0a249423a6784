// Batch, whose members bind a call's inputs and hand its programs to a back end.
#include <cuexpr/batch.hpp>

#include <fmt/format.h>

#include <set>
#include <utility>

#include "api/batch/state.hpp"
#include "backend/bitmaps.hpp"
#include "fit/problem.hpp"

namespace cuexpr {
namespace {

std::vector<std::string> names_in(const batch::Parsed& parsed, bool builtin) {
  std::set<std::string> names;
  for (const auto& [name, use] : parsed.names) {
    if (parsed.is_parameter(use.column) || use.is_builtin != builtin) continue;
    if (use.table || !name.starts_with('`')) names.insert(use.table ? use.table->owner : name);
  }
  return {names.begin(), names.end()};
}

Shape shape_of_values(const batch::Parsed& parsed, const batch::Columns& columns) {
  Shape shape = columns.shape();
  shape.insert(shape.begin(), std::ssize(parsed.texts));
  return shape;
}

void check_batch_output(const ArrayView& output, DType dtype, const Shape& shape) {
  if (dtype != DType::Float32 && dtype != DType::Float64) {
    throw Error{ErrorKind::Type, fmt::format("a batch's output must be float32 or float64, not {}",
                                             name_of(output.dtype()))};
  }
  if (output.shape() != shape && output.shape() != Shape{element_count(shape)}) {
    throw Error{ErrorKind::Shape, fmt::format("the output has the shape {}, but the result has {}",
                                              shape_text(output.shape()), shape_text(shape))};
  }
}

double rows_of_all(const batch::Parsed& parsed, const batch::Columns& columns) {
  return static_cast<double>(columns.rows()) * static_cast<double>(parsed.size());
}

/// From sums to means.
void write_losses(const ArrayView& sums, const batch::Columns& columns,
                  const batch::ResidentInputs& resident, const std::optional<ArrayView>& weights,
                  const ArrayView& output) {
  Inputs inputs{{"sums", sums}, {"rows", static_cast<double>(columns.rows())}};
  std::string_view total = "rows";
  if (columns.may_miss()) {
    const auto every_other = [&](std::int64_t first) {
      return ArrayView{static_cast<const double*>(sums.data()) + first,
                       {sums.size() / 2},
                       sums.place(),
                       {2 * sizeof(double)}};
    };
    if (sums.size() > 0) inputs = {{"sums", every_other(0)}, {"rows", every_other(1)}};
  } else if (weights && columns.table().types()[batch::weights_column].kind ==
                            compiler::InputType::Kind::Array) {
    inputs.emplace_back("weights", resident.rows_of(batch::weights_column, weights->dtype()));
    total = "sum(float64(weights))";
  } else if (weights) {
    inputs.emplace_back("weights", *weights);
    total = "(rows * float64(weights))";
  }
  Formula{fmt::format("loss = sums / {}; isnan(loss) ? inf : loss", total)}.evaluate(
      inputs, output, resident.side_options());
}

}  // namespace

BatchError::BatchError(std::size_t index, const Error& cause)
    : Error(fmt::format("formula {}: ", index), cause), index_(index) {}

Batch::Batch(std::vector<std::string> formulas, BatchOptions options)
    : state_(std::make_shared<const detail::BatchState>(std::move(formulas), std::move(options))) {}

std::size_t Batch::size() const noexcept { return state_->parsed().size(); }

const std::vector<std::string>& Batch::texts() const noexcept { return state_->parsed().texts; }

const BatchOptions& Batch::options() const noexcept { return state_->parsed().options; }

std::vector<std::string> Batch::variables() const { return names_in(state_->parsed(), false); }

std::vector<std::string> Batch::constants_used() const { return names_in(state_->parsed(), true); }

Dependencies Batch::dependencies() const {
  const batch::Parsed& parsed = state_->parsed();
  Dependencies found{.names{}, .shifts = parsed.has_shifts};
  for (const bool builtin : {false, true})
    std::ranges::move(names_in(parsed, builtin), std::inserter(found.names, found.names.end()));
  for (const auto& [name, use] : parsed.names) {
    if (!use.table) continue;
    found.tables.insert(use.table->owner);
    if (!parsed.names.contains(use.table->owner)) found.only_tables.insert(use.table->owner);
  }
  return found;
}

const std::vector<BatchError>& Batch::skipped() const noexcept { return state_->parsed().skipped; }

ResultInfo Batch::result(const Inputs& inputs) const {
  const batch::Call call{state_, inputs};
  const batch::Columns columns{call.state->parsed(), call.inputs};
  DType dtype = columns.result_type();
  if (columns.may_be_complex() &&
      call.state->programs(batch::Goal::Values, dtype, columns, {})->has_complex_values())
    dtype = dtype == DType::Float32 ? DType::Complex64 : DType::Complex128;
  return {dtype, shape_of_values(state_->parsed(), columns), columns.may_miss()};
}

ResultInfo Batch::loss_result(const Inputs& inputs, const ArrayView& target,
                              const LossOptions& loss_options) const {
  const plan::Comparison comparison{target, loss_options.weights};
  const batch::Call call{state_, inputs};
  const batch::Columns columns{call.state->parsed(), call.inputs, &comparison};
  return {columns.result_type(), {std::ssize(texts())}};
}

BatchInfo Batch::evaluate(const Inputs& inputs, const ArrayView& output,
                          const ParameterValues& values, const CallOptions& options) const {
  backend::Bitmaps bitmaps{options};
  const Inputs masked_inputs = bitmaps.of_inputs(inputs);
  const ArrayView masked_output = bitmaps.of_output(output);
  bitmaps.unpack(options.stream);
  const auto [state, all_inputs] = batch::Call{state_, masked_inputs};
  const batch::Parsed& parsed = state->parsed();
  const batch::Columns columns{parsed, all_inputs};
  // A missing input would otherwise be reported as an output of the wrong shape.
  const DType dtype =
      real_type_of(output.dtype()) == DType::Float32 ? DType::Float32 : DType::Float64;
  const auto programs = state->programs(batch::Goal::Values, dtype, columns, options);
  check_batch_output(output, real_type_of(output.dtype()), shape_of_values(parsed, columns));
  if (programs->has_complex_values() && !is_complex(output.dtype())) {
    throw Error{ErrorKind::Type,
                fmt::format("a formula is complex, but the output is {}", name_of(output.dtype()))};
  }
  if (!output.contiguous()) {
    throw Error{ErrorKind::Argument, "the output of a batch's values must be contiguous"};
  }
  const std::vector<double> read = batch::read_values(parsed, values, options);

  const batch::ResidentInputs resident{columns, *programs, 1, &masked_output, options};
  const auto loaded = state->load(programs, columns, read, resident);
  const ArrayView* mask = masked_output.mask();
  const bool has_flags = mask != nullptr && columns.may_miss();
  const bool has_parts = is_complex(output.dtype());
  host::Progress progress{options, rows_of_all(parsed, columns) *
                                       (1 + int{has_flags} + int{programs->has_complex_values()})};
  // A batch stores only lines of floats, so the flags and the parts go by way of such an array.
  std::optional<backend::OwnedArray> scratch;
  const ArrayView floats = has_parts
                               ? scratch.emplace(resident.allocate(dtype, output.shape())).view()
                               : output.values();
  const auto write = [&](batch::Goal goal) {
    resident.write_values(
        *state->load(state->programs(goal, dtype, columns, options), columns, read, resident),
        floats, progress);
  };
  if (has_flags) write(batch::Goal::Flags);
  if (mask != nullptr) {
    Formula{"x == 1"}.evaluate({has_flags ? Input{"x", floats} : Input{"x", 0}}, *mask,
                               resident.side_options());
  }
  resident.write_values(*loaded, floats, progress);
  if (has_parts) backend::copy_array(floats, output, options);
  if (programs->has_complex_values()) {
    write(batch::Goal::ImaginaryValues);
    backend::copy_array(floats, output.imag(), options);
  }
  bitmaps.pack(options.stream);
  return {resident.device(), loaded->launch.skipped};
}

BatchInfo Batch::loss(const Inputs& inputs, const ArrayView& target, const ArrayView& output,
                      const LossOptions& loss_options, const ParameterValues& values,
                      const CallOptions& options) const {
  const fitting::ComparedRows rows{inputs, target, loss_options.weights, options};
  const auto [state, all_inputs] = batch::Call{state_, rows.inputs};
  const batch::Parsed& parsed = state->parsed();
  const batch::Columns columns{parsed, all_inputs, &rows.comparison};
  check_batch_output(output, output.dtype(), {std::ssize(texts())});
  rows.check_values(FitLoss::Linear, options);
  const batch::Goal goal =
      loss_options.kind == Loss::Mse ? batch::Goal::SquaredErrors : batch::Goal::AbsoluteErrors;
  const auto programs = state->programs(goal, columns.result_type(), columns, options);
  const std::vector<double> read = batch::read_values(parsed, values, options);

  const batch::ResidentInputs resident{columns, *programs, 1, &output, options};
  const auto loaded = state->load(programs, columns, read, resident);
  host::Progress progress{options, rows_of_all(parsed, columns)};
  write_losses(resident.sum(*loaded, progress).view(), columns, resident, rows.weights, output);
  return {resident.device(), loaded->launch.skipped};
}

}  // namespace cuexpr
