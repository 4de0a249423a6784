#include "backend/cuda/jit/payoff.hpp"

#include <cmath>

namespace cuexpr::cuda::jit {
namespace {

constexpr double bytes_a_second = 4.3e12;
constexpr double peak_instructions_a_second = 33e12;

// In instructions a row, for 32-bit cells.
constexpr double dispatch_cost = 2;
constexpr double slot_access_cost = 4;
constexpr double mapped_array_cost = 20;

constexpr double least_gain = 1.04;

/// The longer of two waits hides most of the shorter.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

}  // namespace

double seconds_saved(const compiler::Program& program, std::int64_t rows) {
  const compiler::Bytecode& bytecode = program.bytecode;
  const double scale = bytecode.cell_bytes / 4.0 / peak_instructions_a_second;
  const double memory = (program.bytes_read + program.bytes_written) / bytes_a_second;
  const double arithmetic = scale * static_cast<double>(program.cost);
  const double overhead = scale * (dispatch_cost * static_cast<double>(bytecode.code.size()) +
                                   slot_access_cost * bytecode.slot_accesses +
                                   mapped_array_cost * static_cast<double>(bytecode.mapped.size()));
  // The interpreter has fewer warps than a compiled kernel, and so stalls more.
  constexpr double stalls = 1.3;
  const double interpreted = overlapped(memory, stalls * (arithmetic + overhead));
  const double compiled = overlapped(memory, arithmetic);
  return interpreted < least_gain * compiled ? 0
                                             : static_cast<double>(rows) * (interpreted - compiled);
}

double seconds_saved_by_fusing(const compiler::Program& program, std::int64_t rows) {
  constexpr double seconds_to_launch = 3e-6;
  const double row = (program.bytes_read + program.bytes_written) / bytes_a_second +
                     static_cast<double>(program.cost) / peak_instructions_a_second;
  return seconds_to_launch + static_cast<double>(rows) * row + seconds_saved(program, rows);
}

double seconds_to_compile(const compiler::Program& program) {
  return 0.08 + 0.3e-3 * static_cast<double>(program.cost);
}

}  // namespace cuexpr::cuda::jit
