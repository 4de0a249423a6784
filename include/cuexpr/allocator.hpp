// The interface by which a program supplies the temporary GPU memory of its calls.
#pragma once

#include <cuexpr/devices.hpp>

#include <cstddef>

namespace cuexpr {

/// Gives a call its temporary device memory, in place of the library's own pool. Both functions are
/// ordered on `stream`: memory is handed back while work that uses it may still be queued there.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Memory on the current GPU, aligned to 16 bytes or more. It throws if there is none.
  virtual void* allocate(std::size_t bytes, Stream stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept = 0;
};

}  // namespace cuexpr
