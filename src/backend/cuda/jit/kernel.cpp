#include "backend/cuda/jit/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "support/exiting.hpp"

namespace cuexpr::cuda::jit {
namespace {

bool has_finished(cudaEvent_t event) {
  const OutsideCapture outside;
  const cudaError_t status = cudaEventQuery(event);
  if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
  return status == cudaSuccess;
}

}  // namespace

Kernel::Kernel(std::vector<char> cubin, const char* name)
    : cubin_(std::move(cubin)), last_used_(std::chrono::steady_clock::now()) {
  const OutsideCapture outside;
  check(cudaLibraryLoadData(&library_, cubin_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  try {
    check(cudaLibraryGetKernel(&entry_, library_, name), "cudaLibraryGetKernel");
    // This loads it, for which the first launch would otherwise wait.
    check(cudaFuncGetAttributes(&attributes_, entry()), "cudaFuncGetAttributes");
  } catch (...) {
    cudaLibraryUnload(library_);
    throw;
  }
}

Kernel::~Kernel() {
  if (support::is_exiting()) return;
  const OutsideCapture outside;
  bool failed = false;
  for (const LastLaunch& launch : launches_) {
    failed |= cudaEventSynchronize(launch.finished) != cudaSuccess;
    failed |= cudaEventDestroy(launch.finished) != cudaSuccess;
  }
  if (!captured_) failed |= cudaLibraryUnload(library_) != cudaSuccess;
  if (failed) cudaGetLastError();  // a destructor has no one to tell
}

void Kernel::add_launch(Prepared& prepared, const KernelSource& source,
                        const compiler::Arguments& arguments, const CallOptions& options) {
  if (source.walk == KernelSource::Walk::Transposed) {
    const Tiles tiles = tiles_of_periods(arguments.window, arguments.period,
                                         source.threads / detail::lanes_in_warp * transposed_run);
    return add_launch(prepared, source, arguments, tiles, tiles.count(), options);
  }
  if (source.walk == KernelSource::Walk::Stencil) {
    const Tiles tiles = tiles_of_stencil(arguments.window, source.threads / detail::lanes_in_warp);
    return add_launch(prepared, source, arguments, tiles, tiles.count(), options);
  }
  Tiles tiles;
  std::int64_t rows = arguments.window.rows();
  if (!source.mapped.empty()) {
    tiles = choose_tiles(arguments.window, arguments.folding, source.shape);
    rows = tiles.count() * source.shape.rows();
  }
  const int block_rows = source.threads * source.shape.width * source.shape.chunks;
  add_launch(prepared, source, arguments, tiles, (rows + block_rows - 1) / block_rows, options);
}

void Kernel::add_launch(Prepared& prepared, const KernelSource& source,
                        const compiler::Arguments& arguments, const Tiles& tiles,
                        std::int64_t blocks, const CallOptions& options) {
  prepared.dispatch = Dispatch::Jit;
  prepared.compiled = shared_from_this();
  std::vector<compiler::Cell> values(source.values.size());
  std::ranges::transform(source.values, values.begin(),
                         [&](const KernelSource::Word& word) { return word.in(arguments); });
  std::vector<compiler::Cell> words;
  if (source.mapped.empty()) {
    words = {static_cast<compiler::Cell>(arguments.window.rows()), is_aligned(arguments) ? 1U : 0U};
  } else {
    assert(map_bytes(arguments, source.mapped) <= source.map_words * sizeof values[0]);
    values.insert(values.begin(), source.map_words, 0);
    write_maps(tiles, arguments, source.mapped, values.data());
  }
  if (!source.values_are_inline()) {
    values = {std::bit_cast<compiler::Cell>(
        upload_for(prepared, std::as_bytes(std::span{values}), options))};
  }
  words.insert(words.end(), values.begin(), values.end());
  words.push_back(0);  // the parameter may be padded
  const std::span bytes = std::as_bytes(std::span{words});
  prepared.launches.push_back({entry_,
                               static_cast<unsigned>(blocks),
                               static_cast<unsigned>(source.threads),
                               1,
                               static_cast<std::size_t>(source.shared_bytes),
                               {bytes.begin(), bytes.end()}});
}

void Kernel::allow_all_shared_memory() const {
  const OutsideCapture outside;
  const int bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, current_device()) -
                    static_cast<int>(attributes_.sharedSizeBytes);
  check(cudaFuncSetAttribute(entry(), cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "cudaFuncSetAttribute");
}

void Kernel::note_launch(Stream stream) {
  last_used_ = std::chrono::steady_clock::now();
  const bool is_captured = is_being_captured(stream);
  const std::scoped_lock lock{mutex_};
  if (is_captured) {
    captured_ = true;
    return;
  }
  unsigned long long stream_id = 0;
  check(cudaStreamGetId(stream, &stream_id), "cudaStreamGetId");
  auto last = std::ranges::find(launches_, stream_id, &LastLaunch::stream_id);
  if (last == launches_.end())
    last = std::ranges::find_if(launches_, has_finished, &LastLaunch::finished);
  if (last == launches_.end()) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
    last = launches_.insert(last, {stream_id, event});
  }
  last->stream_id = stream_id;
  check(cudaEventRecord(last->finished, stream), "cudaEventRecord");
}

bool Kernel::is_idle() {
  const std::scoped_lock lock{mutex_};
  return std::ranges::all_of(launches_, has_finished, &LastLaunch::finished);
}

}  // namespace cuexpr::cuda::jit
