#include <cuexpr/cuexpr.hpp>

#include <cstdint>

#include "cli/shell.hpp"
#include "io/npy_bytes.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

ArrayView array_of(DType dtype) {
  return {static_cast<const void*>(nullptr), dtype, {0}, Place::Host};
}

TEST_CASE_FIXTURE(Shell, "explain takes types, sources, or nothing") {
  const Formula formula{"y = a*b; y + c"};
  const ArrayView doubles = array_of(DType::Float64);
  const ArrayView floats = array_of(DType::Float32);
  const std::string explain = "cuexpr explain '" + formula.text() + "' ";
  write("b.npy", npy_of<std::uint8_t>("|u1", "(2,)", {1, 2}));

  const std::string plain = formula.explain({{"a", doubles}, {"b", doubles}, {"c", doubles}});
  CHECK(output_of(explain) == plain);
  CHECK(output_of(explain + "a=linspace:0:1:1e15") == plain);
  CHECK(output_of(explain + "a=float32 b=b.npy c=2") ==
        formula.explain({{"a", floats}, {"b", array_of(DType::UInt8)}, {"c", 2}}));
  CHECK(output_of(explain + "a=float32 --outputs y") ==
        formula.explain({{"a", floats}, {"b", doubles}}, {"y"}));
  CHECK(output_of("cuexpr explain -x --dtype float32") ==
        Formula{"-x", {.dtype = DType::Float32}}.explain({{"x", doubles}}));
  check_error("cuexpr explain 'x << 1'", 1, "float64");
}

TEST_CASE_FIXTURE(Shell, "functions lists every function and alias") {
  const std::string listing = output_of("cuexpr functions");
  CHECK(contains(listing, "hypot("));
  for (const FunctionInfo& function : builtin_functions()) {
    CHECK(contains(listing, function.name + '(' + function.parameters + ')'));
    for (const std::string& alias : function.aliases) CHECK(contains(listing, alias));
  }
}

TEST_CASE_FIXTURE(Shell, "without a GPU, devices says why, and only asking for one fails") {
  const std::string cuexpr = "CUDA_VISIBLE_DEVICES= cuexpr ";
  const std::string listing = output_of(cuexpr + "devices");
  CHECK(listing.starts_with("cpu: " + std::to_string(cuexpr::cpu_threads()) + " thread"));
  CHECK(contains(listing, "gpu: none ("));
  CHECK_FALSE(contains(listing, "()"));
  const std::string without = output_of("CUEXPR_NVRTC=no-such-library.so cuexpr devices");
  CHECK((contains(without, "without CUDA") || contains(without, "no-such-library.so")));

  const std::string eval = cuexpr + "eval 2*x x=linspace:1:2:2 ";
  CHECK(output_of(eval + "--device auto") == "2\n4\n");
  check_error(eval + "--device gpu", 1, "GPU");
  check_error(eval + "--dispatch switch", 1, "GPU");
}

TEST_SUITE("gpu") {
  TEST_CASE_FIXTURE(Shell, "the GPU is listed, and writes the same file as the CPU") {
    if (!gpu_or_skip()) return;
    CHECK(contains(output_of("cuexpr devices"), gpus().front().name));

    check_silent("cuexpr eval 'float32(x)' x=linspace:0:9:100003 -o x.npy");
    const std::string eval = "cuexpr eval 'sqrt(x)/(k + x)' x=x.npy k=3 ";
    check_silent(eval + "--device cpu -o cpu.npy");
    check_silent(eval + "--device gpu -o gpu.npy");
    check_silent(eval + "--dispatch switch -o switch.npy");
    check_silent("cmp cpu.npy gpu.npy && cmp cpu.npy switch.npy");
  }
}

}  // namespace
}  // namespace cuexpr::testing
