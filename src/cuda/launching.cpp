#include "cuda/launching.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "cuda/check.hpp"
#include "kernels/launch.hpp"

namespace cuexpr::cuda {

void launch(const Launch& launch, Stream stream) {
  void* parameter = const_cast<std::byte*>(launch.parameter.data());
  check(cudaLaunchKernel(launch.entry, launch.blocks,
                         dim3(launch.threads_across, launch.threads_down), &parameter,
                         launch.shared_bytes, stream),
        "cudaLaunchKernel");
}

void* allocate_for(Prepared& prepared, std::size_t bytes, const CallOptions& options) {
  return prepared.memory.emplace_back(bytes, 1, options.stream, options.allocator).data();
}

const void* upload_for(Prepared& prepared, std::span<const std::byte> bytes,
                       const CallOptions& options) {
  auto* copy = static_cast<std::byte*>(allocate_for(prepared, bytes.size(), options));
  // The bytes travel in kernel arguments: a copy from pageable memory could wait for the stream,
  // and a CUDA graph would keep only its address.
  kernels::UploadPiece piece{};
  for (std::size_t first = 0; first < bytes.size(); first += sizeof piece.words) {
    const std::size_t count = std::min(bytes.size() - first, sizeof piece.words);
    std::memcpy(piece.words, &bytes[first], count);
    piece.target = reinterpret_cast<detail::UInt64*>(copy + first);
    const auto threads = static_cast<unsigned>(count / sizeof piece.words[0]);
    launch({kernels::upload_kernel(), 1, threads, 1, 0, bytes_of(piece)}, options.stream);
  }
  return copy;
}

int load_kernel(const void* entry) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, entry), "cudaFuncGetAttributes");
  return attributes.numRegs;
}

bool is_aligned(const compiler::Arguments& arguments) {
  std::uintptr_t addresses = 0;
  for (const void* input : arguments.inputs) addresses |= std::bit_cast<std::uintptr_t>(input);
  for (const void* output : arguments.outputs) addresses |= std::bit_cast<std::uintptr_t>(output);
  return addresses % kernels::chunk_bytes == 0;
}

int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

}  // namespace cuexpr::cuda
