#include "compiler/codegen/opcodes.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace cuexpr::compiler {
namespace {

using detail::Handler;
using detail::HandlerTable;
using detail::Opcode;

/// Never 0, which marks an empty bucket. GCC 12 writes out a constant's untouched elements as
/// zeros, whatever their initialisers say.
constexpr std::uint64_t key_of(const Handler& handler) {
  return ~std::bit_cast<std::uint64_t>(handler);
}

struct Entry {
  std::uint64_t key = 0;
  Opcode opcode = 0;
};

/// Open addressing, and never more than a quarter full.
constexpr unsigned bucket_bits = 10;
using Buckets = std::array<Entry, 1U << bucket_bits>;

/// Where `key` is, or where it would go.
constexpr std::size_t bucket_of(const Buckets& buckets, std::uint64_t key) {
  std::size_t index = key * 0x9e3779b97f4a7c15U >> (64 - bucket_bits);
  while (buckets[index].key != key && buckets[index].key != 0) {
    index = (index + 1) % buckets.size();
  }
  return index;
}

template <int CellBytes>
constexpr Buckets opcode_buckets = [] {
  constexpr const HandlerTable& table = detail::handler_table<CellBytes>;
  Buckets buckets{};
  for (int index = 0; index < table.count; ++index) {
    const std::uint64_t key = key_of(table.handlers[index]);
    buckets[bucket_of(buckets, key)] = {key,
                                        static_cast<Opcode>(index * detail::entries_in_handler)};
  }
  return buckets;
}();

}  // namespace

std::optional<Opcode> find_opcode(const Handler& handler, int cell_bytes) {
  const Buckets& buckets = cell_bytes == 4 ? opcode_buckets<4> : opcode_buckets<8>;
  const Entry& entry = buckets[bucket_of(buckets, key_of(handler))];
  return entry.key == key_of(handler) ? std::optional{entry.opcode} : std::nullopt;
}

const Handler& handler_of(Opcode opcode, int cell_bytes) {
  const HandlerTable& table = cell_bytes == 4 ? detail::handler_table<4> : detail::handler_table<8>;
  return table.handlers[opcode / detail::entries_in_handler];
}

}  // namespace cuexpr::compiler
