#pragma once

#include <cuexpr/formula.hpp>

#include <functional>

#include "suite.hpp"

/// What queues a kernel that calls `formula` through a DeviceFunction, on `Count` points at a time,
/// and writes `data.result`.
template <class T, int Count>
std::function<void()> embedded_kernel(const cuexpr::Formula& formula, suite::Data<T>& data);

/// Queues a kernel that adds 1 to each of 256 values.
void launch_bare_kernel(float* values);
