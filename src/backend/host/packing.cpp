#include "backend/host/packing.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "backend/host/streaming.hpp"
#include "backend/host/strided_runs.hpp"

namespace cuexpr::host {
namespace {

void write_run(std::byte* in_array, const std::byte* in_buffer, std::size_t bytes) {
  // Nothing reads a long run of results again soon.
  constexpr std::size_t least_streamed = 128 << 10;
  if (bytes < least_streamed) {
    std::memcpy(in_array, in_buffer, bytes);
  } else {
    copy_streaming(in_array, in_buffer, bytes);
    end_streaming();
  }
}

/// The buffer is const when it is the source.
template <std::int64_t ElementBytes, class Byte>
void copy_runs(StridedRuns runs, Byte* buffer) {
  constexpr bool unpacks = std::is_const_v<Byte>;
  if (runs.has_dense_runs(ElementBytes)) {
    const auto bytes = static_cast<std::size_t>(runs.inner.count * ElementBytes);
    runs.for_each_run([&](std::uint64_t address, std::int64_t row) {
      if constexpr (unpacks) {
        write_run(memory_at(address), buffer + row * ElementBytes, bytes);
      } else {
        std::memcpy(buffer + row * ElementBytes, memory_at(address), bytes);
      }
    });
    return;
  }
  // Runs that share cache lines are finished a strip at a time, while those are cached. A strip of
  // a transposed array is a few streams through its memory, which the hardware can fetch ahead.
  std::int64_t strip = 512;
  if (runs.inner.row_step > 1 && runs.outer.count >= 8) {
    std::swap(runs.inner, runs.outer);
    strip = 8;
  }
  const Span inner = runs.inner;
  for (std::int64_t first = 0; first < inner.count; first += strip) {
    const std::int64_t end = std::min(first + strip, inner.count);
    runs.for_each_run([=](std::uint64_t address, std::int64_t row) {
      for (std::int64_t index = first; index < end; ++index) {
        std::byte* const in_array = memory_at(address + index * inner.stride);
        Byte* const in_buffer = buffer + (row + index * inner.row_step) * ElementBytes;
        if constexpr (unpacks) {
          std::memcpy(in_array, in_buffer, ElementBytes);
        } else {
          std::memcpy(in_buffer, in_array, ElementBytes);
        }
      }
    });
  }
}

template <class Byte>
void copy_window(const compiler::Array& array, const compiler::Window& window, Byte* buffer) {
  for_each_runs(array, window, [&](const StridedRuns& runs) {
    switch (array.element_bytes) {
      case 1: return copy_runs<1>(runs, buffer);
      case 2: return copy_runs<2>(runs, buffer);
      case 4: return copy_runs<4>(runs, buffer);
      default: return copy_runs<8>(runs, buffer);
    }
  });
}

}  // namespace

void pack(const compiler::Array& array, const compiler::Window& window, std::byte* buffer) {
  copy_window(array, window, buffer);
}

void unpack(const std::byte* buffer, const compiler::Window& window, const compiler::Array& array) {
  copy_window(array, window, buffer);
}

}  // namespace cuexpr::host
