#include "cuda/bundles.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "compiler/opcodes.hpp"
#include "host/threads.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Member;
using detail::Instruction;

/// A member, and where it goes.
struct Hand {
  const Member* member;
  std::int64_t cost;
  int own_slots;
  std::uint32_t steps;
  std::uint32_t sums;
  int first_own_slot = 0;
  std::uint32_t bundle = 0;
  std::uint32_t first_step = 0;
  std::uint32_t first_sum = 0;
};

Hand hand_of(const Member* member) {
  constexpr int dispatch_cost = 2;
  const compiler::Program& program = *member->program;
  const compiler::Bytecode& bytecode = program.bytecode;
  const auto steps = static_cast<std::uint32_t>(bytecode.code.size() - bytecode.fetches - 1);
  return {member, program.cost + std::int64_t{dispatch_cost} * steps,
          std::max(bytecode.slots - program.signature.shared_slots, 0), steps,
          static_cast<std::uint32_t>(bytecode.mapped.size())};
}

/// Cuts the hands into a part of about equal cost for each warp. They come with the neediest
/// first, so one that needs many slots costs the block those only once.
std::vector<std::span<Hand>> cut_for_warps(std::span<Hand> hands, int warps) {
  const auto add_cost = [](std::int64_t sum, const Hand& hand) { return sum + hand.cost; };
  std::int64_t left = std::accumulate(hands.begin(), hands.end(), std::int64_t{0}, add_cost);
  std::vector<std::span<Hand>> parts;
  for (; !hands.empty(); --warps) {
    std::int64_t cost = 0;
    std::size_t count = 0;
    do {
      cost += hands[count++].cost;
    } while (count < hands.size() && cost + hands[count].cost / 2 <= left / warps);
    parts.push_back(hands.first(count));
    hands = hands.subspan(count);
    left -= cost;
  }
  return parts;
}

/// Gives each hand its bundle and its slots.
void deal(std::span<Hand> hands, int shared_slots, BundleRoom room, Bundles& bundles) {
  namespace tuning = kernels::batch_tuning;
  std::ranges::sort(hands, std::greater{},
                    [](const Hand& hand) { return std::pair{hand.own_slots, hand.cost}; });
  std::vector<std::span<Hand>> parts;
  for (int warps = tuning::most_warps; parts.empty() || bundles.slots > room.most_slots; --warps) {
    parts = cut_for_warps(hands, warps);
    bundles.slots = shared_slots;
    for (const std::span<Hand> part : parts) bundles.slots += part.front().own_slots;
  }
  bundles.warps = static_cast<int>(parts.size());

  // Long bundles share the cost of staging and even out, but few rows need many blocks.
  const std::int64_t for_a_warp = (std::ssize(hands) - 1) / bundles.warps + 1;
  const std::int64_t length = std::clamp<std::int64_t>(
      for_a_warp * room.tiles / tuning::enough_blocks, 1, tuning::most_members_in_bundle);
  bundles.groups = static_cast<int>((for_a_warp - 1) / length + 1);

  int first_own_slot = shared_slots;
  const auto groups = static_cast<std::uint32_t>(bundles.groups);
  for (std::uint32_t warp = 0; warp < parts.size(); ++warp) {
    const std::span<Hand> part = parts[warp];
    const int own_slots = part.front().own_slots;
    std::ranges::stable_sort(part, std::greater{}, &Hand::cost);
    for (std::uint32_t index = 0; index < part.size(); ++index) {
      const bool goes_back = index / groups % 2 != 0;
      const std::uint32_t group = goes_back ? groups - 1 - index % groups : index % groups;
      part[index].bundle = group * bundles.warps + warp;
      part[index].first_own_slot = first_own_slot;
    }
    first_own_slot += own_slots;
  }
}

/// Gives each hand its place in the code and among the sums.
void lay_out(std::span<Hand> hands, Bundles& bundles) {
  const auto count = static_cast<std::size_t>(bundles.groups) * bundles.warps;
  std::vector<std::uint32_t> steps(count + 1);
  std::vector<std::uint32_t> sums(count + 1);
  std::size_t all_steps = count;
  for (Hand& hand : hands) {
    hand.first_step = std::exchange(steps[hand.bundle], steps[hand.bundle] + hand.steps);
    hand.first_sum = std::exchange(sums[hand.bundle], sums[hand.bundle] + hand.sums);
    all_steps += hand.steps;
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
  for (Hand& hand : hands) {
    hand.first_step += bundles.starts[hand.bundle].code_offset / sizeof(Instruction);
    hand.first_sum += bundles.starts[hand.bundle].first_sum;
  }
}

void link_hand(const Hand& hand, Instruction* code, std::uint32_t* sum_places) {
  using Kind = compiler::Argument::Kind;
  const Member& member = *hand.member;
  const compiler::Bytecode& bytecode = member.program->bytecode;
  const int shared_slots = member.program->signature.shared_slots;
  const auto move = [&](detail::Slot& slot) {
    if (slot > shared_slots) slot += hand.first_own_slot - shared_slots;
  };
  for (std::uint32_t step = 0; step < hand.steps; ++step) {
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
      call.array += hand.first_sum;
      sum_places[call.array] = member.first_output + output;
      instruction.value = std::bit_cast<std::uint64_t>(call);
    }
    for (detail::Slot* slot :
         {&instruction.save, &instruction.load, &instruction.operand, &instruction.second}) {
      move(*slot);
    }
    code[step] = instruction;
  }
  for (const auto& [instruction, argument] : bytecode.patches) {
    if (std::cmp_less(instruction, bytecode.fetches)) continue;
    detail::UInt64& value = code[instruction - bytecode.fetches].value;
    if (argument.kind == Kind::Uniform) value = member.uniforms[argument.index];
    if (argument.kind == Kind::Input) value = member.columns[argument.index];
    if (argument.kind == Kind::Output) value = member.first_output + argument.index;
  }
}

}  // namespace

Bundles make_bundles(std::span<const Member* const> members, BundleRoom room, int threads) {
  constexpr std::size_t grain = 256;
  const compiler::Program& any = *members.front()->program;
  Bundles bundles;
  std::vector<Hand> hands;
  hands.reserve(members.size());
  for (const Member* member : members) {
    hands.push_back(hand_of(member));
    bundles.spills = std::max(bundles.spills, member->program->bytecode.spills);
  }
  deal(hands, any.signature.shared_slots, room, bundles);
  lay_out(hands, bundles);

  auto* const code = reinterpret_cast<Instruction*>(bundles.code.get());
  host::share_out(hands.size(), grain, threads, [&](std::size_t index, int /*thread*/) {
    link_hand(hands[index], code + hands[index].first_step, bundles.sum_places.data());
  });
  for (const kernels::Bundle& next : std::span{bundles.starts}.subspan(1)) {
    code[next.code_offset / sizeof(Instruction) - 1] = any.bytecode.code.back();
  }
  return bundles;
}

}  // namespace cuexpr::cuda
