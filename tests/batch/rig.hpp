// Arrays for a batch's call, on each side that it can run.
#pragma once

#include <doctest/doctest.h>
#include <cuexpr/batch.hpp>
#include <cuexpr/device_array.hpp>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "api/values.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {

class Rig {
 public:
  Rig(Place place, Device device) : options{.device = device}, place_(place) {}

  /// A copy of `values`, `offset` elements past a 16-byte boundary.
  ArrayView array(const Doubles& values, DType dtype = DType::Float64, Shape shape = {},
                  std::size_t offset = 0) {
    if (shape.empty()) shape = {std::ssize(values)};
    const std::size_t bytes = (values.size() + offset) * size_of(dtype);
    std::byte* memory = place_ == Place::Host ? on_host_.emplace_back(bytes).data()
                                              : on_device_.emplace_back(bytes).data();
    ArrayView view{static_cast<void*>(memory + offset * size_of(dtype)), dtype, shape, place_};
    const char* text = "x";
    if (dtype < DType::Float16) text = dtype >= DType::UInt8 ? "uint64(x)" : "int64(x)";
    Formula{text}.evaluate({{"x", {values.data(), shape, Place::Host}}}, view);
    return view;
  }

  ArrayView poisoned(const ResultInfo& info) {
    std::size_t count = 1;
    for (const std::int64_t length : info.shape) count *= length;
    return array(Doubles(count, -777), info.dtype, info.shape);
  }

  static Doubles read(const ArrayView& view) {
    Doubles values(view.size());
    Formula{"isnan(x) ? nan : float64(x)"}.evaluate({{"x", view}},
                                                    {values.data(), view.shape(), Place::Host});
    return values;
  }

  Doubles values(const Batch& batch, const Inputs& inputs, const ParameterValues& given = {}) {
    const ArrayView output = poisoned(batch.result(inputs));
    note(batch.evaluate(inputs, output, given, options));
    return read(output);
  }

  Doubles losses(const Batch& batch, const Inputs& inputs, const ArrayView& target,
                 const LossOptions& loss = {}, const ParameterValues& given = {}) {
    const ArrayView output = poisoned(batch.loss_result(inputs, target, loss));
    note(batch.loss(inputs, target, output, loss, given, options));
    return read(output);
  }

  CallOptions options;
  std::vector<std::size_t> skipped;  ///< By the last call.

 private:
  void note(const BatchInfo& info) {
    CHECK(info.device == options.device);
    skipped.clear();
    for (const BatchError& error : info.skipped) skipped.push_back(error.index());
  }

  Place place_;
  std::deque<std::vector<std::byte>> on_host_;
  std::deque<DeviceArray<std::byte>> on_device_;
};

/// Runs `test(rig)` in a subcase for each side, so `--subcase=cpu` picks one.
template <class Test>
void on_each_side(const Test& test) {
  const auto run = [&](Place place, Device device) {
    if (device == Device::Gpu && !gpu_or_skip()) return;
    Rig rig{place, device};
    test(rig);
  };
  SUBCASE("cpu") { run(Place::Host, Device::Cpu); }
  SUBCASE("gpu") { run(Place::Device, Device::Gpu); }
  SUBCASE("staged") { run(Place::Host, Device::Gpu); }
}

}  // namespace cuexpr::testing
