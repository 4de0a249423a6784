// Binds `fit`, and packs the results of fits for Python.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <nanobind/nanobind.h>

#include <cstdint>
#include <span>

namespace cuexpr::python {

/// Flat arrays of the values, standard errors, losses, statuses and iterations, as bytearrays.
nanobind::tuple pack_fits(std::span<const FitResult> results);

nanobind::tuple fit_formula(const Formula& formula, const nanobind::dict& inputs,
                            nanobind::handle target, const StartValues& start,
                            const FitOptions& fit_options, CallOptions options,
                            std::uintptr_t stream);

/// The options borrow their weights, which the caller keeps alive.
void bind_fit_options(nanobind::module_& module);

}  // namespace cuexpr::python
