// One of the pipelines that staging runs side by side.
#pragma once

#include <cuexpr/options.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/cuda/executable.hpp"
#include "backend/cuda/staging/buffers.hpp"
#include "backend/cuda/staging/copy_plan.hpp"

namespace cuexpr::cuda {

/// Takes one piece of a pass after another to the GPU and back, on a stream of its own.
class StagingWorker final : private Allocator {
 public:
  /// `memory` is device memory for the pieces' arrays, and then for their launches.
  StagingWorker(const Executable& executable, const compiler::Arguments& arguments,
                std::span<const ArrayCopy> copies, CallOptions options,
                std::span<std::byte> memory);

  /// Queues a piece, whose outputs are to go to `targets`, and returns the strategy that runs it.
  Dispatch send(const compiler::Window& window, std::vector<compiler::Array> targets);
  /// Waits for the piece that was sent, if any, and writes its outputs. Returns its rows.
  std::int64_t receive();

 private:
  void* allocate(std::size_t bytes, Stream stream) override;
  void deallocate(void* /*memory*/, std::size_t /*bytes*/, Stream /*stream*/) noexcept override {}

  [[nodiscard]] compiler::Window window_of(const ArrayCopy& array_copy) const;
  /// Gives the piece's part of an array a place in `memory_`.
  void place(const ArrayCopy& array_copy);
  [[nodiscard]] std::size_t offset_of(const ArrayCopy& array_copy) const;
  void copy_directly(const ArrayCopy& array_copy);

  const Executable& executable_;
  const compiler::Arguments& whole_;
  std::span<const ArrayCopy> copies_;
  CallOptions options_;
  std::span<std::byte> memory_;
  std::size_t used_ = 0;
  compiler::Arguments piece_;
  std::vector<compiler::Array> targets_;  // empty unless a piece is under way
  StagingBuffer buffer_;
};

}  // namespace cuexpr::cuda
