// Copies that bypass the caches. They spare the memory bus the reading of what is overwritten.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cuexpr::host {

inline constexpr std::size_t cache_line_bytes = 64;

/// Other threads and devices are sure to see the bytes only after `end_streaming`.
inline void copy_streaming(std::byte* target, const std::byte* source, std::size_t bytes) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t width = sizeof(__m128i);
  done = std::min(bytes, -reinterpret_cast<std::uintptr_t>(target) % width);
  if (done != 0) std::memcpy(target, source, done);
  for (; done + width <= bytes; done += width) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
  }
#endif
  if (done != bytes) std::memcpy(target + done, source + done, bytes - done);
}

inline void end_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace cuexpr::host
