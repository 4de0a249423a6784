// The instruction format, and the table that gives each opcode its meaning.
//
// A machine has an accumulator and numbered slots, each holding one cell for every row of a tile.
//
//    0               32     40     48        56       64              128
//    | S L handler   | save | load | operand | second | value         |
//
// An instruction takes three steps: with the S bit, it copies the accumulator to the slot `save`;
// with the L bit, it copies the slot `load` to the accumulator; then its handler runs. The two
// bits only choose where the handler is entered, so a move costs no dispatch and no test.
#pragma once

#include <cuexpr/detail/ops/folding.hpp>
#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/detail/ops/storage.hpp>

#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace cuexpr::detail {

using Opcode = std::uint32_t;
using Slot = std::uint8_t;  ///< From 1.
inline constexpr Slot no_slot = 0;

inline constexpr Opcode saves_bit = 1;
inline constexpr Opcode loads_bit = 2;
inline constexpr int entries_in_handler = 4;

struct alignas(16) Instruction {
  Opcode opcode = 0;
  Slot save = no_slot;
  Slot load = no_slot;
  Slot operand = no_slot;
  Slot second = no_slot;
  UInt64 value = 0;  ///< A constant cell or an array's address, unless the handler says otherwise.
};
static_assert(std::is_trivially_copyable_v<Instruction> && sizeof(Instruction) == 16);

enum class Action : std::uint8_t {
  Compute,   ///< accumulator = a hot operation, on the operands that its Form names
  Pair,      ///< this instruction's Compute and the next one's, in one dispatch
  Cold,      ///< the ColdCall in `value`, on `operand` and `second`; the accumulator is lost
  User,      ///< the UserCall in `value`; the accumulator is lost
  Transfer,  ///< the TransferCall in `value`, on slot `operand`; the accumulator is lost
  Spread,    ///< accumulator = the SpreadCall in `value`, on slot `operand`
  Constant,  ///< accumulator = `value`
  Load,      ///< accumulator = the array at `value`
  LookUp,    ///< accumulator = the table at `value`, at the position in the accumulator
  Store,     ///< the array at `value` = accumulator
  Spill,     ///< spill cell number `value` = slot `operand`
  Reload,    ///< slot `operand` = spill cell number `value`
  End,       ///< the tile is done
};

// A program opens with fetches, which have no opcode and are all started before any is awaited.
// One copies the array at `value`, of `operand`-byte elements, to the slot `save`. An array that
// needs converting has no slot: it is only brought to the cache, and a Load follows later.
// The fetches of mapped arrays come after the others, and have a TransferCall in `value`.

/// Where a hot operation's operands are, in order. The slots are `operand`, then `second`.
enum class Form : std::uint8_t {
  Acc,
  AccSlot,
  AccConst,
  SlotAcc,
  ConstAcc,
  AccSlotSlot,
  AccSlotConst,
  AccConstSlot,
};
inline constexpr int form_count = 8;

constexpr int arity_of_form(Form form) {
  if (form == Form::Acc) return 1;
  return form < Form::AccSlotSlot ? 2 : 3;
}

struct alignas(4) ColdCall {
  Op op;
  Type type;
  Slot result;
  std::uint8_t padding;
};

struct alignas(8) UserCall {
  Slot operands[3];  ///< Beyond the function's arity, the first again.
  Slot result;
  std::uint16_t function;
  std::uint16_t in_double;
};

/// Moves a slot's rows from or to a mapped array: one whose rows are not simply side by side.
struct alignas(8) TransferCall {
  enum class Kind : std::uint8_t {
    Gather,   ///< Decodes `storage`.
    Scatter,  ///< Encodes `storage`.
    Reduce,   ///< By `fold`, after widening if `is_narrow`.
  };

  std::uint32_t array;  ///< An index into the program's list of mapped arrays.
  Kind kind;
  Storage storage;
  Fold fold;
  bool is_narrow;
};

/// Reduces each line of floats, and gives the outcome to every row of that line. Whatever runs it
/// must have whole lines at hand.
struct alignas(8) SpreadCall {
  float ddof;
  Fold fold;
  bool is_narrow;
  bool divides;  ///< By the line's length, less `ddof`.
  bool takes_root;

  // These two repeat the steps that `reduction_rules` adds to a graph, and must give the same bits.

  static CUEXPR_INLINE double total_of(Moments moments) {
    return moments.squares + (moments.mean - moments.mean);  // NOLINT(misc-redundant-expression)
  }

  [[nodiscard]] CUEXPR_INLINE UInt64 outcome(double total, double length) const {
    if (fold == Fold::AddReals) total += 0.0;
    if (divides) {
      const double none = fold == Fold::Moments ? 0 : math::not_a_number<double>();
      total /= ddof < length ? length - ddof : none;
      if (takes_root) total = sqrt(total);
    }
    return is_narrow ? bit_cast<UInt32>(static_cast<float>(total)) : bit_cast<UInt64>(total);
  }
};

struct Computation {
  Op op{};
  Type type{};
  Form form{};
};

struct Handler {
  Action action{};
  Storage storage{};
  Computation first{};
  Computation second{};
};

/// Whether a program for cells of this size can hold `op` in `type` at all.
constexpr bool fits_machine(Op op, Type type, int cell_bytes) {
  if (operation(op).typing == Typing::Cast && result_type(op, type) == type) return false;
  return bytes_of(type) <= cell_bytes && bytes_of(result_type(op, type)) <= cell_bytes;
}

/// Whether that machine has opcodes for it. More handlers are not free, so the 64-bit machine
/// leaves costly float32 operations cold.
constexpr bool is_hot_on(Op op, Type type, int cell_bytes) {
  const Operation& row = operation(op);
  return row.is_hot(type) && fits_machine(op, type, cell_bytes) &&
         (bytes_of(type) == cell_bytes || row.cost <= operation(Op::Divide).cost);
}

/// The type whose handler serves `type`. Operations that ignore the difference share one.
constexpr Type handler_type(Op op, Type type, int cell_bytes) {
  if (op == Op::Where) return cell_bytes == 4 ? Type::Int32 : Type::Int64;
  return type == Type::UInt64 && operation(op).obeys(sets::wraps) ? Type::Int64 : type;
}

/// Subtracting a constant is compiled as adding its negation, so that form needs no handler.
constexpr bool has_form(Op op, Form form) {
  if (op == Op::QuotientBy) return form == Form::AccSlotConst;  // its divisor is always uniform
  const bool reversed = form == Form::SlotAcc || form == Form::ConstAcc;
  return arity_of_form(form) == operation(op).arity &&
         !(reversed && operation(op).obeys(sets::commutes)) &&
         !(op == Op::Subtract && form == Form::AccConst);
}

/// One machine's handlers, in the order of their opcodes.
struct HandlerTable {
  static constexpr int capacity = 256;
  Handler handlers[capacity]{};
  int count = 0;
  int first_compute = 0;  ///< From here on all are Compute or Pair, but for End.

  constexpr void add(const Handler& handler) { handlers[count++] = handler; }
};

/// Pairs are a product then a sum, or a sum then a product, in the machine's own float type:
/// what polynomials, dot products and rescalings are made of.
constexpr void add_pairs(HandlerTable& table, Type type) {
  const Computation products[] = {{Op::Multiply, type, Form::AccSlot},
                                  {Op::Multiply, type, Form::AccConst},
                                  {Op::Square, type, Form::Acc}};
  const Computation sums[] = {{Op::Add, type, Form::AccSlot},
                              {Op::Add, type, Form::AccConst},
                              {Op::Subtract, type, Form::AccSlot},
                              {Op::Subtract, type, Form::SlotAcc}};
  for (const Computation& product : products) {
    for (const Computation& sum : sums) {
      table.add({Action::Pair, {}, product, sum});
      table.add({Action::Pair, {}, sum, product});
    }
  }
}

constexpr HandlerTable make_handler_table(int cell_bytes) {
  HandlerTable table;
  for (const Action action : {Action::Cold, Action::User, Action::Transfer, Action::Spread,
                              Action::Constant, Action::Spill, Action::Reload}) {
    table.add({action});
  }
  for (int kind = 0; kind < storage_count; ++kind) {
    const auto storage = static_cast<Storage>(kind);
    if (storage == Storage::Bits64 && cell_bytes == 4) continue;
    table.add({Action::Load, storage});
    table.add({Action::LookUp, storage});
    if (storage >= first_storable) table.add({Action::Store, storage});
  }
  table.first_compute = table.count;
  for (int index = 0; index < op_count * type_count; ++index) {
    const auto op = static_cast<Op>(index / type_count);
    const auto type = static_cast<Type>(index % type_count);
    if (!is_hot_on(op, type, cell_bytes) || handler_type(op, type, cell_bytes) != type) continue;
    for (int form = 0; form < form_count; ++form) {
      if (!has_form(op, static_cast<Form>(form))) continue;
      table.add({Action::Compute, {}, {op, type, static_cast<Form>(form)}});
    }
  }
  add_pairs(table, cell_bytes == 4 ? Type::Float32 : Type::Float64);
  table.add({Action::End});
  return table;
}

template <int CellBytes>
inline constexpr HandlerTable handler_table = make_handler_table(CellBytes);

}  // namespace cuexpr::detail
