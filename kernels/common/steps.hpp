// The handlers: what each opcode does to a thread's rows. The switch inlines them, the pointers
// strategy calls them through a table, and the virtual strategy's objects call them.
#pragma once

#include <cuexpr/detail/ops/meaning.hpp>
#include <cuexpr/detail/vm/bytecode.hpp>
#include <cuexpr/kernels/common/machine.hpp>

#ifdef __CUDA_ARCH__
#include <cuexpr/kernels/common/warp_math.cuh>
#endif

namespace cuexpr::detail {

/// `operands(chunk, a, b, c)` gives those of one chunk.
template <Op Which, Type T, class Layout, class Operands>
CUEXPR_INLINE void run_plain(Rows<Layout>& acc, const Operands& operands) {
  CUEXPR_UNROLL
  for (int chunk = 0; chunk < Layout::chunks; ++chunk) {
    typename Layout::Chunk a;
    typename Layout::Chunk b;
    typename Layout::Chunk c;
    operands(chunk, a, b, c);
    CUEXPR_UNROLL
    for (int item = 0; item < Layout::width; ++item) {
      acc.chunks[chunk].items[item] =
          compute<Which, T>(a.items[item], b.items[item], c.items[item]);
    }
  }
}

template <Op Which, Type T, Form Operands, class Layout, class AnyTile>
CUEXPR_INLINE void run_hot(Rows<Layout>& acc, const AnyTile& tile, const Decoded& instruction) {
  using Cell = typename Layout::Cell;
  const auto constant = static_cast<Cell>(instruction.value);
  constexpr bool reads_slot =
      Operands != Form::Acc && Operands != Form::AccConst && Operands != Form::ConstAcc;
  const auto* first_slot = reads_slot ? tile.slot(instruction.operand()) : nullptr;
  const auto* second_slot =
      Operands == Form::AccSlotSlot ? tile.slot(instruction.second()) : nullptr;
  using Chunk = typename Layout::Chunk;
  const auto operands = [&](int chunk, Chunk& a, Chunk& b, Chunk& c) {
    Chunk constants;
    CUEXPR_UNROLL
    for (Cell& cell : constants.items) cell = constant;
    const Chunk own = acc.chunks[chunk];
    Chunk other = constants;
    if constexpr (reads_slot) other = first_slot[chunk * Layout::lanes];
    constexpr bool is_reversed = Operands == Form::SlotAcc || Operands == Form::ConstAcc;
    a = is_reversed ? other : own;
    b = is_reversed || Operands == Form::Acc ? own
        : Operands == Form::AccConstSlot     ? constants
                                             : other;
    c = Operands == Form::AccConstSlot ? other : constants;
    if constexpr (Operands == Form::AccSlotSlot) c = second_slot[chunk * Layout::lanes];
  };
#ifdef __CUDA_ARCH__
  if constexpr (Which == Op::Sin || Which == Op::Cos) {
    run_sin_or_cos<Which, T>(acc);
  } else if constexpr ((Which == Op::Divide || Which == Op::Sqrt) && Layout::lanes > 1) {
    run_refined<Which, T>(acc, operands);
  } else
#endif
    run_plain<Which, T>(acc, operands);
}

template <Storage Kind, class Layout>
CUEXPR_INLINE void run_look_up(Rows<Layout>& rows, UInt64 table) {
  Rows<Layout>::for_each([&](int chunk, int item) {
    auto& cell = rows.chunks[chunk].items[item];
    cell = static_cast<typename Layout::Cell>(look_up<Kind>(table, static_cast<UInt32>(cell)));
  });
}

template <Op Which, Type T, int CellBytes>
inline constexpr bool is_cold_on =
    fits_machine(Which, T, CellBytes) && !is_hot_on(Which, T, CellBytes);

template <Op Which, Type T, int CellBytes>
inline constexpr bool has_handler_or_loop =
    fits_machine(Which, T, CellBytes) && handler_type(Which, T, CellBytes) == T;

/// Loops over the rows in slots, which needs one copy of an operation's code and few registers.
template <class Layout>
struct ColdLoop {
  using Chunk = typename Layout::Chunk;
  typename Layout::Slots slots;
  Decoded instruction;
  UInt32 result;

  template <Op Which, Type T>
  CUEXPR_INLINE void visit() const {
    if constexpr (is_cold_on<Which, T, Layout::cell_bytes>) {
      const Chunk* a = Layout::slot(slots, instruction.operand());
      const Chunk* b = arity_of<Which> > 1 ? Layout::slot(slots, instruction.second()) : a;
      Chunk* out = Layout::slot(slots, result);
      static_assert(arity_of<Which> <= 2, "an operation on three values must be hot");
      CUEXPR_NO_UNROLL
      for (int at = 0; at < Layout::chunks_in_tile; at += Layout::lanes) {
        if constexpr (cost_of<Which> <= 30) {
          Chunk cells = a[at];
          const Chunk others = b[at];
          CUEXPR_UNROLL
          for (int item = 0; item < Layout::width; ++item) {
            auto& cell = cells.items[item];
            cell = compute<Which, T>(cell, others.items[item], cell);
          }
          out[at] = cells;
        } else {
          CUEXPR_NO_UNROLL
          for (int item = 0; item < Layout::width; ++item) {
            const auto other = b[at].items[item];
            out[at].items[item] = compute<Which, T>(a[at].items[item], other, other);
          }
        }
      }
    }
  }
};

template <class Layout>
CUEXPR_NOINLINE void run_cold(typename Layout::Slots slots, UInt32 operands, UInt32 packed_call) {
  const auto call = bit_cast<ColdCall>(packed_call);
  const ColdLoop<Layout> loop{slots, {0, operands, 0}, call.result};
  visit_operation(call.op, call.type, loop);
}

template <int CellBytes, int Index>
inline constexpr Handler handler_at = handler_table<CellBytes>.handlers[Index];
template <int CellBytes>
inline constexpr int handler_count = handler_table<CellBytes>.count;

template <int Index, class Layout, class AnyTile, class AnyCursor>
CUEXPR_INLINE void run_handler(Rows<Layout>& acc, const AnyTile& tile, const Decoded& instruction,
                               AnyCursor& cursor) {
  constexpr Handler handler = handler_at<Layout::cell_bytes, Index>;
  constexpr Action action = handler.action;
  if constexpr (action == Action::Compute) {
    run_hot<handler.first.op, handler.first.type, handler.first.form>(acc, tile, instruction);
  } else if constexpr (action == Action::Pair) {
    const Decoded second = cursor.take();
    run_hot<handler.first.op, handler.first.type, handler.first.form>(acc, tile, instruction);
    // A user's file may be compiled with contraction, which would fuse the two.
    if constexpr (Layout::lanes == 1) acc.redefine();
    run_hot<handler.second.op, handler.second.type, handler.second.form>(acc, tile, second);
  } else if constexpr (action == Action::Cold) {
    run_cold<Layout>(tile.slots, instruction.slots, static_cast<UInt32>(instruction.value));
  } else if constexpr (action == Action::User) {
    if constexpr (Layout::has_user_functions)
      Layout::call_user(tile, bit_cast<UserCall>(instruction.value));
  } else if constexpr (action == Action::Transfer) {
    if constexpr (Layout::has_transfers)
      Layout::transfer(tile, instruction.operand(), bit_cast<TransferCall>(instruction.value));
  } else if constexpr (action == Action::Spread) {
    if constexpr (Layout::has_spreads)
      Layout::spread(tile, instruction.operand(), bit_cast<SpreadCall>(instruction.value), acc);
  } else if constexpr (action == Action::Constant) {
    acc.fill(static_cast<typename Layout::Cell>(instruction.value));
  } else if constexpr (action == Action::Load) {
    tile.template load<handler.storage>(instruction.value, acc);
  } else if constexpr (action == Action::LookUp) {
    run_look_up<handler.storage>(acc, opaque(instruction.value));
  } else if constexpr (action == Action::Store) {
    tile.template store<handler.storage>(instruction.value, acc);
  } else if constexpr (action == Action::Spill || action == Action::Reload) {
    auto* slot = tile.slot(instruction.operand());
    auto* spill = tile.spill(instruction.value);
    Rows<Layout> moved;
    moved.read(action == Action::Spill ? slot : spill);
    moved.write(action == Action::Spill ? spill : slot);
  }
#ifdef __CUDA_ARCH__
  // Or ptxas would keep the lost accumulator's registers occupied throughout the handler.
  if constexpr (action == Action::Cold || action == Action::User || action == Action::Transfer) {
    acc.fill(0);
  }
#endif
  acc.redefine();
}

// clang-format off
#define CUEXPR_REPEAT_4(M, n) M(n) M((n) + 1) M((n) + 2) M((n) + 3)
#define CUEXPR_REPEAT_16(M, n) CUEXPR_REPEAT_4(M, n) CUEXPR_REPEAT_4(M, (n) + 4) CUEXPR_REPEAT_4(M, (n) + 8) CUEXPR_REPEAT_4(M, (n) + 12)
#define CUEXPR_REPEAT_64(M, n) CUEXPR_REPEAT_16(M, n) CUEXPR_REPEAT_16(M, (n) + 16) CUEXPR_REPEAT_16(M, (n) + 32) CUEXPR_REPEAT_16(M, (n) + 48)
#define CUEXPR_FOR_EACH_HANDLER(M) CUEXPR_REPEAT_64(M, 0) CUEXPR_REPEAT_64(M, 64) CUEXPR_REPEAT_64(M, 128) CUEXPR_REPEAT_64(M, 192)
// clang-format on

}  // namespace cuexpr::detail
