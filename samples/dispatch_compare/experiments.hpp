// The two experiments. Each checks a result before it times it, and throws if one is wrong.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstddef>
#include <vector>

#include "results.hpp"

namespace compare {

/// Every strategy on the suite, in float32 and float64. Lines are printed as they are measured.
std::vector<Comparison> compare_on_suite(std::size_t rows);

/// The same for any formula, which has no functor.
std::vector<Comparison> compare_on_formula(const cuexpr::Formula& formula, std::size_t rows);

/// Switch, pointers and virtual, on rows that each have their own formula.
std::vector<Divergence> measure_divergence(std::size_t rows);

}  // namespace compare
