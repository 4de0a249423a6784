// The flattened form of an expression tree, from which a kernel builds objects. It has the layout
// of bytecode, fetches first, so that it is linked and uploaded in the same way. Each record comes
// after its children.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

namespace cuexpr::detail {

enum class TreeKind : std::uint8_t {
  Constant,   ///< `value`
  Load,       ///< the array at `value`
  LookUp,     ///< the table at `value`, at the position that the record before it gives
  Gather,     ///< the TransferCall in `value`, by way of the slot `operand`
  FromSlot,   ///< the slot `operand`
  FromSpill,  ///< spill cell number `value`
  Compute,    ///< an operation; each 16 bits of `value` say how far back an operand's record is
  // The statements, which run in order. The child of one is the record before it.
  ToSlot,
  ToSpill,
  Store,
  Transfer,  ///< a scatter or a reduction, with the fields of a Gather
  Start,     ///< the first record, with no child; `value` is the address of the objects
  End,       ///< the last record
};

/// What a record has in place of an opcode.
struct alignas(4) TreeTag {
  TreeKind kind;
  Op op;
  Type type;
  Storage storage;
};

/// The most operations from a statement down to a leaf. Each is a frame on the device's stack, so
/// a deeper formula is cut into several statements.
inline constexpr int most_tree_depth = 5;

}  // namespace cuexpr::detail
