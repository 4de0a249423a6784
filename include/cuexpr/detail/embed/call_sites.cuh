// What a view's call leaves in a kernel's PTX, so that the formula can be pasted there later.
//
// The marks are comments that start with `//cuexpr`, and so cost the interpreted kernel nothing.
// backend/cuda/specialise/pasting.cpp reads them. Values pass through registers that it declares,
// as 64-bit cells.
#pragma once

#include <cuexpr/detail/embed/kernel_call.hpp>
#include <cuexpr/detail/embed/site_cell.cuh>
#include <cuexpr/detail/embed/user_functions.cuh>

#include <utility>

namespace cuexpr::detail::sites {

#if defined(__CUDA_ARCH__) && defined(CUEXPR_KEPT_PTX)
inline constexpr bool are_marked = true;
#else
inline constexpr bool are_marked = false;
#endif

// clang-format off
#define CUEXPR_PUT(name, value) \
  asm volatile("//cuexpr mov.b64 cuexpr_" name ", %0;" : : "l"(UInt64{value}))
#define CUEXPR_PUT_AT(name, index, value) \
  asm volatile("//cuexpr mov.b64 cuexpr_" name "%1, %0;" : : "l"(site_cell(value)), "n"(index))
#define CUEXPR_GET_AT(name, index, cell) \
  asm volatile("//cuexpr mov.b64 %0, cuexpr_" name "%1;" : "+l"(cell) : "n"(index))
// clang-format on

template <int Index, class T>
__device__ __forceinline__ void put_parameter(T value) {
  CUEXPR_PUT_AT("parameter", Index, value);
}
template <int Index, class T>
__device__ __forceinline__ void put_argument(T value) {
  CUEXPR_PUT_AT("argument", Index, value);
}
template <int Index, class T>
__device__ __forceinline__ void put_output(T value) {
  CUEXPR_PUT_AT("output", Index, value);
}
template <int Index, class T>
__device__ __forceinline__ void get_output(T& value) {
  auto cell = site_cell(value);
  CUEXPR_GET_AT("output", Index, cell);
  value = from_cell<T>(cell);
}

template <class T, int... Index>
__device__ __forceinline__ void put_function(unsigned start, const T* parameters,
                                             std::integer_sequence<int, Index...> /*all*/) {
  CUEXPR_PUT("start", start);
  (put_parameter<Index>(parameters[Index]), ...);
}

/// Never called. Its body is pasted wherever a formula uses the operation.
template <class Functor, class T>
__device__ __noinline__ void operation_text() {
  UInt64 cells[3] = {};
  CUEXPR_GET_AT("operand", 0, cells[0]);
  CUEXPR_GET_AT("operand", 1, cells[1]);
  CUEXPR_GET_AT("operand", 2, cells[2]);
  CUEXPR_PUT("operand0",
             site_cell(from_cell<T>(call_functor<Functor, T>(cells[0], cells[1], cells[2]))));
}

template <int Index, class Functor, class T>
__device__ __forceinline__ void offer_operation() {
  asm volatile("//cuexpr offers %1 %2 %0"
               :
               : "l"(&operation_text<Functor, T>), "n"(Index), "n"(sizeof(T)));
}

template <class T, class... Functors, int... Index>
__device__ __forceinline__ void offer_operations(std::integer_sequence<int, Index...> /*all*/) {
  (offer_operation<Index, Functors, float>(), ...);
  if constexpr (sizeof(T) == sizeof(double)) (offer_operation<Index, Functors, double>(), ...);
}

/// Whether a pasted formula has done the call. `Stride` is the bytes between values in memory.
template <class T, SiteForm Form, int Arguments, int Outputs, int Stride>
__device__ __forceinline__ bool call(UInt64 id) {
  UInt32 is_done = 0;
  asm volatile("mov.u32 %0, 0;\n\t//cuexpr call %0 %1 %2 %3 %4 %5 %6"
               : "=r"(is_done)
               : "l"(id), "n"(sizeof(T)), "n"(static_cast<int>(Form)), "n"(Arguments), "n"(Outputs),
                 "n"(Stride));
  return is_done != 0;
}

/// The values of one point are `Step` apart.
template <SiteForm Form, int Step, class T, int... In, int... Out>
__device__ __forceinline__ bool call_in_registers(UInt64 id, [[maybe_unused]] const T* arguments,
                                                  T* outputs,
                                                  std::integer_sequence<int, In...> /*all*/,
                                                  std::integer_sequence<int, Out...> /*all*/) {
  (put_argument<In>(arguments[In * Step]), ...);
  if constexpr (Form == SiteForm::Roomy) (put_output<Out>(outputs[Out * Step]), ...);
  const bool is_done = call<T, Form, sizeof...(In), sizeof...(Out), 0>(id);
  if (is_done) (get_output<Out>(outputs[Out * Step]), ...);
  return is_done;
}

template <int Step, class T>
__device__ __forceinline__ bool call_in_memory(UInt64 id, const T* arguments, T* outputs) {
  asm volatile("//cuexpr mov.b64 cuexpr_arguments, %0;\n\t//cuexpr mov.b64 cuexpr_outputs, %1;"
               :
               : "l"(arguments), "l"(outputs)
               : "memory");
  const bool is_done = call<T, SiteForm::Memory, 0, 0, Step * sizeof(T)>(id);
  asm volatile("" : : : "memory");
  return is_done;
}

#undef CUEXPR_PUT
#undef CUEXPR_PUT_AT
#undef CUEXPR_GET_AT

/// Never launched. Its PTX shows how the file's flags round.
template <class T>
__global__ void flags_probe(T* values) {
  values[0] = values[1] / values[2] + sqrt(values[3]);
}

}  // namespace cuexpr::detail::sites
