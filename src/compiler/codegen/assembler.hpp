// Gives each value a slot, spilling when they run out, and writes the instructions.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

#include <cstdint>
#include <vector>

#include "compiler/codegen/selection.hpp"

namespace cuexpr::compiler {

/// Values beyond this many spill. One warp's slots then fit the shared memory of every GPU.
inline constexpr int most_slots = 24;

struct Relocation {
  std::uint32_t instruction = 0;
  Argument argument;
};

struct Bytecode {
  std::vector<detail::Instruction> code;  ///< The fetches first, and End last.
  std::vector<Relocation> relocations;
  std::vector<Argument> mapped;  ///< The arrays that TransferCalls name.
  int cell_bytes = 4;
  int fetches = 0;
  int gathers = 0;  ///< How many of the fetches, at their end, are of mapped arrays.
  int slots = 0;
  int spills = 0;
  int slot_accesses = 0;  ///< For each row.
  bool spreads = false;   ///< If so, every tile or block must have whole lines.

  void add(const detail::Instruction& instruction, Argument argument);
  void add_fetch(const Fetch& fetch, detail::Slot slot);
  /// Returns the `value` of an instruction that makes this call on `array`.
  Cell add_mapped(Argument array, detail::TransferCall call);
};

/// Uses up to `slots`, of which only fetches write the first `shared_slots`.
Bytecode assemble(const Selection& selection, int cell_bytes, int shared_slots = 0,
                  int slots = most_slots);

}  // namespace cuexpr::compiler
