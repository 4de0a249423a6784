#include "cuda/shuttle.hpp"

#include <cuexpr/error.hpp>

#include <bit>
#include <utility>

#include "cuda/api.hpp"
#include "host/packing.hpp"

namespace cuexpr::cuda {

using compiler::Array;
using compiler::Window;

Shuttle::Shuttle(const Executable& executable, const compiler::Arguments& arguments,
                 std::span<const Route> routes, CallOptions options, std::span<std::byte> memory)
    : executable_(executable),
      whole_(arguments),
      routes_(routes),
      options_(std::move(options)),
      memory_(memory),
      piece_(arguments) {
  options_.stream = lane_.stream();
  options_.allocator = this;
}

// The packed arrays lie at the same offsets in the pinned buffer and on the device, inputs first,
// so that one copy takes those up.
Dispatch Shuttle::send(const Window& window, std::vector<Array> targets) {
  piece_.window = window;
  piece_.outputs = targets_ = std::move(targets);
  used_ = 0;
  std::size_t input_bytes = 0;
  for (const Route& route : routes_) {
    if (route.way != Route::Way::Packed) continue;
    place(route);
    if (!route.is_input()) continue;
    host::pack(whole_.array(route.argument), window, lane_.pinned() + offset_of(route));
    input_bytes = used_;
  }
  if (input_bytes > 0) copy(memory_.data(), lane_.pinned(), input_bytes, lane_.stream());
  for (const Route& route : routes_) {
    if (route.way != Route::Way::Direct) continue;
    place(route);
    if (route.is_input()) copy_directly(route);
  }

  const Dispatch dispatch = run(executable_, piece_, options_);

  for (const Route& route : routes_) {
    if (route.is_input()) continue;
    if (route.way == Route::Way::Direct) {
      copy_directly(route);
      continue;
    }
    const std::size_t offset = offset_of(route);
    copy(lane_.pinned() + offset, &memory_[offset],
         window_of(route).rows() * piece_.array(route.argument).element_bytes, lane_.stream());
  }
  return dispatch;
}

std::int64_t Shuttle::receive() {
  if (targets_.empty()) return 0;
  synchronize(lane_.stream());
  for (const Route& route : routes_) {
    if (route.way != Route::Way::Packed || route.is_input()) continue;
    host::unpack(lane_.pinned() + offset_of(route), window_of(route),
                 targets_[route.argument.index]);
  }
  targets_.clear();
  return piece_.window.rows();
}

void* Shuttle::allocate(std::size_t bytes, Stream /*stream*/) {
  if (padded(bytes) > memory_.size() - used_) {
    throw Error{ErrorKind::OutOfMemory, "the formula needs more device memory than working_bytes"};
  }
  return memory_.data() + std::exchange(used_, used_ + padded(bytes));
}

Window Shuttle::window_of(const Route& route) const {
  return route.is_input() ? piece_.window : piece_.window.folded(piece_.folding);
}

std::size_t Shuttle::offset_of(const Route& route) const {
  const Window window = window_of(route);
  return piece_.array(route.argument).address_at(window.first_line, window.first_column) -
         std::bit_cast<std::uint64_t>(memory_.data());
}

void Shuttle::place(const Route& route) {
  const Window window = window_of(route);
  Array& array = piece_.array(route.argument);
  const std::int64_t line_bytes = window.columns * array.element_bytes;
  array.address = std::bit_cast<std::uint64_t>(allocate(window.lines * line_bytes, nullptr)) -
                  window.first_line * line_bytes - window.first_column * array.element_bytes;
  array.on_host = false;
  array.lines = {{window.lines, line_bytes}};
  array.columns = {{window.columns, array.element_bytes}};
}

void Shuttle::copy_directly(const Route& route) {
  const Window& window = piece_.window;
  const auto lines_of = [&](const Array& array) {
    return Lines{std::bit_cast<void*>(array.address_at(window.first_line, window.first_column)),
                 static_cast<std::size_t>(window.lines > 1 ? array.lines[0].stride : 0)};
  };
  const Array& staged = piece_.array(route.argument);
  const Lines on_device = lines_of(staged);
  const Lines on_host = lines_of(whole_.array(route.argument));
  copy_lines(route.is_input() ? on_device : on_host, route.is_input() ? on_host : on_device,
             window.lines, window.columns * staged.element_bytes, lane_.stream());
}

}  // namespace cuexpr::cuda
