// The switch interpreter for one point, as a user's kernel has it, built by the host's compiler.
#include "backend/points.hpp"

#include <alloca.h>
#include <cuexpr/detail/embed/point_machine.cuh>

#include <algorithm>
#include <bit>

namespace cuexpr::backend {
namespace {

template <class Cell>
struct HostPointLayout : detail::PointLayout<Cell, 1> {
  static constexpr bool has_user_functions = true;

  template <class Tile>
  static void call_user(const Tile& tile, detail::UserCall call) {
    const void* const operands[] = {tile.slot(call.operands[0]), tile.slot(call.operands[1]),
                                    tile.slot(call.operands[2])};
    tile.function->program.typed.graph.functions()->functions[call.function].compute(
        call.in_double != 0, sizeof(Cell), operands, tile.slot(call.result), 1);
  }
};

template <class Layout>
struct HostPointTile : detail::PointTile<Layout> {
  const compiler::PointCode* function;
};

/// A vector load, or a call of memcpy, would wait for the caller's stores of single values.
template <class Chunk, class T>
void copy_one(Chunk& slot, T value) {
  slot = std::bit_cast<Chunk>(value);
  asm volatile("" : : : "memory");
}

}  // namespace

template <class T>
T run_point(const compiler::PointCode& function, std::span<const T> arguments,
            std::span<const T> parameters, T* outputs) {
  using Layout = HostPointLayout<detail::Bits<T>>;
  using Chunk = typename Layout::Chunk;
  const std::size_t before = parameters.size();
  Chunk* const slots =
      static_cast<Chunk*>(alloca((before + function.values) * sizeof(Chunk))) + before;
  const std::size_t in_frame = std::min<std::size_t>(arguments.size(), detail::frame_arguments);
  for (std::size_t index = 0; index < in_frame; ++index) copy_one(slots[index], arguments[index]);
  for (std::size_t index = 0; index < parameters.size(); ++index)
    copy_one(slots[detail::place_of_parameter(static_cast<int>(index))], parameters[index]);
  const HostPointTile<Layout> tile{{slots, arguments.data(), outputs}, &function};
  return std::bit_cast<T>(detail::interpret<Layout>(tile, {function.code.data(), 0}).chunks[0]);
}

template float run_point(const compiler::PointCode&, std::span<const float>, std::span<const float>,
                         float*);
template double run_point(const compiler::PointCode&, std::span<const double>,
                          std::span<const double>, double*);

}  // namespace cuexpr::backend
