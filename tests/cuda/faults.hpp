// Makes one call of the CUDA runtime or of NVRTC fail, and counts what the library holds of theirs.
#pragma once

#include <atomic>
#include <cstdint>

namespace cuexpr::testing {

enum class Fault : std::uint8_t {
  DeviceMemory,  ///< An allocation, or making a pool.
  PinnedMemory,
  Compiler,  ///< A step of compiling, or of loading the result.
};

/// While it lives, one call of its kind fails: the one after `spared` others, on any thread.
class Injection {
 public:
  Injection(Fault kind, int spared);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection();

  [[nodiscard]] static bool has_struck();
};

struct Holdings {
  std::atomic<int> device_allocations = 0;
  std::atomic<int> pinned_allocations = 0;
  std::atomic<int> streams = 0;
  std::atomic<int> modules = 0;
};
const Holdings& holdings();

/// Points CUEXPR_NVRTC at the fake library. It must come before the first compile that succeeds.
void use_fake_nvrtc();
int nvrtc_programs();

}  // namespace cuexpr::testing
