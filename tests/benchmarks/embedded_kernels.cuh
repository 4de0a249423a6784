#pragma once

#include <cuexpr/device.cuh>

#include <memory>

#include "embedded_kernels.hpp"
#include "gpu_timing.hpp"
#include "timing.hpp"

template <class T, int Count>
struct Columns {
  const cuexpr::Points<T, Count>* at[4];
};

/// The number of arguments is known only at run time, as it is to a user who reads a formula.
template <class T, int Count>
__global__ void call_function(cuexpr::FunctionView<T> function, Columns<T, Count> in,
                              cuexpr::Points<T, Count>* out, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  switch (function.argument_count()) {
    case 1: out[i] = function(in.at[0][i]); break;
    case 2: out[i] = function(in.at[0][i], in.at[1][i]); break;
    case 3: out[i] = function(in.at[0][i], in.at[1][i], in.at[2][i]); break;
    default: out[i] = function(in.at[0][i], in.at[1][i], in.at[2][i], in.at[3][i]);
  }
}

template <class T, int Count>
EmbeddedKernel embedded_kernel(const cuexpr::Formula& formula, suite::Data<T>& data) {
  using Points = cuexpr::Points<T, Count>;
  std::vector<std::string> names{"a", "b", "c", "d"};
  names.resize(formula.variables().size());
  const auto function = std::make_shared<cuexpr::DeviceFunction<T>>(formula, names);
  Columns<T, Count> in{};
  for (int column = 0; column < 4; ++column)
    in.at[column] = reinterpret_cast<const Points*>(data.columns[column].data());
  auto* out = reinterpret_cast<Points*>(data.result.data());
  const std::size_t count = data.result.size() / Count;
  constexpr unsigned threads = 256;
  const auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
  const auto kernel = call_function<T, Count>;
  const double seconds = suite::host_seconds(1, [&](int /*repeat*/) {
    const cuexpr::LaunchInfo info = cuexpr::specialise(kernel, function->view(), in, out, count);
    if (!info.is_specialised) throw std::runtime_error{info.why_interpreted};
  });
  return {[=] {
            kernel<<<blocks, threads>>>(function->view(), in, out, count);
            suite::check(cudaGetLastError());
          },
          [=] { cuexpr::launch(kernel, {blocks, threads}, function->view(), in, out, count); },
          seconds};
}
