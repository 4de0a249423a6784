#include "backend/host/memory.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstdlib>

namespace cuexpr::host {

std::shared_ptr<void> allocate(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // With small pages, first touching a large block costs more than computing it.
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t alignment = bytes < 2 * huge_page ? 256 : huge_page;
  bytes = (bytes + alignment - 1) / alignment * alignment;
  std::shared_ptr<void> memory{std::aligned_alloc(alignment, bytes), std::free};
  if (!memory) {
    throw Error{ErrorKind::OutOfMemory,
                fmt::format("there is no host memory for {} bytes of temporary results", bytes)};
  }
  if (alignment == huge_page) madvise(memory.get(), bytes, MADV_HUGEPAGE);
  return memory;
}

std::shared_ptr<void> place_temporaries(plan::Plan& plan) {
  std::shared_ptr<void> memory = allocate(plan.temporary_bytes);
  plan.place_temporaries(memory.get(), Place::Host);
  return memory;
}

}  // namespace cuexpr::host
