#include "textbook.hpp"

#include "one_row.cuh"
#include "textbook_row.hpp"

namespace compare::textbook {
namespace {

// The bound keeps the rarest functions' need for registers from costing every formula its threads.
template <class Cell>
__global__ void __launch_bounds__(block_size, 4)
    interpret(const Instruction* __restrict__ code, int length, void* output, int result_bytes,
              std::size_t rows) {
  const std::size_t row = this_row();
  if (row >= rows) return;
  const Cell result = run_row<Cell>(code, length, row);
  if (result_bytes == 1) {
    static_cast<std::uint8_t*>(output)[row] = static_cast<std::uint8_t>(result);
  } else if (result_bytes == 4) {
    static_cast<std::uint32_t*>(output)[row] = static_cast<std::uint32_t>(result);
  } else {
    static_cast<std::uint64_t*>(output)[row] = result;
  }
}

auto kernel_for(int cell_bytes) {
  return cell_bytes == 4 ? &interpret<detail::UInt32> : &interpret<detail::UInt64>;
}

}  // namespace

void Machine::run(void* output, std::size_t rows) const {
  launch(kernel_for(cell_bytes_), rows, code_.data(), static_cast<int>(code_.size()), output,
         result_bytes_, rows);
}

int Machine::registers() const { return suite::registers_of(kernel_for(cell_bytes_)); }

}  // namespace compare::textbook
