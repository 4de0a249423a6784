// A launch of a user's kernel, as the library sees it.
#pragma once

#include <cuexpr/devices.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace cuexpr {

/// Which form of a kernel ran, or will.
struct LaunchInfo {
  bool is_specialised = false;
  int registers = 0;  ///< That each thread of the specialised kernel uses.
  std::string why_interpreted{};
};

namespace detail {

/// How a view's call passes its values to a pasted formula.
enum class SiteForm : std::uint8_t {
  Exact,   ///< In registers, and the function must have just so many.
  Roomy,   ///< In registers, and the function may have fewer.
  Memory,  ///< By two pointers.
};
/// A call with more arguments and outputs goes through memory.
inline constexpr int most_site_registers = 64;

struct KernelCall {
  const void* kernel = nullptr;
  /// Asks the user's copy of the CUDA runtime, which alone knows `kernel`. Returns its status.
  int (*describe)(const void* kernel, const char** name, int* ptx_version) = nullptr;
  /// The PTX of the user's file for each architecture, and then null. Null if none was kept.
  const char* const* kept_ptx = nullptr;
  void** arguments = nullptr;
  const std::size_t* sizes = nullptr;
  std::size_t count = 0;
};

struct KernelGrid {
  unsigned blocks[3];
  unsigned threads[3];
  std::size_t shared_bytes;
  Stream stream;
};

/// Launches the specialised kernel if it is ready. Otherwise asks for it, and launches nothing.
LaunchInfo launch_if_specialised(const KernelCall& call, const KernelGrid& grid);
LaunchInfo specialise_now(const KernelCall& call);

}  // namespace detail
}  // namespace cuexpr
