#include "backend/cuda/staging/worker.hpp"

#include <cuexpr/error.hpp>

#include <bit>
#include <utility>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/host/packing.hpp"

namespace cuexpr::cuda {

using compiler::Array;
using compiler::Window;

StagingWorker::StagingWorker(const Executable& executable, const compiler::Arguments& arguments,
                             std::span<const ArrayCopy> copies, CallOptions options,
                             std::span<std::byte> memory)
    : executable_(executable),
      whole_(arguments),
      copies_(copies),
      options_(std::move(options)),
      memory_(memory),
      piece_(arguments) {
  options_.stream = buffer_.stream();
  options_.allocator = this;
}

// The packed arrays lie at the same offsets in the pinned buffer and on the device, inputs first,
// so that one copy takes those up.
Dispatch StagingWorker::send(const Window& window, std::vector<Array> targets) {
  piece_.window = window;
  piece_.outputs = targets_ = std::move(targets);
  used_ = 0;
  std::size_t input_bytes = 0;
  for (const ArrayCopy& array_copy : copies_) {
    if (array_copy.way != ArrayCopy::Way::Packed) continue;
    place(array_copy);
    if (!array_copy.is_input()) continue;
    host::pack(whole_.array(array_copy.argument), window, buffer_.pinned() + offset_of(array_copy));
    input_bytes = used_;
  }
  if (input_bytes > 0) copy(memory_.data(), buffer_.pinned(), input_bytes, buffer_.stream());
  for (const ArrayCopy& array_copy : copies_) {
    if (array_copy.way != ArrayCopy::Way::Direct) continue;
    place(array_copy);
    if (array_copy.is_input()) copy_directly(array_copy);
  }

  const Dispatch dispatch = run(prepare(executable_, piece_, options_), options_.stream);

  for (const ArrayCopy& array_copy : copies_) {
    if (array_copy.is_input()) continue;
    if (array_copy.way == ArrayCopy::Way::Direct) {
      copy_directly(array_copy);
      continue;
    }
    const std::size_t offset = offset_of(array_copy);
    copy(buffer_.pinned() + offset, &memory_[offset],
         window_of(array_copy).rows() * piece_.array(array_copy.argument).element_bytes,
         buffer_.stream());
  }
  return dispatch;
}

std::int64_t StagingWorker::receive() {
  if (targets_.empty()) return 0;
  wait_for(buffer_.stream());
  for (const ArrayCopy& array_copy : copies_) {
    if (array_copy.way != ArrayCopy::Way::Packed || array_copy.is_input()) continue;
    host::unpack(buffer_.pinned() + offset_of(array_copy), window_of(array_copy),
                 targets_[array_copy.argument.index]);
  }
  targets_.clear();
  return piece_.window.rows();
}

void* StagingWorker::allocate(std::size_t bytes, Stream /*stream*/) {
  if (padded(bytes) > memory_.size() - used_) {
    throw Error{ErrorKind::OutOfMemory, "the formula needs more device memory than working_bytes"};
  }
  return memory_.data() + std::exchange(used_, used_ + padded(bytes));
}

Window StagingWorker::window_of(const ArrayCopy& array_copy) const {
  return array_copy.is_input() ? piece_.window : piece_.window.folded(piece_.folding);
}

std::size_t StagingWorker::offset_of(const ArrayCopy& array_copy) const {
  const Window window = window_of(array_copy);
  return piece_.array(array_copy.argument).address_at(window.first_line, window.first_column) -
         std::bit_cast<std::uint64_t>(memory_.data());
}

void StagingWorker::place(const ArrayCopy& array_copy) {
  const Window window = window_of(array_copy);
  Array& array = piece_.array(array_copy.argument);
  const std::int64_t line_bytes = window.columns * array.element_bytes;
  array.address = std::bit_cast<std::uint64_t>(allocate(window.lines * line_bytes, nullptr)) -
                  window.first_line * line_bytes - window.first_column * array.element_bytes;
  array.on_host = false;
  array.lines = {{window.lines, line_bytes}};
  array.columns = {{window.columns, array.element_bytes}};
}

void StagingWorker::copy_directly(const ArrayCopy& array_copy) {
  const Window& window = piece_.window;
  const auto lines_of = [&](const Array& array) {
    return Lines{std::bit_cast<void*>(array.address_at(window.first_line, window.first_column)),
                 static_cast<std::size_t>(window.lines > 1 ? array.lines[0].stride : 0)};
  };
  const Array& staged = piece_.array(array_copy.argument);
  const Lines on_device = lines_of(staged);
  const Lines on_host = lines_of(whole_.array(array_copy.argument));
  copy_lines(array_copy.is_input() ? on_device : on_host,
             array_copy.is_input() ? on_host : on_device, window.lines,
             window.columns * staged.element_bytes, buffer_.stream());
}

}  // namespace cuexpr::cuda
