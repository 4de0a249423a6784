// Joins the operation list to the functions in math.hpp, on untyped cells.
#pragma once

#include <cuexpr/detail/ops/fast_math.hpp>
#include <cuexpr/detail/ops/functions.hpp>
#include <cuexpr/detail/ops/math.hpp>
#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/detail/ops/storage.hpp>

#include <tuple>
#include <type_traits>

namespace cuexpr::detail {

template <Type T>
using Native = std::tuple_element_t<static_cast<std::size_t>(T),
                                    std::tuple<Int32, Int64, UInt64, float, double>>;

template <Op Which>
struct Meaning;

#define CUEXPR_MEANING(op, function, ...)                   \
  template <>                                               \
  struct Meaning<Op::op> {                                  \
    static constexpr Operation row = operation(Op::op);     \
    template <class... Operands>                            \
    static CUEXPR_INLINE auto apply(Operands... operands) { \
      return math::function(operands...);                   \
    }                                                       \
  };
CUEXPR_PRIMITIVE_OPERATIONS(CUEXPR_MEANING)
#undef CUEXPR_MEANING

// Device code cannot call a constexpr host function, but it can read a constant made by one.
template <Op Which>
inline constexpr int arity_of = Meaning<Which>::row.arity;
template <Op Which>
inline constexpr int cost_of = Meaning<Which>::row.cost;
template <Op Which, Type T>
inline constexpr bool takes = Meaning<Which>::row.takes(T);

/// Computes one operation in one type. Operands beyond its arity are ignored.
template <Op Which, Type T, class Cell>
CUEXPR_INLINE Cell compute(Cell a, [[maybe_unused]] Cell b, [[maybe_unused]] Cell c) {
  using Value = Native<T>;
  using First = std::conditional_t<Which == Op::Where, Int32, Value>;
  if constexpr (arity_of<Which> == 1) {
    return to_cell<Cell>(Meaning<Which>::apply(from_cell<First>(a)));
  } else if constexpr (arity_of<Which> == 2) {
    return to_cell<Cell>(Meaning<Which>::apply(from_cell<First>(a), from_cell<Value>(b)));
  } else {
    return to_cell<Cell>(
        Meaning<Which>::apply(from_cell<First>(a), from_cell<Value>(b), from_cell<Value>(c)));
  }
}

template <Op Which, class Visitor>
CUEXPR_INLINE void visit_type(Type type, Visitor& visitor) {
  switch (type) {
#define CUEXPR_CASE(name)                                                                \
  case Type::name:                                                                       \
    if constexpr (takes<Which, Type::name>) visitor.template visit<Which, Type::name>(); \
    break;
    CUEXPR_CASE(Int32)
    CUEXPR_CASE(Int64)
    CUEXPR_CASE(UInt64)
    CUEXPR_CASE(Float32)
    CUEXPR_CASE(Float64)
#undef CUEXPR_CASE
  }
}

/// Calls `visitor.visit<op, type>()` for a primitive and a type known only at run time.
template <class Visitor>
CUEXPR_INLINE void visit_operation(Op op, Type type, Visitor& visitor) {
  switch (op) {
#define CUEXPR_CASE(name, ...) \
  case Op::name: visit_type<Op::name>(type, visitor); break;
    CUEXPR_PRIMITIVE_OPERATIONS(CUEXPR_CASE)
#undef CUEXPR_CASE
    default: break;
  }
}

}  // namespace cuexpr::detail
