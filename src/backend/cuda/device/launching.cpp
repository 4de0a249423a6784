#include "backend/cuda/device/launching.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include <cuexpr/kernels/launch.hpp>
#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/runtime.hpp"

namespace cuexpr::cuda {

void launch(const Launch& launch, Stream stream) {
  void* parameter = const_cast<std::byte*>(launch.parameter.data());
  check(cudaLaunchKernel(launch.entry, launch.blocks,
                         dim3(launch.threads_across, launch.threads_down), &parameter,
                         launch.shared_bytes, stream),
        "cudaLaunchKernel");
}

void* allocate_for(Prepared& prepared, std::size_t bytes, const CallOptions& options) {
  return bytes == 0 ? nullptr : prepared.memory.emplace_back(working_memory(bytes, options)).data();
}

void* reuse_for(Prepared& prepared, ReusedMemory& reused, std::size_t bytes,
                const CallOptions& options) {
  if (bytes > reused.bytes) reused = {allocate_for(prepared, bytes, options), bytes};
  return reused.data;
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
  std::uint64_t addresses = 0;
  for (const auto* arrays : {&arguments.inputs, &arguments.outputs}) {
    if (arrays == &arguments.outputs && arguments.folding != compiler::Folding::None) break;
    for (const compiler::Array& array : *arrays) {
      const bool is_plain =
          array.columns.size() == 1 && array.columns[0].stride == array.element_bytes;
      // An array of one row has no axes, and is never read a chunk at a time.
      if (is_plain) addresses |= array.address_at(0, arguments.window.first_column);
    }
  }
  return addresses % detail::packet_bytes == 0;
}

int device_attribute(cudaDeviceAttr attribute, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, device), "cudaDeviceGetAttribute");
  return value;
}

int compute_capability(int device) {
  return 10 * device_attribute(cudaDevAttrComputeCapabilityMajor, device) +
         device_attribute(cudaDevAttrComputeCapabilityMinor, device);
}

bool has_clusters() {
  // A cluster must fit one group of multiprocessors, and a small GPU's groups may have fewer.
  constexpr int enough_multiprocessors = 64;
  const int device = current_device();
  return device_attribute(cudaDevAttrClusterLaunch, device) != 0 &&
         device_attribute(cudaDevAttrMultiProcessorCount, device) >= enough_multiprocessors;
}

}  // namespace cuexpr::cuda
