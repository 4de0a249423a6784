#include "fuzz/files.hpp"

#include <cuexpr/formula.hpp>

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/files/descriptor.hpp"
#include "fuzz/require.hpp"

namespace cuexpr::fuzzing {

std::string file_holding(std::string_view contents) {
  static io::Descriptor file;
  file = io::Descriptor{memfd_create("input", 0)};
  require(file && file.write(contents), "the input can be written");
  return "/proc/self/fd/" + std::to_string(file.number());
}

void read_elements(const ArrayView& array) {
  static const Formula total{"sum(x != 0)"};
  if (array.size() == 0) return;  // its other axes may be too long for float64
  double value = 0;
  total.evaluate({{"x", array}}, ArrayView{&value, {}, Place::Host},
                 {.device = Device::Cpu, .threads = 1});
}

}  // namespace cuexpr::fuzzing

// The readers map their files and arrays, and AddressSanitizer knows nothing of where a mapping
// ends. The linker sends their calls here, which puts a poisoned margin after each.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

constexpr std::size_t margin = 4096;

decltype(mmap) __real_mmap;
decltype(munmap) __real_munmap;

void* __wrap_mmap(void* hint, std::size_t length, int access, int flags, int file, off_t offset) {
  void* start = __real_mmap(hint, length + margin, access, flags, file, offset);
  if (start != MAP_FAILED) ASAN_POISON_MEMORY_REGION(static_cast<char*>(start) + length, margin);
  return start;
}

int __wrap_munmap(void* start, std::size_t length) {
  ASAN_UNPOISON_MEMORY_REGION(start, length + margin);
  return __real_munmap(start, length + margin);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
