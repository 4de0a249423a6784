// Looks up the machines' handler tables, in both directions.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

#include <optional>

namespace cuexpr::compiler {

/// The opcode, without its save and load bits, or nothing if the machine has no such handler.
std::optional<detail::Opcode> find_opcode(const detail::Handler& handler, int cell_bytes);

const detail::Handler& handler_of(detail::Opcode opcode, int cell_bytes);

}  // namespace cuexpr::compiler
