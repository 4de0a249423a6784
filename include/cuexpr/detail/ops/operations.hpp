// The operation list as an enumeration and a table that can be read at compile time.
#pragma once

#include <cuexpr/detail/ops/operation_list.hpp>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

namespace cuexpr::detail {

/// The types that machines compute in. A bool is an Int32 that is 0 or 1.
enum class Type : std::uint8_t { Int32, Int64, UInt64, Float32, Float64 };
inline constexpr int type_count = 5;

constexpr bool is_float(Type type) { return type == Type::Float32 || type == Type::Float64; }
constexpr int bytes_of(Type type) { return type == Type::Int32 || type == Type::Float32 ? 4 : 8; }

/// How an operation's operands are brought to one type, after NumPy's promotion.
enum class Typing : std::uint8_t {
  Arithmetic,  ///< Bools alone become int32.
  KeepsBool,   ///< Bools alone stay bool.
  Float,       ///< Integers and bools become float64.
  Test,        ///< As Float, and the result is bool.
  Comparison,  ///< Integers are compared exactly, and the result is bool.
  Logical,     ///< Each operand is tested against zero.
  Bitwise,     ///< Floats are refused.
  Shift,       ///< Floats are refused, and bools alone become int32.
  Choice,      ///< The first operand is tested against zero; the others are promoted.
  Cast,        ///< The operand keeps its type.
  OfType,      ///< A literal bool, which depends only on the operand's type.
  Special,     ///< It has rules of its own.
};

/// Sets of Types and of Laws, as bit masks with the names that the operation list uses.
namespace sets {
constexpr unsigned only(Type type) { return 1U << static_cast<unsigned>(type); }
inline constexpr unsigned none = 0;
inline constexpr unsigned i32 = only(Type::Int32);
inline constexpr unsigned f32 = only(Type::Float32);
inline constexpr unsigned f64 = only(Type::Float64);
inline constexpr unsigned floats = f32 | f64;
inline constexpr unsigned ints = only(Type::Int32) | only(Type::Int64) | only(Type::UInt64);
inline constexpr unsigned all = ints | floats;
inline constexpr unsigned usual = all & ~only(Type::UInt64);

// The Laws.
inline constexpr unsigned commutes = 1;  ///< The first two operands can be swapped.
inline constexpr unsigned wraps = 2;     ///< It gives the same bits for int64 and uint64.
inline constexpr unsigned chains = 4;    ///< A call may have more than two arguments.
}  // namespace sets

enum class Op : std::uint8_t {
#define CUEXPR_ENUMERATOR(op, ...) op,
  CUEXPR_PRIMITIVE_OPERATIONS(CUEXPR_ENUMERATOR) CUEXPR_COMPOSITE_OPERATORS(CUEXPR_ENUMERATOR)
      CUEXPR_SHORTHANDS(CUEXPR_ENUMERATOR)
#undef CUEXPR_ENUMERATOR
};

struct Operation {
  std::string_view label;  ///< The enumerator's spelling.
  std::string_view function;
  std::string_view names;
  std::string_view parameters;
  std::string_view summary;
  int arity;
  Typing typing;
  unsigned domain;  ///< Empty for a composite.
  unsigned hot;
  unsigned laws;
  int cost;
  std::string_view slope{};    ///< Empty if a rule in C++ gives it.
  std::string_view meaning{};  ///< Of a shorthand.

  [[nodiscard]] constexpr bool takes(Type type) const { return (domain & sets::only(type)) != 0; }
  [[nodiscard]] constexpr bool is_hot(Type type) const { return (hot & sets::only(type)) != 0; }
  [[nodiscard]] constexpr bool obeys(unsigned law) const { return (laws & law) != 0; }
};

constexpr int count_parameters(std::string_view parameters) {
  int count = 1;
  for (const char character : parameters) count += character == ',' ? 1 : 0;
  return count;
}

namespace sets {
inline constexpr std::string_view by_rule{};

// clang-format off
inline constexpr Operation operations[] = {
#define CUEXPR_ROW(op, function, parameters, typing, domain, hot, laws, cost) \
  {#op, #function, "", parameters, "", count_parameters(parameters), Typing::typing, domain, hot, laws, cost},
  CUEXPR_OPERATORS(CUEXPR_ROW)
#undef CUEXPR_ROW
#define CUEXPR_ROW(op, function, parameters, typing, domain, hot, laws, cost, vectors, names, summary, slope) \
  {#op, #function, names, parameters, summary, count_parameters(parameters), Typing::typing, domain, hot, laws, cost, slope},
  CUEXPR_FUNCTIONS(CUEXPR_ROW)
#undef CUEXPR_ROW
#define CUEXPR_ROW(op, parameters, typing, names) \
  {#op, "", names, parameters, "", count_parameters(parameters), Typing::typing, none, none, none, 0},
  CUEXPR_COMPOSITE_OPERATORS(CUEXPR_ROW)
#undef CUEXPR_ROW
#define CUEXPR_ROW(op, parameters, typing, laws, meaning, names, summary, slope) \
  {#op, "", names, parameters, summary, count_parameters(parameters), Typing::typing, none, none, laws, 0, slope, meaning},
  CUEXPR_SHORTHANDS(CUEXPR_ROW)
#undef CUEXPR_ROW
};
// clang-format on
}  // namespace sets

using sets::operations;
inline constexpr int op_count = static_cast<int>(std::size(operations));

// A user's function is an Op beyond the list, which holds its index in the set and its arity. To
// the compiler it is one more cold function of floats.
inline constexpr int most_user_functions = 32;
inline constexpr int first_user_op = 256 - 3 * most_user_functions;
static_assert(op_count <= first_user_op);

inline constexpr Operation user_operations[] = {
    {"User", "", "", "x", "", 1, Typing::Float, sets::floats, sets::none, sets::none, 25},
    {"User", "", "", "x, y", "", 2, Typing::Float, sets::floats, sets::none, sets::none, 25},
    {"User", "", "", "x, y, z", "", 3, Typing::Float, sets::floats, sets::none, sets::none, 25}};

constexpr Op user_op(int function, int arity) {
  return static_cast<Op>(first_user_op + 3 * function + arity - 1);
}
constexpr bool is_user_op(Op op) { return static_cast<int>(op) >= first_user_op; }
constexpr int user_function_of(Op op) { return (static_cast<int>(op) - first_user_op) / 3; }

constexpr const Operation& operation(Op op) {
  const int index = static_cast<int>(op);
  return is_user_op(op) ? user_operations[(index - first_user_op) % 3] : operations[index];
}

/// The type that the primitive `op` gives when it is computed in `type`.
constexpr Type result_type(Op op, Type type) {
  switch (op) {
    case Op::ToInt32: return Type::Int32;
    case Op::AsInt64:
    case Op::ToInt64: return Type::Int64;
    case Op::AsUInt64:
    case Op::ToUInt64: return Type::UInt64;
    case Op::RoundToOdd:
    case Op::ToFloat32: return Type::Float32;
    case Op::ToFloat64: return Type::Float64;
    default: break;
  }
  const Typing typing = operation(op).typing;
  return typing == Typing::Comparison || typing == Typing::Test ? Type::Int32 : type;
}

}  // namespace cuexpr::detail
