// How a formula that is pasted into a user's kernel gets and gives its values. The registers are
// those of detail/embed/call_sites.cuh.
#pragma once

#include <cuexpr/detail/embed/site_cell.cuh>
#include <cuexpr/kernels/jit/frame.cuh>

namespace cuexpr::detail {

/// Keeps contraction, which the user's flags may allow, from fusing two of a formula's operations.
template <class T>
__device__ __forceinline__ T sealed(T value) {
  if constexpr (is_real<T> && sizeof(T) == 4) asm("" : "+f"(value));
  if constexpr (is_real<T> && sizeof(T) == 8) asm("" : "+d"(value));
  return value;
}

/// The index of the first instruction of the function that was picked from an array.
__device__ __forceinline__ UInt32 picked_start() {
  UInt64 cell = 0;
  asm volatile("mov.b64 %0, cuexpr_start;" : "=l"(cell));
  return static_cast<UInt32>(cell);
}

template <class T, int Index>
__device__ __forceinline__ T argument() {
  UInt64 cell = 0;
  asm volatile("mov.b64 %0, cuexpr_argument%1;" : "=l"(cell) : "n"(Index));
  return from_cell<T>(cell);
}

template <class T, int Index>
__device__ __forceinline__ T parameter() {
  UInt64 cell = 0;
  asm volatile("mov.b64 %0, cuexpr_parameter%1;" : "=l"(cell) : "n"(Index));
  return from_cell<T>(cell);
}

template <int Index, class T>
__device__ __forceinline__ void give_output(T value) {
  asm volatile("mov.b64 cuexpr_output%1, %0;" : : "l"(site_cell(value)), "n"(Index));
}

/// The user's functor number `Index`, whose code is pasted at the mark.
template <int Index, class T>
__device__ __forceinline__ T own_operation(T a, T b = 0, T c = 0) {
  UInt64 cell = 0;
  asm volatile(
      "mov.b64 cuexpr_operand0, %1;\n\tmov.b64 cuexpr_operand1, %2;\n\t"
      "mov.b64 cuexpr_operand2, %3;\n\t//cuexpr operation %4 %5\n\tmov.b64 %0, cuexpr_operand0;"
      : "=l"(cell)
      : "l"(site_cell(a)), "l"(site_cell(b)), "l"(site_cell(c)), "n"(Index), "n"(sizeof(T)));
  return from_cell<T>(cell);
}

}  // namespace cuexpr::detail
