#include "conformance/harness/job.hpp"

#include <fmt/format.h>
#include <cuexpr/error.hpp>
#include <cuexpr/formula.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "conformance/harness/failures.hpp"
#include "conformance/harness/generated_source.hpp"
#include "conformance/harness/memory.hpp"

namespace cuexpr::conformance {
namespace {

/// A job's memory. Each input ends where its allocation does, so that a sanitizer sees a read past
/// it. The outputs share one poisoned allocation, with guards between them.
class Call {
 public:
  Call(const Backend& backend, const Job& job, const Formula& formula)
      : backend_(backend), job_(job), formula_(formula) {
    for (const Argument& input : job.inputs) add_input(input);
    for (const Request& output : job.outputs) add_output(output);
  }

  std::vector<Result> run(const CallOptions& options) {
    Memory memory{backend_.place(), before_};
    Inputs inputs = inputs_;
    Outputs outputs;
    for (std::size_t index = 0; index < results_.size(); ++index) {
      const ArrayView view{memory.at(extents_[index].start), results_[index].dtype,
                           results_[index].shape, backend_.place()};
      outputs.emplace_back(job_.outputs[index].name, view);
      for (Input& input : inputs) {
        if (input.name == job_.outputs[index].overwrites) input.value = view;
      }
    }
    try {
      const bool unnamed = outputs.size() == 1 && outputs[0].name.empty();
      const CallInfo info = unnamed ? formula_.evaluate(inputs, outputs[0].array, options)
                                    : formula_.evaluate(inputs, outputs, options);
      const Device device = backend_.dispatch ? Device::Gpu : Device::Cpu;
      if (extents_[0].size != 0 && (info.device != device || info.dispatch != options.dispatch)) {
        report_failure(job_, "the call ran on another device or strategy");
      }
      if (backend_.compiles_source) compile_generated_source(formula_, inputs, outputs);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Device && memory.read() != before_) {
        report_failure(job_, fmt::format("an output was written before: {}", error.what()));
      }
      throw;
    }
    return collect(memory.read());
  }

 private:
  struct Extent {
    std::size_t start;
    std::size_t size;
  };

  void add_input(const Argument& input) {
    if (input.type.weak()) {
      inputs_.emplace_back(input.name, scalar_of(input));
      return;
    }
    const DType type = input.type.dtype;
    const std::size_t rows = input.has_rows ? job_.rows.value_or(input.values.size()) : 1;
    const std::size_t start = input.offset * size_of(type);
    std::vector<std::byte> bytes(start + (rows * size_of(type)));
    encode(type, input.values, std::span{bytes}.subspan(start));

    const Place place = input.has_rows ? backend_.place() : Place::Host;
    const Shape shape = input.has_rows ? Shape{static_cast<std::int64_t>(rows)} : Shape{};
    const void* data = input_memory_.emplace_back(place, std::move(bytes)).at(start);
    inputs_.emplace_back(input.name, ArrayView{data, type, shape, place});
  }

  void add_output(const Request& output) {
    const ResultInfo info = formula_.result(inputs_, output.name);
    const DType type = output.dtype.value_or(info.dtype);
    const std::size_t count =
        std::reduce(info.shape.begin(), info.shape.end(), std::size_t{1}, std::multiplies{});
    const Extent extent{.start = before_.size() + (output.offset * size_of(type)),
                        .size = count * size_of(type)};
    before_.resize((((extent.start + extent.size) / guard_bytes) + 2) * guard_bytes, poison);
    for (const Argument& input : job_.inputs) {
      if (input.name != output.overwrites) continue;
      encode(type, input.values, std::span{before_}.subspan(extent.start, extent.size));
    }
    extents_.push_back(extent);
    results_.push_back({.own_dtype = info.dtype, .dtype = type, .shape = info.shape});
  }

  [[nodiscard]] std::vector<Result> collect(std::vector<std::byte> after) const {
    std::vector<Result> results = results_;
    for (std::size_t index = 0; index < results.size(); ++index) {
      const auto bytes = std::span{after}.subspan(extents_[index].start, extents_[index].size);
      results[index].values = decode(results[index].dtype, bytes);
      std::ranges::fill(bytes, poison);
    }
    const auto stray = std::ranges::find_if(after, [](std::byte byte) { return byte != poison; });
    if (stray != after.end()) {
      std::string message = fmt::format("guard byte {} was written;", stray - after.begin());
      for (const Extent& extent : extents_) {
        message += fmt::format(" an output has {} bytes from {};", extent.size, extent.start);
      }
      report_failure(job_, message);
    }
    return results;
  }

  const Backend& backend_;
  const Job& job_;
  const Formula& formula_;
  std::vector<Memory> input_memory_;
  Inputs inputs_;
  std::vector<std::byte> before_ = std::vector(guard_bytes, poison);
  std::vector<Extent> extents_;
  std::vector<Result> results_;
};

}  // namespace

Scalar scalar_of(const Argument& input) {
  const Number value = input.values.front();
  if (input.type.dtype == DType::Bool) return value != 0;
  if (is_float(input.type.dtype)) return static_cast<double>(value);
  if (value < 0) return static_cast<std::int64_t>(value);
  return static_cast<std::uint64_t>(value);
}

std::vector<Result> run(const Backend& backend, const Job& job) {
  const Formula formula{job.formula, job.options};
  Call call{backend, job, formula};
  std::vector<Result> results = call.run(backend.options());
  if (backend.dispatch.value_or(Dispatch::Switch) == Dispatch::Switch) return results;

  const std::vector<Result> by_switch = call.run({.dispatch = Dispatch::Switch});
  for (std::size_t index = 0; index < results.size(); ++index) {
    std::vector<Range> expected;
    for (const Number value : by_switch[index].values) expected.push_back(Range::exactly(value));
    compare_rows(job, job.outputs[index].name, results[index], expected, "the switch interpreter");
  }
  return results;
}

}  // namespace cuexpr::conformance
