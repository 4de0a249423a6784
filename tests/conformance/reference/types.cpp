#include "conformance/reference/types.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace cuexpr::conformance {
namespace {

/// Whether NumPy casts `from` to `to` safely.
bool holds(DType to, DType from) {
  if (from == DType::Bool || to == DType::Float64) return true;
  if (kind_of(from) == kind_of(to)) return bits_of(from) <= bits_of(to);
  return kind_of(from) < kind_of(to) && bits_of(from) < bits_of(to);
}

/// A weak number counts only by its kind, and only if that is beyond the typed arguments'.
bool accepts(DType to, const Type& from, bool any_typed_float) {
  if (!from.weak()) return holds(to, from.dtype == DType::BFloat16 ? DType::Float32 : from.dtype);
  if (!is_float(from.dtype)) return true;
  return any_typed_float || to == DType::Float64;
}

/// The smallest type that holds every argument, widened.
DType promote(std::span<const Type> types) {
  using enum DType;
  const bool any_typed_float = std::ranges::any_of(
      types, [](const Type& type) { return !type.weak() && is_float(type.dtype); });
  const bool all_bool =
      std::ranges::all_of(types, [](const Type& type) { return type.dtype == Bool; });
  if (all_bool) return Bool;
  for (const DType candidate :
       {UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32}) {
    const auto accepted = [&](const Type& type) {
      return accepts(candidate, type, any_typed_float);
    };
    if (std::ranges::all_of(types, accepted)) return widen(candidate);
  }
  return Float64;
}

bool any_float(std::span<const Type> types) {
  return std::ranges::any_of(types, [](const Type& type) { return is_float(type.dtype); });
}

DType computing_type(Rule rule, std::span<const Type> types, std::optional<DType> dtype_option) {
  const DType promoted = promote(types);
  const bool all_weak = std::ranges::all_of(types, &Type::weak);
  const DType bools_counted = all_weak ? DType::Int64 : DType::Int32;
  const DType counted = promoted == DType::Bool ? bools_counted : promoted;
  switch (rule) {
    case Rule::Arithmetic: return dtype_option.value_or(counted);
    case Rule::Float: return dtype_option.value_or(is_float(promoted) ? promoted : DType::Float64);
    case Rule::Bits:
    case Rule::Shift:
      if (is_float(promoted)) throw Refusal{"a bit operation needs a common integer type"};
      return rule == Rule::Shift ? counted : promoted;
    case Rule::Where: {
      const bool keeps_integers = !is_float(promoted) && !all_weak;
      return keeps_integers ? promoted : dtype_option.value_or(promoted);
    }
    default: return dtype_option.value_or(promoted);
  }
}

}  // namespace

DType widen(DType type) {
  if (type == DType::UInt32) return DType::Int64;
  if (type == DType::Bool || bits_of(type) >= 32) return type;
  return is_float(type) ? DType::Float32 : DType::Int64;
}

bool can_store(DType result, DType output) { return kind_of(result) <= kind_of(output); }

Signature signature_of(const Operation& operation, const std::vector<Type>& arguments,
                       std::optional<DType> dtype_option) {
  const Strength strength = std::ranges::max(arguments, {}, &Type::strength).strength;
  if (operation.rule == Rule::Cast) {
    return {.operands = {}, .result = {.dtype = dtype_named(operation.name()).value()}};
  }
  if (operation.rule == Rule::Test || operation.rule == Rule::Comparison) {
    const bool converts = operation.rule == Rule::Comparison && any_float(arguments);
    return {.operands = converts ? std::optional{promote(arguments)} : std::nullopt,
            .result = {.dtype = DType::Bool, .strength = strength}};
  }
  const auto promoted = std::span{arguments}.subspan(operation.rule == Rule::Where ? 1 : 0);
  const DType type = computing_type(operation.rule, promoted,
                                    strength == Strength::Typed ? dtype_option : std::nullopt);
  return {.operands = type, .result = {.dtype = type, .strength = strength}};
}

}  // namespace cuexpr::conformance
