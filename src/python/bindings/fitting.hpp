// Binds `fit` and `fit_along`, and packs the results of fits for Python.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>
#include <vector>

namespace cuexpr::python {

/// Each field of the results, by name, as a bytearray of doubles.
nanobind::dict pack_fits(std::span<const FitResult> results);

/// The packed result, and its fault as what and which row, or None.
nanobind::tuple fit_formula(const Formula& formula, const nanobind::dict& inputs,
                            nanobind::handle target, const StartValues& start,
                            const FitOptions& fit_options, CallOptions options,
                            std::uintptr_t stream);

/// `results` has an array for each of the FitArrays, by name.
void fit_many(const Formula& formula, const nanobind::dict& inputs, nanobind::handle target,
              const std::vector<int>& axes, const nanobind::dict& start,
              const nanobind::dict& results, const FitOptions& fit_options, CallOptions options,
              std::uintptr_t stream);

/// The options borrow their arrays, which the caller keeps alive.
void bind_fit_options(nanobind::module_& module);

}  // namespace cuexpr::python
