#pragma once

#include <cuexpr/formula.hpp>

#include <functional>

#include "suite.hpp"

/// Each queues a kernel that calls a formula through a DeviceFunction, and writes `data.result`.
struct EmbeddedKernel {
  std::function<void()> interpreted;
  std::function<void()> specialised;
  double seconds_to_specialise = 0;
};

/// The kernel takes `Count` points at a time.
template <class T, int Count>
EmbeddedKernel embedded_kernel(const cuexpr::Formula& formula, suite::Data<T>& data);

/// Queues a kernel that adds 1 to each of 256 values.
void launch_bare_kernel(float* values);
