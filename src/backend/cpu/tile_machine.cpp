#include "backend/cpu/tile_machine.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "backend/cpu/transfers.hpp"
#include "compiler/types/promotion.hpp"

namespace cuexpr::cpu {
namespace {

using detail::Action;
using detail::Instruction;
using detail::no_slot;
using detail::Slot;
using detail::Storage;
using detail::TransferCall;

/// Larger outputs would not stay in the caches anyway.
constexpr double least_streamed_bytes = 32 << 20;
/// Smaller inputs are likely to be in them already.
constexpr double least_prefetched_bytes = 4 << 20;

/// An instruction that gives a result writes it straight to the slot in which the next saves it.
Slot destination_before(const Instruction& next) {
  return (next.opcode & detail::saves_bit) != 0 ? next.save : no_slot;
}

}  // namespace

TileMachine::TileMachine(const compiler::Program& program, const compiler::Arguments& arguments,
                         const Instruction* code, const Partition& partition, Reducer& reducer)
    : program_(program),
      arguments_(arguments),
      code_(code),
      reducer_(reducer),
      cell_bytes_(program.bytecode.cell_bytes),
      handlers_(cell_bytes_ == 4 ? detail::handler_table<4>.handlers
                                 : detail::handler_table<8>.handlers),
      loops_(loop_table(cell_bytes_)),
      cell_storage_(cell_bytes_ == 4 ? Storage::Bits32 : Storage::Bits64),
      // Otherwise the store of one output could change an input that is still to be stored.
      reads_in_place_(!program.signature.stores_last || arguments.outputs.size() == 1),
      streams_(!program.signature.stores_last && !partition.is_transposed &&
               static_cast<double>(arguments.window.rows()) * program.bytes_written >=
                   least_streamed_bytes),
      prefetches_(static_cast<double>(arguments.window.rows()) * program.bytes_read >=
                  least_prefetched_bytes),
      buffer_bytes_(partition.slot_rows * cell_bytes_),
      scratch_((std::size_t{1} + program.bytecode.slots + program.bytecode.spills) * buffer_bytes_ /
               sizeof(CacheLine)),
      bands_(program, arguments, partition) {}

void TileMachine::run(const Tile& tile) {
  tile_ = tile;
  rows_ = static_cast<unsigned>(tile.window.rows());
  if (prefetches_) prefetcher_.begin_tile();
  fetch();
  for (const Instruction* at = code_ + program_.bytecode.fetches;;) {
    const Instruction& instruction = *at++;
    if (prefetches_) prefetcher_.step();
    if ((instruction.opcode & detail::saves_bit) != 0 && slots_[instruction.save] != accumulator_) {
      std::memcpy(claim(instruction.save), accumulator_, tile_bytes());
    }
    if ((instruction.opcode & detail::loads_bit) != 0) accumulator_ = slots_[instruction.load];

    const detail::Opcode index = instruction.opcode / detail::entries_in_handler;
    const detail::Handler& handler = handlers_[index];
    if (const Loop loop = loops_.of_handler[index]) {
      const std::byte* const first = slots_[instruction.operand];
      const std::byte* const second =
          slots_[handler.action == Action::Pair ? (at++)->operand : instruction.second];
      std::byte* result = output_stored_by(*at);
      if (result == nullptr) result = claim(destination_before(*at));
      loop(result, accumulator_, first, second, &instruction, rows_);
      accumulator_ = result;
    } else if (handler.action == Action::End) {
      return;
    } else {
      run_other(instruction, handler);
    }
  }
}

std::byte* TileMachine::output_stored_by(const Instruction& next) const {
  const detail::Handler& handler = handlers_[next.opcode / detail::entries_in_handler];
  const bool stores_cells = handler.action == Action::Store && handler.storage == cell_storage_ &&
                            next.opcode % detail::entries_in_handler == 0;
  if (!stores_cells || streams_ || program_.signature.stores_last ||
      rows_ != in_whole_groups(rows_) || next.value % cell_bytes_ != 0)
    return nullptr;
  return host::memory_at(plain_runs(next.value, cell_bytes_).address);
}

void TileMachine::fetch() {
  const compiler::Bytecode& bytecode = program_.bytecode;
  for (int index = 0; index < bytecode.fetches; ++index) {
    const Instruction& fetch = code_[index];
    if (index >= bytecode.fetches - bytecode.gathers) {
      transfer(fetch.save, std::bit_cast<TransferCall>(fetch.value));
    } else if (fetch.save != no_slot) {
      read(plain_runs(fetch.value, cell_bytes_), cell_storage_, fetch.save);
    }
  }
}

void TileMachine::run_other(const Instruction& instruction, const detail::Handler& handler) {
  const std::uint64_t first_spill = program_.bytecode.slots + 1;
  switch (handler.action) {
    case Action::Cold: {
      const auto call =
          std::bit_cast<detail::ColdCall>(static_cast<std::uint32_t>(instruction.value));
      const std::byte* const first = slots_[instruction.operand];
      const std::byte* const second = slots_[instruction.second];
      loops_.of_cold[static_cast<int>(call.op)][static_cast<int>(call.type)](
          claim(call.result), first, second, nullptr, &instruction, rows_);
      break;
    }
    case Action::User: call_user(std::bit_cast<detail::UserCall>(instruction.value)); break;
    case Action::Transfer:
      transfer(instruction.operand, std::bit_cast<TransferCall>(instruction.value));
      break;
    case Action::Spread: {
      const std::byte* const rows = slots_[instruction.operand];
      std::byte* const result = claim(destination_before((&instruction)[1]));
      reducer_.spread(std::bit_cast<detail::SpreadCall>(instruction.value), rows, result,
                      tile_.window);
      accumulator_ = result;
      break;
    }
    case Action::Load: {
      const Slot slot = destination_before((&instruction)[1]);
      read(plain_runs(instruction.value, compiler::element_bytes(handler.storage)), handler.storage,
           slot);
      accumulator_ = slots_[slot];
      break;
    }
    case Action::LookUp: {
      const std::byte* const positions = accumulator_;
      std::byte* const result = claim(destination_before((&instruction)[1]));
      look_up(instruction.value, handler.storage, cell_bytes_, positions, result, rows_);
      accumulator_ = result;
      break;
    }
    case Action::Store:
      write(accumulator_, handler.storage,
            plain_runs(instruction.value, compiler::element_bytes(handler.storage)));
      break;
    case Action::Spill:
      std::memcpy(buffer(first_spill + instruction.value), slots_[instruction.operand],
                  tile_bytes());
      break;
    case Action::Reload:
      if (accumulator_ == buffer(instruction.operand)) {
        std::memcpy(buffer(no_slot), accumulator_, tile_bytes());
        accumulator_ = buffer(no_slot);
      }
      std::memcpy(claim(instruction.operand), buffer(first_spill + instruction.value),
                  tile_bytes());
      break;
    default: break;
  }
}

void TileMachine::call_user(detail::UserCall call) {
  const void* const operands[] = {slots_[call.operands[0]], slots_[call.operands[1]],
                                  slots_[call.operands[2]]};
  program_.typed.graph.functions()->functions[call.function].compute(
      call.in_double != 0, cell_bytes_, operands, claim(call.result), static_cast<int>(rows_));
}

void TileMachine::transfer(Slot slot, TransferCall call) {
  using enum TransferCall::Kind;
  const compiler::Argument argument = program_.bytecode.mapped[call.array];
  if (call.kind == Reduce) return reducer_.add(argument.index, call, slots_[slot], tile_);
  if (bands_.holds(call.array))
    return read(bands_.runs_of(call.array, tile_.window), call.storage, slot);
  host::for_each_runs(arguments_.array(argument), tile_.window, [&](const host::StridedRuns& runs) {
    if (call.kind == Gather) {
      read(runs, call.storage, slot);
    } else {
      write(slots_[slot], call.storage, runs);
    }
  });
}

void TileMachine::read(const host::StridedRuns& runs, Storage storage, Slot slot) {
  if (prefetches_) prefetcher_.note_read(runs, compiler::element_bytes(storage));
  const bool is_like_a_slot = storage == cell_storage_ && runs.has_dense_runs(cell_bytes_) &&
                              runs.inner.count == in_whole_groups(rows_) &&
                              (runs.address & (cell_bytes_ - 1)) == 0;
  if (is_like_a_slot && reads_in_place_) {
    slots_[slot] = host::memory_at(runs.address);
  } else {
    gather(runs, storage, cell_bytes_, claim(slot));
  }
}

void TileMachine::write(const std::byte* cells, Storage storage, host::StridedRuns runs) const {
  // In a program that spreads, an output may have one element for each line.
  if (runs.outer.stride == 0) runs.outer.count = 1;
  if (runs.inner.stride == 0) runs.inner = std::exchange(runs.outer, {});
  constexpr std::size_t least_run_bytes = 8 * host::cache_line_bytes;
  const std::size_t run_bytes = runs.inner.count * cell_bytes_;
  if (storage != cell_storage_ || !runs.has_dense_runs(cell_bytes_) ||
      run_bytes < least_run_bytes) {
    return scatter(cells, cell_bytes_, storage, runs);
  }
  runs.for_each_run([&](std::uint64_t address, std::int64_t row) {
    if (host::memory_at(address) == cells + row * cell_bytes_) return;
    if (streams_) {
      host::copy_streaming(host::memory_at(address), cells + row * cell_bytes_, run_bytes);
    } else {
      std::memmove(host::memory_at(address), cells + row * cell_bytes_, run_bytes);
    }
  });
}

host::StridedRuns TileMachine::plain_runs(std::uint64_t address, std::int64_t element_bytes) const {
  const compiler::Window& tile = tile_.window;
  const std::int64_t first_row = tile.first_column - arguments_.window.first_column;
  return {.address = address + first_row * element_bytes,
          .outer{},
          .inner{tile.columns, element_bytes, 1}};
}

}  // namespace cuexpr::cpu
