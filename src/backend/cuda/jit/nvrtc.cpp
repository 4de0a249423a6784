#include "backend/cuda/jit/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <cuexpr/error.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "jit_headers.hpp"

namespace cuexpr::cuda::jit {
namespace {

// clang-format off
#define CUEXPR_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) \
  X(nvrtcSetFlowCallback) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) \
  X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
// clang-format on

struct Nvrtc {
#define CUEXPR_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  CUEXPR_NVRTC_FUNCTIONS(CUEXPR_MEMBER)  // NOLINT(readability-identifier-naming)
#undef CUEXPR_MEMBER

  void check(nvrtcResult result, const char* call, const std::string& log = {}) const {
    if (result == NVRTC_SUCCESS) return;
    throw Error{ErrorKind::Device, fmt::format("{} failed: {}", call, nvrtcGetErrorString(result)),
                log};
  }
};

void* found(void* address) {
  if (address != nullptr) return address;
  throw Error{ErrorKind::Device, fmt::format("the jit strategy needs NVRTC: {}", dlerror()),
              "install it, or give the library's path in CUEXPR_NVRTC"};
}

const Nvrtc& nvrtc() {
  static const Nvrtc functions = [] {
    const char* path = std::getenv("CUEXPR_NVRTC");
    const std::string name =
        path != nullptr ? path : fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
    void* library = found(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
    Nvrtc loaded;
#define CUEXPR_LOAD(name) \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(found(dlsym(library, #name)));
    CUEXPR_NVRTC_FUNCTIONS(CUEXPR_LOAD)
#undef CUEXPR_LOAD
    return loaded;
  }();
  return functions;
}

std::string log_of(nvrtcProgram program) {
  std::size_t size = 0;
  nvrtc().check(nvrtc().nvrtcGetProgramLogSize(program, &size), "nvrtcGetProgramLogSize");
  std::vector<char> log(size + 1);
  nvrtc().check(nvrtc().nvrtcGetProgramLog(program, log.data()), "nvrtcGetProgramLog");
  return log.data();
}

int is_stopped(void* stop, void* /*reserved*/) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

bool may_compile_unasked() {
  try {
    int major = 0;
    int minor = 0;
    nvrtc().check(nvrtc().nvrtcVersion(&major, &minor), "nvrtcVersion");
    return 1000 * major + 10 * minor == CUDART_VERSION;
  } catch (const Error&) {
    return false;
  }
}

std::vector<char> compile_to_cubin(const std::string& source, int compute_capability,
                                   const std::stop_token& stop) {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, source.c_str(), "formula.cu", std::size(header_texts),
                                   header_texts, header_names),
            "nvrtcCreateProgram");
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner{
      &program, api.nvrtcDestroyProgram};

  std::stop_token token = stop;
  api.check(api.nvrtcSetFlowCallback(program, is_stopped, &token), "nvrtcSetFlowCallback");
  // Without contraction, as the interpreter is built. Fast mode's is written into the graph.
  const std::string architecture = fmt::format("--gpu-architecture=sm_{}", compute_capability);
  const std::array options{architecture.c_str(), "--fmad=false", "--std=c++17", "-default-device"};
  const nvrtcResult result = api.nvrtcCompileProgram(program, options.size(), options.data());
  if (result != NVRTC_SUCCESS) api.check(result, "nvrtcCompileProgram", log_of(program));

  std::size_t size = 0;
  api.check(api.nvrtcGetCUBINSize(program, &size), "nvrtcGetCUBINSize");
  std::vector<char> cubin(size);
  api.check(api.nvrtcGetCUBIN(program, cubin.data()), "nvrtcGetCUBIN");
  return cubin;
}

}  // namespace cuexpr::cuda::jit
