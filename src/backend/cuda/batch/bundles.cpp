#include "backend/cuda/batch/bundles.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "backend/host/threads.hpp"
#include "compiler/codegen/opcodes.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::BatchProgram;
using detail::Instruction;

/// An entry, and where it goes.
struct Placement {
  const BatchProgram* entry;
  std::int64_t cost;
  int own_slots;
  std::uint32_t steps;
  std::uint32_t sums;
  int first_own_slot = 0;
  std::uint32_t bundle = 0;
  std::uint32_t first_step = 0;
  std::uint32_t first_sum = 0;
};

Placement placement_of(const BatchProgram* entry) {
  constexpr int dispatch_cost = 2;
  const compiler::Program& program = *entry->program;
  const compiler::Bytecode& bytecode = program.bytecode;
  const auto steps = static_cast<std::uint32_t>(bytecode.code.size() - bytecode.fetches - 1);
  return {entry, program.cost + std::int64_t{dispatch_cost} * steps,
          std::max(bytecode.slots - program.signature.shared_slots, 0), steps,
          static_cast<std::uint32_t>(bytecode.mapped.size())};
}

/// Cuts the placements into a part of about equal cost for each warp. They come with the neediest
/// first, so one that needs many slots costs the block those only once.
std::vector<std::span<Placement>> cut_for_warps(std::span<Placement> placements, int warps) {
  const auto add_cost = [](std::int64_t sum, const Placement& placement) {
    return sum + placement.cost;
  };
  std::int64_t left =
      std::accumulate(placements.begin(), placements.end(), std::int64_t{0}, add_cost);
  std::vector<std::span<Placement>> parts;
  for (; !placements.empty(); --warps) {
    std::int64_t cost = 0;
    std::size_t count = 0;
    do {
      cost += placements[count++].cost;
    } while (count < placements.size() && cost + placements[count].cost / 2 <= left / warps);
    parts.push_back(placements.first(count));
    placements = placements.subspan(count);
    left -= cost;
  }
  return parts;
}

/// Gives each placement its bundle and its slots.
void deal(std::span<Placement> placements, int shared_slots, BundleRoom room, Bundles& bundles) {
  namespace tuning = kernels::batch_tuning;
  std::ranges::sort(placements, std::greater{}, [](const Placement& placement) {
    return std::pair{placement.own_slots, placement.cost};
  });
  std::vector<std::span<Placement>> parts;
  for (int warps = tuning::most_warps; parts.empty() || bundles.slots > room.most_slots; --warps) {
    parts = cut_for_warps(placements, warps);
    bundles.slots = shared_slots;
    for (const std::span<Placement> part : parts) bundles.slots += part.front().own_slots;
  }
  bundles.warps = static_cast<int>(parts.size());

  // Long bundles share the cost of staging and even out, but few rows need many blocks.
  const std::int64_t for_a_warp = (std::ssize(placements) - 1) / bundles.warps + 1;
  const std::int64_t length = std::clamp<std::int64_t>(
      for_a_warp * room.tiles / tuning::enough_blocks, 1, tuning::most_programs_in_bundle);
  bundles.groups = static_cast<int>((for_a_warp - 1) / length + 1);

  int first_own_slot = shared_slots;
  const auto groups = static_cast<std::uint32_t>(bundles.groups);
  for (std::uint32_t warp = 0; warp < parts.size(); ++warp) {
    const std::span<Placement> part = parts[warp];
    const int own_slots = part.front().own_slots;
    std::ranges::stable_sort(part, std::greater{}, &Placement::cost);
    for (std::uint32_t index = 0; index < part.size(); ++index) {
      const bool goes_back = index / groups % 2 != 0;
      const std::uint32_t group = goes_back ? groups - 1 - index % groups : index % groups;
      part[index].bundle = group * bundles.warps + warp;
      part[index].first_own_slot = first_own_slot;
    }
    first_own_slot += own_slots;
  }
}

/// Gives each placement its place in the code and among the sums.
void lay_out(std::span<Placement> placements, Bundles& bundles) {
  const auto count = static_cast<std::size_t>(bundles.groups) * bundles.warps;
  std::vector<std::uint32_t> steps(count + 1);
  std::vector<std::uint32_t> sums(count + 1);
  std::size_t all_steps = count;
  for (Placement& placement : placements) {
    placement.first_step =
        std::exchange(steps[placement.bundle], steps[placement.bundle] + placement.steps);
    placement.first_sum =
        std::exchange(sums[placement.bundle], sums[placement.bundle] + placement.sums);
    all_steps += placement.steps;
  }
  bundles.code_bytes = all_steps * sizeof(Instruction);
  if (bundles.code_bytes > std::numeric_limits<std::uint32_t>::max()) {
    throw Error{ErrorKind::Limit, "the batch's code exceeds the limit of 4 GiB",
                "split it into several batches"};
  }
  bundles.code = std::make_unique_for_overwrite<std::byte[]>(bundles.code_bytes);

  kernels::Bundle next{};
  for (std::size_t bundle = 0; bundle <= count; ++bundle) {
    bundles.starts.push_back(next);
    next.code_offset += (steps[bundle] + 1) * sizeof(Instruction);
    next.first_sum += sums[bundle];
  }
  bundles.sum_places.resize(next.first_sum);
  for (Placement& placement : placements) {
    placement.first_step += bundles.starts[placement.bundle].code_offset / sizeof(Instruction);
    placement.first_sum += bundles.starts[placement.bundle].first_sum;
  }
}

void link_placement(const Placement& placement, Instruction* code, std::uint32_t* sum_places) {
  using Kind = compiler::Argument::Kind;
  const BatchProgram& entry = *placement.entry;
  const compiler::Bytecode& bytecode = entry.program->bytecode;
  const int shared_slots = entry.program->signature.shared_slots;
  const auto move = [&](detail::Slot& slot) {
    if (slot > shared_slots) slot += placement.first_own_slot - shared_slots;
  };
  for (std::uint32_t step = 0; step < placement.steps; ++step) {
    Instruction instruction = bytecode.code[bytecode.fetches + step];
    const detail::Handler& handler = compiler::handler_of(instruction.opcode, bytecode.cell_bytes);
    if (handler.action == detail::Action::Pair) {
      // Every warp is at another handler, and with the pairs' they overflow the instruction cache.
      const detail::Handler alone{detail::Action::Compute, {}, handler.first};
      instruction.opcode = compiler::find_opcode(alone, bytecode.cell_bytes).value() +
                           instruction.opcode % detail::entries_in_handler;
    } else if (handler.action == detail::Action::Cold) {
      auto call = std::bit_cast<detail::ColdCall>(static_cast<std::uint32_t>(instruction.value));
      move(call.result);
      instruction.value = std::bit_cast<std::uint32_t>(call);
    } else if (handler.action == detail::Action::Transfer) {
      auto call = std::bit_cast<detail::TransferCall>(instruction.value);
      const std::uint32_t output = bytecode.mapped[call.array].index;
      call.array += placement.first_sum;
      sum_places[call.array] = entry.first_output + output;
      instruction.value = std::bit_cast<std::uint64_t>(call);
    }
    for (detail::Slot* slot :
         {&instruction.save, &instruction.load, &instruction.operand, &instruction.second}) {
      move(*slot);
    }
    code[step] = instruction;
  }
  for (const auto& [instruction, argument] : bytecode.relocations) {
    if (std::cmp_less(instruction, bytecode.fetches)) continue;
    detail::UInt64& value = code[instruction - bytecode.fetches].value;
    if (argument.kind == Kind::Uniform) value = entry.uniforms[argument.index];
    if (argument.kind == Kind::Input) value = entry.columns[argument.index];
    if (argument.kind == Kind::Output) value = entry.first_output + argument.index;
  }
}

}  // namespace

Bundles make_bundles(std::span<const BatchProgram* const> entries, BundleRoom room, int threads) {
  constexpr std::size_t grain = 256;
  const compiler::Program& any = *entries.front()->program;
  Bundles bundles;
  std::vector<Placement> placements;
  placements.reserve(entries.size());
  for (const BatchProgram* entry : entries) {
    placements.push_back(placement_of(entry));
    bundles.spills = std::max(bundles.spills, entry->program->bytecode.spills);
  }
  deal(placements, any.signature.shared_slots, room, bundles);
  lay_out(placements, bundles);

  auto* const code = reinterpret_cast<Instruction*>(bundles.code.get());
  host::share_out(placements.size(), grain, threads, [&](std::size_t index, int /*thread*/) {
    link_placement(placements[index], code + placements[index].first_step,
                   bundles.sum_places.data());
  });
  for (const kernels::Bundle& next : std::span{bundles.starts}.subspan(1)) {
    code[next.code_offset / sizeof(Instruction) - 1] = any.bytecode.code.back();
  }
  return bundles;
}

}  // namespace cuexpr::cuda
