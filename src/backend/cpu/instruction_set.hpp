// One body of code, compiled for each instruction set. Attributes choose the set, and not compiler
// flags, so no inline function that other files share is ever built with wider instructions.
#pragma once

#include <cstdint>

#ifdef __x86_64__
#define CUEXPR_AVX2 __attribute__((target("avx2,fma")))
#define CUEXPR_AVX512 __attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")))
#endif

namespace cuexpr::cpu {

enum class InstructionSet : std::uint8_t { Baseline, Avx2, Avx512 };

/// The widest that the processor has and CUEXPR_INSTRUCTION_SET allows.
InstructionSet instruction_set();

/// `Body` must be always inlined.
template <auto Body>
struct Versions;

template <class... Parameters, void (*Body)(Parameters...)>
struct Versions<Body> {
  static void baseline(Parameters... parameters) { Body(parameters...); }
#ifdef __x86_64__
  CUEXPR_AVX2 static void avx2(Parameters... parameters) { Body(parameters...); }
  CUEXPR_AVX512 static void avx512(Parameters... parameters) { Body(parameters...); }
  static constexpr decltype(Body) all[] = {baseline, avx2, avx512};
#else
  static constexpr decltype(Body) all[] = {baseline};
#endif
};

template <auto Body>
decltype(Body) best_version() {
  return Versions<Body>::all[static_cast<int>(instruction_set())];
}

}  // namespace cuexpr::cpu
