#include "cuda/launching.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "cuda/check.hpp"
#include "kernels/launch.hpp"

namespace cuexpr::cuda {

void launch(const void* entry, dim3 blocks, dim3 threads, std::size_t shared_bytes, void* argument,
            Stream stream) {
  check(cudaLaunchKernel(entry, blocks, threads, &argument, shared_bytes, stream),
        "cudaLaunchKernel");
}

DeviceArray<std::byte> upload(std::span<const std::byte> bytes, Stream stream) {
  DeviceArray<std::byte> copy(bytes.size(), stream);
  // The bytes travel in kernel arguments: a copy from pageable memory could wait for the stream,
  // and a CUDA graph would keep only its address.
  kernels::UploadPiece piece{};
  for (std::size_t first = 0; first < bytes.size(); first += sizeof piece.words) {
    const std::size_t count = std::min(bytes.size() - first, sizeof piece.words);
    std::memcpy(piece.words, &bytes[first], count);
    piece.target = reinterpret_cast<detail::UInt64*>(copy.data() + first);
    launch(kernels::upload_kernel(), 1, static_cast<unsigned>(count / sizeof piece.words[0]), 0,
           &piece, stream);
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
