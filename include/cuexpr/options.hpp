// The options of a formula and of a call, and what a call reports about itself.
#pragma once

#include <cuexpr/allocator.hpp>
#include <cuexpr/devices.hpp>
#include <cuexpr/dtype.hpp>
#include <cuexpr/scalar.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace cuexpr {

using Constants = std::map<std::string, Scalar, std::less<>>;

namespace detail {
struct FunctionTable;
}

/// Empty, or made by `function_set` in <cuexpr/device.cuh>.
class FunctionSet {
 public:
  FunctionSet() = default;
  explicit FunctionSet(const detail::FunctionTable& table) noexcept : table_(&table) {}

  /// For the library's own use.
  friend const detail::FunctionTable* table_of(FunctionSet set) noexcept { return set.table_; }

 private:
  const detail::FunctionTable* table_ = nullptr;
};

/// Options that change the program, and so go to Formula's constructor.
struct FormulaOptions {
  /// Float32 or Float64: the type of all arithmetic that isn't weak.
  std::optional<DType> dtype{};
  /// Trades a little accuracy for speed, as docs/language.md describes.
  bool fast = false;
  /// Names with fixed values, which count as literals.
  Constants constants{};
  /// Operations of your own. They hide built-in functions of the same name.
  FunctionSet functions{};
  /// For data whose types nobody chose, such as the columns of a text file. Integer arithmetic then
  /// neither wraps nor truncates, and `dtype` doesn't apply to it. An integer result is written
  /// whole to a float64 output, rounded. A 64-bit integer output gets its low bits, which convert
  /// to that float just where the result is a whole number that the output can hold.
  bool unbounded_integers = false;
};

enum class Device : std::uint8_t {
  Auto,  ///< The GPU if any array is there, or if there is enough work to pay for the copies.
  Gpu,
  Cpu,
};

/// How a GPU finds the code for each operation. Naming a strategy implies `Device::Gpu`.
enum class Dispatch : std::uint8_t {
  Auto,      ///< Switch at once, then Jit when compiling in the background has paid for itself.
  Switch,    ///< The bytecode interpreter.
  Pointers,  ///< The same bytecode, through a table of device functions. For comparison.
  Virtual,   ///< A tree of objects built in device memory. For comparison.
  Jit,       ///< A kernel compiled by NVRTC. The first call waits for the compiler.
};

/// Options for one call.
struct CallOptions {
  /// When every array is on the device, the call queues its work here and returns, unless it must
  /// check the positions of a look-up in a table of integers.
  Stream stream = nullptr;
  Device device = Device::Auto;
  Dispatch dispatch = Dispatch::Auto;
  /// For temporary device memory, which reductions, long formulas, host arrays and overlapping
  /// outputs need. It must outlive the call, or the BoundCall.
  Allocator* allocator = nullptr;
  /// The most host threads that compute or copy. 0 means every core that the process may use.
  int threads = 0;
  /// The most device memory that host arrays pass through, and that holds a reduction's partial
  /// results. It must be 1 MiB or more.
  std::size_t working_bytes = std::size_t{256} << 20U;
  /// Told the share of the work that is done, from 0 to 1, at the start of a call with host arrays
  /// and then about every 20 ms, on the caller's thread. To cancel the call, return false, which
  /// makes it throw `ErrorKind::Cancelled`, or throw. The outputs are then partly written.
  std::function<bool(double done)> progress{};
  /// What `Device::Auto` adds to a GPU's estimated time for host arrays. A program that makes only
  /// a few calls should give their share of starting CUDA, which takes about 0.3 s.
  double gpu_start_seconds = 0;
};

/// How a call was carried out.
struct CallInfo {
  Device device = Device::Cpu;         ///< Gpu or Cpu.
  Dispatch dispatch = Dispatch::Auto;  ///< The strategy that ran on the GPU; Auto on the CPU.
};

}  // namespace cuexpr
