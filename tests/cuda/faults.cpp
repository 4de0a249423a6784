// The linker sends the library's calls of these CUDA functions here.
#include "cuda/faults.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "cuda/fake_nvrtc.hpp"
#include "support/wrap.hpp"

namespace cuexpr::testing {
namespace {

std::atomic<Fault> armed_kind;
std::atomic<int> calls_to_spare = -1;  // negative once it has struck, or when nothing is to fail
std::atomic<bool> struck = false;
Holdings held;

bool fails(Fault kind) {
  if (kind != armed_kind || calls_to_spare-- != 0) return false;
  struck = true;
  return true;
}

cudaError_t counted(cudaError_t status, std::atomic<int>& count, int change) {
  if (status == cudaSuccess) count += change;
  return status;
}

std::string fake_path() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("libfake_nvrtc.so");
}

FakeNvrtc& fake_nvrtc() {
  void* library = dlopen(fake_path().c_str(), RTLD_NOW);
  REQUIRE_MESSAGE(library != nullptr, fake_path());
  return *reinterpret_cast<FakeNvrtc* (*)()>(dlsym(library, "fake_nvrtc_controls"))();
}

}  // namespace

Injection::Injection(Fault kind, int spared) {
  struck = false;
  armed_kind = kind;
  calls_to_spare = spared;
}

Injection::~Injection() { calls_to_spare = -1; }

bool Injection::has_struck() { return struck; }

const Holdings& holdings() { return held; }

void use_fake_nvrtc() {
  fake_nvrtc().fails = [] { return fails(Fault::Compiler); };
  REQUIRE(setenv("CUEXPR_NVRTC", fake_path().c_str(), 1) == 0);
}

int nvrtc_programs() { return fake_nvrtc().programs; }

CUEXPR_WRAP(cudaMemPoolCreate, cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  if (fails(Fault::DeviceMemory)) return cudaErrorMemoryAllocation;
  return __real_cudaMemPoolCreate(pool, properties);
}

CUEXPR_WRAP(cudaMallocAsync, void** memory, size_t bytes, cudaStream_t stream) {
  if (fails(Fault::DeviceMemory)) return cudaErrorMemoryAllocation;
  return counted(__real_cudaMallocAsync(memory, bytes, stream), held.device_allocations, 1);
}

CUEXPR_WRAP(cudaMallocFromPoolAsync, void** memory, size_t bytes, cudaMemPool_t pool,
            cudaStream_t stream) {
  if (fails(Fault::DeviceMemory)) return cudaErrorMemoryAllocation;
  return counted(__real_cudaMallocFromPoolAsync(memory, bytes, pool, stream),
                 held.device_allocations, 1);
}

CUEXPR_WRAP(cudaFreeAsync, void* memory, cudaStream_t stream) {
  return counted(__real_cudaFreeAsync(memory, stream), held.device_allocations, -1);
}

CUEXPR_WRAP(cudaMallocHost, void** memory, size_t bytes) {
  if (fails(Fault::PinnedMemory)) return cudaErrorMemoryAllocation;
  return counted(__real_cudaMallocHost(memory, bytes), held.pinned_allocations, 1);
}

CUEXPR_WRAP(cudaFreeHost, void* memory) {
  return counted(__real_cudaFreeHost(memory), held.pinned_allocations, memory != nullptr ? -1 : 0);
}

CUEXPR_WRAP(cudaStreamCreateWithFlags, cudaStream_t* stream, unsigned flags) {
  return counted(__real_cudaStreamCreateWithFlags(stream, flags), held.streams, 1);
}

CUEXPR_WRAP(cudaStreamDestroy, cudaStream_t stream) {
  return counted(__real_cudaStreamDestroy(stream), held.streams, -1);
}

CUEXPR_WRAP(cudaLibraryLoadData, cudaLibrary_t* library, const void* code, cudaJitOption* jit,
            void** jit_values, unsigned jit_count, cudaLibraryOption* options, void** values,
            unsigned count) {
  if (fails(Fault::Compiler)) return cudaErrorInvalidKernelImage;
  return counted(
      __real_cudaLibraryLoadData(library, code, jit, jit_values, jit_count, options, values, count),
      held.modules, 1);
}

CUEXPR_WRAP(cudaLibraryGetKernel, cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  if (fails(Fault::Compiler)) return cudaErrorSymbolNotFound;
  return __real_cudaLibraryGetKernel(kernel, library, name);
}

CUEXPR_WRAP(cudaLibraryUnload, cudaLibrary_t library) {
  return counted(__real_cudaLibraryUnload(library), held.modules, -1);
}

}  // namespace cuexpr::testing
