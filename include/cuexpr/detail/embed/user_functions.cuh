// Joins a user's functors to the interpreter.
#pragma once

#include <cuexpr/detail/embed/function_table.hpp>
#include <cuexpr/detail/vm/fingerprint.hpp>
#include <cuexpr/kernels/common/warp_tiles.cuh>
#include <cuexpr/kernels/switch/interpreter.cuh>

#include <array>
#include <type_traits>

namespace cuexpr::detail {

template <class Functor>
inline constexpr int arity_of_functor =
    std::is_invocable_v<const Functor&, double>                   ? 1
    : std::is_invocable_v<const Functor&, double, double>         ? 2
    : std::is_invocable_v<const Functor&, double, double, double> ? 3
                                                                  : 0;

template <class Functor, class T, class Cell>
CUEXPR_INLINE Cell call_functor(Cell a, [[maybe_unused]] Cell b, [[maybe_unused]] Cell c) {
  const Functor functor{};
  const T x = from_cell<T>(a);
  if constexpr (arity_of_functor<Functor> == 1) {
    return to_cell<Cell>(static_cast<T>(functor(x)));
  } else if constexpr (arity_of_functor<Functor> == 2) {
    return to_cell<Cell>(static_cast<T>(functor(x, from_cell<T>(b))));
  } else {
    return to_cell<Cell>(static_cast<T>(functor(x, from_cell<T>(b), from_cell<T>(c))));
  }
}

template <class Functor, class Cell>
CUEXPR_INLINE Cell call_functor(bool in_double, Cell a, Cell b, Cell c) {
  if constexpr (sizeof(Cell) == sizeof(double)) {
    if (in_double) return call_functor<Functor, double>(a, b, c);
  }
  return call_functor<Functor, float>(a, b, c);
}

template <class Functor, class Cell>
void compute_cells(bool in_double, const void* const* operands, void* results, int count) {
  const auto operand = [&](int which, int row) {
    return static_cast<const Cell*>(operands[which])[row];
  };
  for (int row = 0; row < count; ++row) {
    static_cast<Cell*>(results)[row] =
        call_functor<Functor>(in_double, operand(0, row), operand(1, row), operand(2, row));
  }
}

template <class Functor>
void compute_rows(bool in_double, int cell_bytes, const void* const* operands, void* results,
                  int count) {
  (cell_bytes == 4 ? compute_cells<Functor, UInt32>
                   : compute_cells<Functor, UInt64>)(in_double, operands, results, count);
}

/// A tile layout whose interpreter also has these functors.
template <class Base, class... Functors>
struct WithFunctors : Base {
  static constexpr bool has_user_functions = sizeof...(Functors) > 0;
  static constexpr bool has_spreads = false;

  template <class Tile>
  static CUEXPR_INLINE void call_user(const Tile& tile, UserCall call) {
    loop(tile.slots, call);
  }

 private:
  static CUEXPR_NOINLINE void loop(typename Base::Slots slots, UserCall call) {
    const auto* a = Base::slot(slots, call.operands[0]);
    const auto* b = Base::slot(slots, call.operands[1]);
    const auto* c = Base::slot(slots, call.operands[2]);
    auto* out = Base::slot(slots, call.result);
    CUEXPR_NO_UNROLL
    for (int row = 0; row < Base::chunks * Base::width; ++row) {
      const int at = row / Base::width * Base::lanes;
      const int item = row % Base::width;
      int index = 0;
      ((index++ == call.function ? static_cast<void>(out[at].items[item] = call_functor<Functors>(
                                                         call.in_double, a[at].items[item],
                                                         b[at].items[item], c[at].items[item]))
                                 : static_cast<void>(0)),
       ...);
    }
  }
};

template <class... Functors>
int find_kernel(int cell_bytes, const void** kernel) {
  using namespace kernels;
  using Narrow = WithFunctors<WarpLayout<UInt32, tuning::narrow_chunks>, Functors...>;
  using Wide = WithFunctors<WarpLayout<UInt64, tuning::narrow_chunks>, Functors...>;
  cudaKernel_t handle = nullptr;
  const cudaError_t status =
      cudaGetKernel(&handle, cell_bytes == 4 ? long_kernel<SwitchStrategy, Narrow>().entry
                                             : long_kernel<SwitchStrategy, Wide>().entry);
  *kernel = handle;
  return status;
}

/// Its address also tells one list of functors from another.
template <class... Functors>
inline constexpr std::array<UserFunction, sizeof...(Functors)> user_functions{
    UserFunction{Functors::name, arity_of_functor<Functors>, compute_rows<Functors>}...};

}  // namespace cuexpr::detail
