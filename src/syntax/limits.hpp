// The limits that docs/language.md promises.
#pragma once

#include <cstddef>

namespace cuexpr::limits {

inline constexpr std::size_t text_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t operations = 1'000'000;
/// Of the formula's own functions, after inlining. They can multiply without any operation.
inline constexpr std::size_t calls_and_arguments = 16'000'000;
/// Each pass of a formula with reductions is compiled by itself.
inline constexpr std::size_t operations_times_passes = 16'000'000;
/// A derivative walks the operations that do not depend on its name, too.
inline constexpr std::size_t operations_times_variables = 64'000'000;
inline constexpr std::size_t nesting = 1'000;
inline constexpr std::size_t inputs = 4'096;
inline constexpr std::size_t outputs = 4'096;
inline constexpr std::size_t dimensions = 32;
/// So that a position fits 32 bits.
inline constexpr std::ptrdiff_t table_elements = (std::ptrdiff_t{1} << 31U) - 1;
/// Of a fit. Its pass has about half their square in outputs.
inline constexpr std::size_t parameters = 64;
/// Of many fits, each of which keeps about their square in numbers.
inline constexpr std::size_t parameters_of_many = 32;

}  // namespace cuexpr::limits
