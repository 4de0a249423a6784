// Checks one result on the GPU against another.
#pragma once

#include <cuexpr/dtype.hpp>

#include <cstddef>

namespace compare {

/// Neither pattern is a NaN, and they differ, so a row that is never written matches nothing.
enum class Poison : unsigned char { Reference = 0x5a, Candidate = 0xa5 };

void poison(void* array, cuexpr::DType dtype, std::size_t rows, Poison pattern);

/// The rows whose bits differ. Any NaN equals any NaN.
std::size_t count_different_bits(const void* candidate, const void* reference, cuexpr::DType dtype,
                                 std::size_t rows);

}  // namespace compare
