// Operations of a user's own, for the tests. Only own_functions_test.cu builds their function set.
#pragma once

#include <cuexpr/device.cuh>

namespace cuexpr::testing {

struct Twice {
  static constexpr const char* name = "sin";  // hides the built-in
  template <class T>
  __host__ __device__ T operator()(T x) const {
    return 2 * x;
  }
};

struct Digits {
  static constexpr const char* name = "digits";
  template <class T>
  __host__ __device__ T operator()(T a, T b, T c) const {
    return 100 * a + 10 * b + c;
  }
};

/// It branches, and its sine needs local memory.
struct Bend {
  static constexpr const char* name = "bend";
  template <class T>
  __host__ __device__ T operator()(T x, T y) const {
    return x < 0 ? x * y + 1 : ::sin(x) * y - x;
  }
};

using OwnFunction = DeviceFunction<float, Twice, Digits, Bend>;

Formula with_own(const char* text);

}  // namespace cuexpr::testing
