#include "conformance/harness/array_job.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cuexpr/error.hpp>
#include <cuexpr/formula.hpp>

#include <algorithm>
#include <utility>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/generated_source.hpp"
#include "conformance/harness/memory.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

constexpr std::byte poison{0xa5};
constexpr std::int64_t guard_bytes = 256;

}  // namespace

ArrayJob::ArrayJob(const Backend& backend, std::uint64_t seed, Placement placement)
    : backend_(backend), seed_(seed), placement_(placement), random_(seed) {}

Place ArrayJob::next_place() {
  const bool on_host = placement_ == Placement::Mixed && random_.chance(0.7);
  return on_host ? Place::Host : backend_.place();
}

std::size_t ArrayJob::add_block(DType dtype, std::size_t count, const std::vector<Number>& values) {
  blocks_.push_back({next_place(), std::vector<std::byte>(count * size_of(dtype))});
  encode(dtype, values, blocks_.back().bytes);
  return blocks_.size() - 1;
}

void ArrayJob::add_input(std::string name, std::size_t block, Layout layout) {
  REQUIRE(layout.end() <= blocks_.at(block).bytes.size());
  inputs_.push_back({std::move(name), block, std::move(layout)});
}

void ArrayJob::add_output(std::string name, std::size_t block, Layout layout) {
  REQUIRE(layout.end() <= blocks_.at(block).bytes.size());
  outputs_.push_back({std::move(name), block, std::move(layout)});
}

void ArrayJob::add_input(std::string name, DType dtype, Shape shape,
                         const std::vector<Number>& values) {
  const Place place = next_place();
  Layout layout = random_layout(random_, dtype, std::move(shape),
                                {.zero_strides = true, .unaligned = place == Place::Host});
  // It ends where its block does, so that a sanitizer sees a read past it.
  blocks_.push_back({place, std::vector(layout.end(), poison)});
  layout.write(values, blocks_.back().bytes);
  add_input(std::move(name), blocks_.size() - 1, std::move(layout));
}

void ArrayJob::add_output(std::string name, std::optional<DType> dtype,
                          std::optional<Shape> shape) {
  free_outputs_.push_back({std::move(name), dtype, std::move(shape)});
}

void ArrayJob::lay_out(const FreeOutput& output, const Column& column) {
  const Place place = next_place();
  Layout layout =
      random_layout(random_, output.dtype.value_or(column.type.dtype),
                    output.shape.value_or(column.shape), {.unaligned = place == Place::Host});
  layout.start += guard_bytes;
  blocks_.push_back({place, std::vector(layout.end() + guard_bytes, poison)});
  add_output(output.name, blocks_.size() - 1, std::move(layout));
}

Evaluator ArrayJob::evaluate() const {
  std::vector<Argument> arguments = scalars;
  for (const auto& [name, block, layout] : inputs_) {
    arguments.push_back(Argument::array(name, layout.dtype, layout.read(blocks_[block].bytes)));
    arguments.back().shape = layout.shape;
  }
  Evaluator evaluator{arguments, options, backend_.library()};
  for (const Statement& statement : read_statements(formula)) evaluator.run(statement);
  return evaluator;
}

Job ArrayJob::description(const CallOptions& call) const {
  std::string origin =
      fmt::format("seed {}, threads {}, working_bytes {}", seed_, call.threads, call.working_bytes);
  for (const auto& [role, arrays] : {std::pair{"input", &inputs_}, {"output", &outputs_}}) {
    for (const auto& [name, block, layout] : *arrays) {
      origin += fmt::format("\n  {} '{}': {} of {} block {}", role, name, to_text(layout),
                            blocks_[block].place == Place::Host ? "host" : "device", block);
    }
  }
  return {.formula = formula, .inputs = scalars, .options = options, .origin = origin};
}

std::vector<ArrayJob::Block> ArrayJob::run(const Job& job, const CallOptions& call,
                                           const Evaluator& reference) const {
  std::vector<Memory> memory;
  memory.reserve(blocks_.size());
  for (const Block& block : blocks_) memory.emplace_back(block.place, block.bytes);
  const auto view = [&](const Array& array) {
    return ArrayView{memory[array.block].at(array.layout.start), array.layout.dtype,
                     array.layout.shape, blocks_[array.block].place, array.layout.strides};
  };
  Inputs inputs;
  for (const Argument& scalar : scalars) inputs.emplace_back(scalar.name, scalar_of(scalar));
  for (const Array& input : inputs_) inputs.emplace_back(input.name, view(input));

  const Formula compiled{formula, options};
  Outputs outputs;
  for (const Array& output : outputs_) {
    outputs.emplace_back(output.name, view(output));
    const ResultInfo info = compiled.result(inputs, output.name);
    const Column column = reference.output(output.name);
    if (info.dtype == column.type.dtype && info.shape == column.shape) continue;
    report_failure(job,
                   fmt::format("the result is {} {}, expected {} {}", name_of(info.dtype),
                               info.shape, name_of(column.type.dtype), column.shape),
                   output.name);
  }
  const CallInfo info = compiled.evaluate(inputs, outputs, call);
  const auto is_empty = [](const Array& array) { return count_of(array.layout.shape) == 0; };
  if (std::ranges::none_of(outputs_, is_empty) && info.dispatch != call.dispatch) {
    report_failure(job, "the call ran with another strategy");
  }
  if (backend_.compiles_source) compile_generated_source(compiled, inputs, outputs);

  std::vector<Block> after;
  after.reserve(blocks_.size());
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    after.push_back({blocks_[index].place, memory[index].read()});
  }
  return after;
}

Tally ArrayJob::check() {
  const Evaluator reference = evaluate();
  for (const FreeOutput& output : std::exchange(free_outputs_, {})) {
    lay_out(output, reference.output(output.name));
  }
  CallOptions call = backend_.options();
  call.threads = static_cast<int>(random_.below(5));
  if (placement_ == Placement::Mixed || random_.chance(0.3)) call.working_bytes = 1 << 20;
  const Job job = description(call);

  std::vector<Block> after;
  try {
    after = run(job, call, reference);
  } catch (const Error& error) {
    report_failure(job, fmt::format("unexpected {}", error.what()));
    return {};
  }

  Tally tally;
  for (const auto& [name, block, layout] : outputs_) {
    const Column column = convert(layout.dtype, reference.output(name));
    const std::vector<Range> rows = stretch(column.rows, column.shape, layout.shape);
    const Result result{.own_dtype = layout.dtype,
                        .dtype = layout.dtype,
                        .shape = layout.shape,
                        .values = layout.read(after[block].bytes)};
    compare_rows(job, name, result, rows, fmt::format("the reference, in output '{}'", name));
    tally += {.rows = rows.size(),
              .sharp_rows = static_cast<std::size_t>(std::ranges::count_if(rows, &Range::sharp))};
    layout.copy(blocks_[block].bytes, after[block].bytes);
  }
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const std::vector<std::byte>& before = blocks_[index].bytes;
    const auto changed = std::ranges::mismatch(before, after[index].bytes).in1;
    if (changed == before.end()) continue;
    report_failure(job, fmt::format("byte {} of block {} was written, but is in no output",
                                    changed - before.begin(), index));
  }
  return tally;
}

void check_jobs(std::size_t count, Placement placement,
                const std::function<void(ArrayJob&, std::size_t index)>& fill) {
  for_each_backend([&](const Backend& backend) {
    // A job has several passes, and a back end that takes a sample compiles each.
    Backend sampler = backend;
    if (backend.share < 1) sampler.share /= 5;
    Tally tally;
    for (std::size_t index = 0; index < count; ++index) {
      if (!sampler.takes(index)) continue;
      ArrayJob job{backend, base_seed() + index, placement};
      fill(job, index);
      tally += job.check();
    }
    CHECK(2 * tally.sharp_rows >= tally.rows);
  });
}

}  // namespace cuexpr::conformance
