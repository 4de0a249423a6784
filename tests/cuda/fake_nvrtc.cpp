// A library for CUEXPR_NVRTC that passes each call on to the real NVRTC, unless a test makes it
// fail.
#include "cuda/fake_nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <string>

namespace {

cuexpr::testing::FakeNvrtc controls;

void* real(const char* name) {
  static void* const library =
      dlopen(("libnvrtc.so." + std::to_string(CUDART_VERSION / 1000)).c_str(), RTLD_NOW);
  return dlsym(library, name);
}

}  // namespace

#define CUEXPR_REAL(name) reinterpret_cast<decltype(&(name))>(real(#name))
#define CUEXPR_UNLESS_FAILING(call) (controls.fails() ? NVRTC_ERROR_INTERNAL_ERROR : (call))

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

cuexpr::testing::FakeNvrtc* fake_nvrtc_controls() { return &controls; }

nvrtcResult nvrtcVersion(int* major, int* minor) { return CUEXPR_REAL(nvrtcVersion)(major, minor); }

const char* nvrtcGetErrorString(nvrtcResult result) {
  return CUEXPR_REAL(nvrtcGetErrorString)(result);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int count, const char* const* texts, const char* const* names) {
  const nvrtcResult result = CUEXPR_UNLESS_FAILING(
      CUEXPR_REAL(nvrtcCreateProgram)(program, source, name, count, texts, names));
  if (result == NVRTC_SUCCESS) ++controls.programs;
  return result;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  --controls.programs;
  return CUEXPR_REAL(nvrtcDestroyProgram)(program);
}

nvrtcResult nvrtcSetFlowCallback(nvrtcProgram program, int (*callback)(void*, void*), void* data) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcSetFlowCallback)(program, callback, data));
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcCompileProgram)(program, count, options));
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) {
  return CUEXPR_REAL(nvrtcGetProgramLogSize)(program, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return CUEXPR_REAL(nvrtcGetProgramLog)(program, log);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcGetPTXSize)(program, size));
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcGetPTX)(program, ptx));
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcGetCUBINSize)(program, size));
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  return CUEXPR_UNLESS_FAILING(CUEXPR_REAL(nvrtcGetCUBIN)(program, cubin));
}
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
