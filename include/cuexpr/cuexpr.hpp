// The whole host interface. It is C++17 and needs no CUDA header.
#pragma once

#include <cuexpr/allocator.hpp>
#include <cuexpr/array_view.hpp>
#include <cuexpr/batch.hpp>
#include <cuexpr/bound_call.hpp>
#include <cuexpr/device_array.hpp>
#include <cuexpr/devices.hpp>
#include <cuexpr/dtype.hpp>
#include <cuexpr/error.hpp>
#include <cuexpr/fit.hpp>
#include <cuexpr/formula.hpp>
#include <cuexpr/functions.hpp>
#include <cuexpr/host_function.hpp>
#include <cuexpr/options.hpp>
#include <cuexpr/scalar.hpp>
#include <cuexpr/version.hpp>
