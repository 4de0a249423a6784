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
                                {.zero_strides = true, .unaligned = may_be_unaligned(place)});
  // It ends where its block does, so that a sanitizer sees a read past it.
  blocks_.push_back({place, std::vector(layout.end(), poison)});
  layout.write(values, blocks_.back().bytes);
  add_input(std::move(name), blocks_.size() - 1, std::move(layout));
}

void ArrayJob::add_output(std::string name, std::optional<DType> dtype,
                          std::optional<Shape> shape) {
  free_outputs_.push_back({std::move(name), dtype, std::move(shape)});
}

void ArrayJob::lay_out_outputs(const Evaluator& reference) {
  for (const FreeOutput& output : std::exchange(free_outputs_, {})) {
    const Column column = reference.output(output.name);
    const Place place = next_place();
    Layout layout =
        random_layout(random_, output.dtype.value_or(column.type.dtype),
                      output.shape.value_or(column.shape), {.unaligned = may_be_unaligned(place)});
    layout.start += std::int64_t{guard_bytes};
    blocks_.push_back({place, std::vector(layout.end() + guard_bytes, poison)});
    add_output(output.name, blocks_.size() - 1, std::move(layout));
  }
}

Evaluator ArrayJob::evaluate(MathsLibrary library) const {
  std::vector<Argument> arguments = scalars;
  for (const auto& [name, block, layout] : inputs_) {
    arguments.push_back(Argument::array(name, layout.dtype, layout.read(blocks_[block].bytes)));
    arguments.back().shape = layout.shape;
  }
  Evaluator evaluator{arguments, options, library};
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

CallInfo ArrayJob::run(const Job& job, const Formula& compiled, const CallOptions& call,
                       const Evaluator& reference, std::span<void* const> addresses) const {
  const auto view = [&](const Array& array) {
    void* first = static_cast<std::byte*>(addresses[array.block]) + array.layout.start;
    const Place place = call.device == Device::Cpu ? Place::Host : blocks_[array.block].place;
    return ArrayView{first, array.layout.dtype, array.layout.shape, place, array.layout.strides};
  };
  Inputs inputs;
  for (const Argument& scalar : scalars) inputs.emplace_back(scalar.name, scalar_of(scalar));
  for (const Array& input : inputs_) inputs.emplace_back(input.name, view(input));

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
  return info;
}

Tally ArrayJob::compare(const Job& job, Contents after, std::string_view authority,
                        const std::function<std::vector<Range>(const Array&)>& expected) const {
  Tally tally;
  for (const Array& output : outputs_) {
    const auto& [name, block, layout] = output;
    const std::vector<Range> rows = expected(output);
    const Result result{.own_dtype = layout.dtype,
                        .dtype = layout.dtype,
                        .shape = layout.shape,
                        .values = layout.read(after[block])};
    compare_rows(job, name, result, rows, fmt::format("{}, in output '{}'", authority, name));
    tally += {.rows = rows.size(),
              .sharp_rows = static_cast<std::size_t>(std::ranges::count_if(rows, &Range::sharp))};
    layout.copy(blocks_[block].bytes, after[block]);
  }
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const std::vector<std::byte>& before = blocks_[index].bytes;
    const auto changed = std::ranges::mismatch(before, after[index]).in1;
    if (changed == before.end()) continue;
    report_failure(job, fmt::format("byte {} of block {} was written, but is in no output",
                                    changed - before.begin(), index));
  }
  return tally;
}

Tally ArrayJob::compare(const Job& job, Contents after, std::string_view authority,
                        const Evaluator& reference) const {
  return compare(job, std::move(after), authority, [&](const Array& output) {
    const Column column = convert(output.layout.dtype, reference.output(output.name));
    return stretch(column.rows, column.shape, output.layout.shape);
  });
}

Tally ArrayJob::check_apart(const Job& job, const Formula& compiled, const CallOptions& call,
                            const Evaluator& reference, const Observer& ran) const {
  std::vector<Memory> memory;
  memory.reserve(blocks_.size());
  std::vector<void*> addresses;
  addresses.reserve(blocks_.size());
  for (const auto& [place, bytes] : blocks_) {
    addresses.push_back(
        memory.emplace_back(call.device == Device::Cpu ? Place::Host : place, bytes).at(0));
  }
  ran(run(job, compiled, call, reference, addresses));
  Contents after(memory.size());
  std::ranges::transform(memory, after.begin(), &Memory::read);
  return compare(job, std::move(after), "the reference", reference);
}

std::vector<ArrayJob::Contents> ArrayJob::run_together(const Job& job, const Formula& compiled,
                                                       const Evaluator& reference,
                                                       std::span<const Dispatch> strategies,
                                                       DeviceArray<std::byte>& arena,
                                                       const Observer& ran) const {
  std::vector<std::byte> bytes;
  std::vector<std::size_t> starts;
  for (std::size_t copy = 0; copy < strategies.size(); ++copy) {
    for (const Block& block : blocks_) {
      starts.push_back(bytes.size());
      bytes.insert(bytes.end(), block.bytes.begin(), block.bytes.end());
      bytes.resize((bytes.size() + 15) / 16 * 16, poison);
    }
  }
  auto start = starts.begin();
  on_device(bytes, arena, [&] {
    for (const Dispatch strategy : strategies) {
      std::vector<void*> addresses(blocks_.size());
      for (void*& address : addresses) address = arena.data() + *start++;
      ran(run(job, compiled, {.stream = arena.stream(), .dispatch = strategy}, reference,
              addresses));
    }
  });

  std::vector<Contents> copies(strategies.size());
  start = starts.begin();
  for (Contents& contents : copies) {
    for (const Block& block : blocks_) {
      const std::span part = std::span{bytes}.subspan(*start++, block.bytes.size());
      contents.emplace_back(part.begin(), part.end());
    }
  }
  return copies;
}

Tally ArrayJob::check() {
  const Evaluator reference = evaluate(backend_.library());
  lay_out_outputs(reference);
  CallOptions call = backend_.options();
  call.threads = static_cast<int>(random_.below(5));
  if (placement_ == Placement::Mixed || random_.chance(0.3)) call.working_bytes = 1 << 20;
  const Job job = description(call);
  try {
    return check_apart(job, Formula{formula, options}, call, reference, [](CallInfo /*info*/) {});
  } catch (const Error& error) {
    report_failure(job, fmt::format("unexpected {}", error.what()));
    return {};
  }
}

Tally ArrayJob::check_everywhere(std::span<const Dispatch> strategies,
                                 DeviceArray<std::byte>& arena, const Observer& ran) {
  const Evaluator for_cpu = evaluate(MathsLibrary::Glibc);
  lay_out_outputs(for_cpu);
  const CallOptions on_cpu{.device = Device::Cpu, .threads = 1};
  const Job job = description(on_cpu);
  try {
    const Formula compiled{formula, options};
    Tally tally = check_apart(job, compiled, on_cpu, for_cpu, ran);
    if (strategies.empty()) return tally;

    const Evaluator for_gpu = evaluate(MathsLibrary::Cuda);
    const std::vector<Contents> copies =
        run_together(job, compiled, for_gpu, strategies, arena, ran);
    tally += compare(job, copies[0], "the reference for a GPU", for_gpu);
    const auto by_first = [&](const Array& output) {
      const std::vector<Number> values = output.layout.read(copies[0][output.block]);
      std::vector<Range> rows(values.size());
      std::ranges::transform(values, rows.begin(), Range::exactly);
      return rows;
    };
    for (std::size_t index = 1; index < copies.size(); ++index) {
      if (copies[index] == copies[0]) continue;  // otherwise, only NaNs' bits may differ
      compare(job, copies[index], fmt::format("those of strategy 0, with strategy {}", index),
              by_first);
    }
    return tally;
  } catch (const Error& error) {
    report_failure(job, fmt::format("unexpected {}", error.what()));
    return {};
  }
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
