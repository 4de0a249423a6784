#include "backend/cpu/instruction_set.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "support/per_process.hpp"

namespace cuexpr::cpu {
namespace {

InstructionSet widest_present() {
#ifdef __x86_64__
  __builtin_cpu_init();  // this may be called from a static constructor
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return has_avx512 ? InstructionSet::Avx512 : InstructionSet::Avx2;
  }
#endif
  return InstructionSet::Baseline;
}

InstructionSet widest_allowed() {
  const char* const setting = std::getenv("CUEXPR_INSTRUCTION_SET");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "baseline") return InstructionSet::Baseline;
  return name == "avx2" ? InstructionSet::Avx2 : InstructionSet::Avx512;
}

}  // namespace

InstructionSet instruction_set() {
  return support::once_per_process([] { return std::min(widest_present(), widest_allowed()); });
}

}  // namespace cuexpr::cpu
