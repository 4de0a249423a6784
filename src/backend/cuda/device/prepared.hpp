// A pass as a list of kernel launches, with the memory and the code that they need.
#pragma once

#include <cuexpr/detail/device_buffer.hpp>
#include <cuexpr/options.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace cuexpr::cuda {

namespace jit {
class Kernel;
}

/// A launch of a kernel that has one parameter.
struct Launch {
  const void* entry = nullptr;
  unsigned blocks = 1;
  unsigned threads_across = 1;
  unsigned threads_down = 1;
  std::size_t shared_bytes = 0;
  std::vector<std::byte> parameter{};
};

/// Device memory that the launches of one pass take turns with.
struct ReusedMemory {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// All that a pass does on the GPU, with the memory and the code that it needs meanwhile.
struct Prepared {
  Dispatch dispatch = Dispatch::Switch;
  std::vector<Launch> launches{};
  std::vector<detail::DeviceBuffer> memory{};
  std::shared_ptr<jit::Kernel> compiled{};
  ReusedMemory partials{};
  ReusedMemory spills{};
};

/// A bound on the device memory that `prepare` takes for a window, in any tier.
struct LaunchNeeds {
  double fixed_bytes = 0;
  double row_bytes = 0;
};

}  // namespace cuexpr::cuda
