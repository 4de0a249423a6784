#include "compiler/codegen/assembler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "compiler/codegen/opcodes.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Action;
using detail::Handler;
using detail::Instruction;
using detail::no_slot;
using detail::Slot;

using StepIndex = std::uint32_t;
constexpr StepIndex never = ~StepIndex{0};
constexpr std::uint32_t not_spilled = ~std::uint32_t{0};

class Assembler {
 public:
  Assembler(const Selection& selection, int cell_bytes, int shared_slots, int slots)
      : selection_(selection),
        shared_slots_(shared_slots),
        slots_(slots),
        values_(selection.value_count),
        later_reads_(selection.steps.size()) {
    bytecode_.cell_bytes = cell_bytes;
    bytecode_.code.reserve(selection.fetches.size() + selection.steps.size() + 1);
    bytecode_.relocations.reserve(bytecode_.code.capacity());
    occupants_.fill(no_node);
  }

  Bytecode run() && {
    find_next_reads();
    for (const Fetch& fetch : selection_.fetches) {
      bytecode_.add_fetch(fetch,
                          fetch.result == no_node ? no_slot : place(fetch.result, fetch.slot));
    }
    for (StepIndex index = 0; index < selection_.steps.size(); ++index) assemble_step(index);
    emit({Action::End}, {});
    return std::move(bytecode_);
  }

 private:
  struct Location {
    StepIndex next_read = never;
    std::uint32_t spill = not_spilled;
    Slot slot = no_slot;
  };

  /// When each of a step's values is next read.
  struct LaterReads {
    std::array<StepIndex, 3> of_operands;
    StepIndex of_result;
  };

  /// Leaves each fetched value's `next_read` at its first.
  void find_next_reads() {
    for (auto index = static_cast<StepIndex>(selection_.steps.size()); index-- > 0;) {
      const auto& reads = selection_.steps[index].reads;
      if (const ValueId result = selection_.steps[index].result; result != no_node)
        later_reads_[index].of_result = std::exchange(values_[result].next_read, never);
      std::ranges::transform(reads, later_reads_[index].of_operands.begin(), [this](ValueId value) {
        return value == no_node ? never : values_[value].next_read;
      });
      for (const ValueId value : reads) {
        if (value != no_node) values_[value].next_read = index;
      }
    }
  }

  void assemble_step(StepIndex index) {
    const Step& step = selection_.steps[index];
    std::array<Slot, 3> slots{};
    std::ranges::transform(step.reads, slots.begin(), [this](ValueId value) {
      return value == no_node ? no_slot : bring_back(value);
    });
    // A handler reads a row before it writes it, so a result can take an operand's slot.
    for (std::size_t which = 0; which < slots.size(); ++which) {
      if (step.reads[which] != no_node)
        advance(step.reads[which], later_reads_[index].of_operands[which]);
    }
    if (step.result != no_node) values_[step.result].next_read = later_reads_[index].of_result;

    if (step.handler.action == Action::Cold) {
      const detail::ColdCall call{step.handler.first.op, step.handler.first.type,
                                  place(step.result), 0};
      emit({Action::Cold},
           {.operand = slots[0], .second = slots[1], .value = std::bit_cast<detail::UInt32>(call)});
      return;
    }
    if (step.handler.action == Action::User) {
      std::ranges::replace(slots, no_slot, Slot{slots[0]});
      const detail::UserCall call{
          {slots[0], slots[1], slots[2]},
          place(step.result),
          static_cast<std::uint16_t>(detail::user_function_of(step.handler.first.op)),
          step.handler.first.type == Type::Float64};
      emit({Action::User}, {.value = std::bit_cast<detail::UInt64>(call)});
      return;
    }
    if (step.handler.action == Action::Transfer) {
      emit({Action::Transfer}, {.operand = step.result != no_node ? place(step.result) : slots[0],
                                .value = bytecode_.add_mapped(step.argument, step.transfer)});
      return;
    }
    bytecode_.spreads |= step.handler.action == Action::Spread;
    emit(step.handler,
         {.load = slots[0], .operand = slots[1], .second = slots[2], .value = step.value},
         step.argument);
    if (step.result != no_node && values_[step.result].next_read != never) {
      pending_save_ = place(step.result);
    }
  }

  Slot bring_back(ValueId value) {
    if (values_[value].slot == no_slot) {
      emit({Action::Reload}, {.operand = place(value), .value = values_[value].spill});
    }
    return values_[value].slot;
  }

  void advance(ValueId value, StepIndex next_read) {
    Location& location = values_[value];
    location.next_read = next_read;
    if (next_read != never) return;
    if (location.slot != no_slot) occupants_[location.slot - 1] = no_node;
    if (location.spill != not_spilled) free_spills_.push_back(location.spill);
    location = {};
  }

  Slot place(ValueId value, Slot wanted = no_slot) {
    const std::ranges::subrange own{occupants_.begin() + shared_slots_,
                                    occupants_.begin() + slots_};
    auto* occupant = wanted != no_slot ? &occupants_[wanted - 1] : std::ranges::find(own, no_node);
    if (wanted == no_slot && occupant == own.end()) {
      // Belady's rule: give up the value whose next use is furthest off.
      occupant = std::ranges::max_element(own, {},
                                          [this](ValueId held) { return values_[held].next_read; });
      evict(values_[*occupant]);
    }
    *occupant = value;
    const auto slot = static_cast<Slot>(occupant - occupants_.begin() + 1);
    bytecode_.slots = std::max<int>(bytecode_.slots, slot);
    return values_[value].slot = slot;
  }

  void evict(Location& location) {
    if (location.spill == not_spilled) {
      if (free_spills_.empty()) free_spills_.push_back(bytecode_.spills++);
      location.spill = free_spills_.back();
      free_spills_.pop_back();
      emit({Action::Spill}, {.operand = location.slot, .value = location.spill});
    }
    location.slot = no_slot;
  }

  void emit(const Handler& handler, Instruction instruction, Argument argument = {}) {
    instruction.save = std::exchange(pending_save_, no_slot);
    const int moves = (instruction.save != no_slot ? detail::saves_bit : 0) +
                      (instruction.load != no_slot ? detail::loads_bit : 0);
    instruction.opcode = find_opcode(handler, bytecode_.cell_bytes).value() + moves;
    const bool paired = moves == 0 && pair_with_previous(handler);
    previous_ = paired ? Handler{} : handler;
    bytecode_.add(instruction, argument);
  }

  bool pair_with_previous(const Handler& handler) {
    if (previous_.action != Action::Compute || handler.action != Action::Compute) return false;
    const auto pair =
        find_opcode({Action::Pair, {}, previous_.first, handler.first}, bytecode_.cell_bytes);
    detail::Opcode& opcode = bytecode_.code.back().opcode;
    if (pair) opcode = *pair + opcode % detail::entries_in_handler;
    return pair.has_value();
  }

  const Selection& selection_;
  int shared_slots_;
  int slots_;
  Bytecode bytecode_;
  std::vector<Location> values_;
  std::vector<LaterReads> later_reads_;
  std::array<ValueId, most_slots> occupants_{};
  std::vector<std::uint32_t> free_spills_;
  Slot pending_save_ = no_slot;  // for the next instruction, whichever that is
  Handler previous_;
};

}  // namespace

void Bytecode::add(const Instruction& instruction, Argument argument) {
  if (argument.kind != Argument::Kind::None) {
    relocations.push_back({static_cast<std::uint32_t>(code.size()), argument});
  }
  code.push_back(instruction);
  for (const Slot slot :
       {instruction.save, instruction.load, instruction.operand, instruction.second}) {
    if (slot != no_slot) ++slot_accesses;
  }
}

void Bytecode::add_fetch(const Fetch& fetch, Slot slot) {
  const Argument array{Argument::Kind::Input, fetch.input};
  if (fetch.mapped) {
    const Storage cells = cell_bytes == 4 ? Storage::Bits32 : Storage::Bits64;
    const detail::TransferCall call{0, detail::TransferCall::Kind::Gather, cells, {}, false};
    add({.save = slot, .value = add_mapped(array, call)}, {});
    ++gathers;
  } else {
    add({.save = slot}, array);
  }
  code.back().operand = static_cast<Slot>(fetch.element_bytes);
  ++fetches;
}

Cell Bytecode::add_mapped(Argument array, detail::TransferCall call) {
  call.array = static_cast<std::uint32_t>(mapped.size());
  for (int cell = 0; cell < cells_of(call.fold); ++cell, ++array.index) mapped.push_back(array);
  return std::bit_cast<Cell>(call);
}

Bytecode assemble(const Selection& selection, int cell_bytes, int shared_slots, int slots) {
  return Assembler{selection, cell_bytes, shared_slots, slots}.run();
}

}  // namespace cuexpr::compiler
