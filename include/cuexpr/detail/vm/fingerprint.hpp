// An interpreter compiled from these headers must not run bytecode from a library that was built
// from other ones.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>
#include <cuexpr/detail/vm/job.hpp>
#include <cuexpr/detail/vm/mapping.hpp>
#include <cuexpr/version.hpp>

#include <cstdint>

namespace cuexpr::detail {

/// A hash of the release, the opcode tables and the sizes of what a kernel is passed.
inline constexpr std::uint64_t fingerprint = [] {
  std::uint64_t hash = 0xcbf29ce484222325U;
  const auto mix = [&hash](auto... values) {
    ((hash = (hash ^ static_cast<std::uint64_t>(values)) * 0x100000001b3U), ...);
  };
  mix(CUEXPR_VERSION_MAJOR, CUEXPR_VERSION_MINOR, CUEXPR_VERSION_PATCH, sizeof(Instruction),
      sizeof(kernels::Job), sizeof(Tiling), sizeof(ArrayMap), fold_count);
  for (const Operation& row : operations) {
    for (const char letter : row.label) mix(letter);
  }
  for (const HandlerTable* table : {&handler_table<4>, &handler_table<8>}) {
    for (const Handler& handler : table->handlers) {
      mix(handler.action, handler.storage, handler.first.op, handler.first.type, handler.first.form,
          handler.second.op, handler.second.form);
    }
  }
  return hash;
}();

/// Throws unless the library was built with this fingerprint.
void require_fingerprint(std::uint64_t of_headers);

}  // namespace cuexpr::detail
