// How the library sees a user's own operations, which are compiled in the user's .cu file.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cuexpr::detail {

struct UserFunction {
  const char* name;
  int arity;
  /// Computes `count` rows on the host. Each is a float or a double, in a cell of 4 or 8 bytes.
  void (*compute)(bool in_double, int cell_bytes, const void* const* operands, void* results,
                  int count);
};

struct FunctionTable {
  const UserFunction* functions;
  std::size_t count;
  /// Finds the interpreter that has these functions, for cells of 4 or 8 bytes. It gives a
  /// `cudaKernel_t`, which, unlike a kernel's address, any copy of the CUDA runtime can launch.
  int (*find_kernel)(int cell_bytes, const void** kernel);
  std::uint64_t fingerprint;
};

}  // namespace cuexpr::detail
