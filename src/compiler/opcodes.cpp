#include "compiler/opcodes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace cuexpr::compiler {
namespace {

using detail::Handler;
using detail::HandlerTable;
using detail::Opcode;

constexpr std::uint64_t key_of(const Handler& handler) {
  return std::bit_cast<std::uint64_t>(handler);
}

using Entry = std::pair<std::uint64_t, Opcode>;

template <int CellBytes>
constexpr auto sorted_entries = [] {
  constexpr const HandlerTable& table = detail::handler_table<CellBytes>;
  std::array<Entry, table.count> entries;
  for (int index = 0; index < table.count; ++index) {
    entries[index] = {key_of(table.handlers[index]), index * detail::entries_in_handler};
  }
  std::ranges::sort(entries);
  return entries;
}();

template <int CellBytes>
std::optional<Opcode> find(std::uint64_t key) {
  const auto& entries = sorted_entries<CellBytes>;
  const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::first);
  if (found == entries.end() || found->first != key) return std::nullopt;
  return found->second;
}

}  // namespace

std::optional<Opcode> find_opcode(const Handler& handler, int cell_bytes) {
  return cell_bytes == 4 ? find<4>(key_of(handler)) : find<8>(key_of(handler));
}

const Handler& handler_of(Opcode opcode, int cell_bytes) {
  const HandlerTable& table = cell_bytes == 4 ? detail::handler_table<4> : detail::handler_table<8>;
  return table.handlers[opcode / detail::entries_in_handler];
}

}  // namespace cuexpr::compiler
