#include "compiler/types/promotion.hpp"

namespace cuexpr::compiler {
namespace {

/// The types that occur among some values.
class DTypeSet {
 public:
  void add(DType dtype) { bits_ |= bit(dtype); }
  [[nodiscard]] bool empty() const { return bits_ == 0; }
  template <class... DTypes>
  [[nodiscard]] bool has_any(DTypes... dtypes) const {
    return (bits_ & (bit(dtypes) | ...)) != 0;
  }

 private:
  static unsigned bit(DType dtype) { return 1U << static_cast<unsigned>(dtype); }
  unsigned bits_ = 0;
};

DType promote_strong(DTypeSet types) {
  using enum DType;
  if (types.has_any(Float64)) return Float64;
  if (types.has_any(Float16, BFloat16, Float32)) {
    return types.has_any(Int32, Int64, UInt32, UInt64) ? Float64 : Float32;
  }
  const bool has_signed = types.has_any(Int8, Int16, Int32, Int64);
  if (types.has_any(UInt64)) return has_signed ? Float64 : UInt64;
  if (types.has_any(Int64, UInt32)) return Int64;
  if (types.has_any(Int32) || (types.has_any(UInt16) && has_signed)) return Int32;
  return types.has_any(Int8, Int16, UInt8, UInt16) ? Int64 : Bool;
}

}  // namespace

DType promote(std::span<const Value> values) {
  using enum DType;
  DTypeSet strong;
  DTypeSet weak;
  for (const Value& value : values) (value.weak ? weak : strong).add(value.dtype);
  const DType dtype = promote_strong(strong);
  if (weak.has_any(Float64)) return is_float(dtype) ? dtype : Float64;
  if (strong.empty() && weak.has_any(UInt64)) return UInt64;
  return dtype == Bool && weak.has_any(Int64, UInt64) ? Int64 : dtype;
}

Type machine_type(DType dtype) {
  switch (dtype) {
    case DType::Int64:
    case DType::UInt32: return Type::Int64;
    case DType::UInt64: return Type::UInt64;
    case DType::Float64: return Type::Float64;
    default: return is_float(dtype) ? Type::Float32 : Type::Int32;
  }
}

Value value_of_input(Graph& graph, NodeId node, DType dtype) {
  const bool is_narrow = is_unsigned_integer(dtype) && dtype != DType::UInt64;
  return {graph.convert(node, machine_type(dtype)), dtype, false,
          static_cast<std::uint8_t>(is_narrow ? size_of(dtype) : 0)};
}

Storage storage_to_load(DType dtype) {
  switch (dtype) {
    case DType::Bool: return Storage::Bool;
    case DType::Int8: return Storage::Int8;
    case DType::Int16: return Storage::Int16;
    case DType::Int32: return Storage::Int32;
    default: return storage_to_store(dtype);
  }
}

Storage storage_to_store(DType dtype) {
  if (dtype == DType::Float16) return Storage::Float16;
  if (dtype == DType::BFloat16) return Storage::BFloat16;
  switch (size_of(dtype)) {
    case 1: return Storage::Bits8;
    case 2: return Storage::Bits16;
    case 4: return Storage::Bits32;
    default: return Storage::Bits64;
  }
}

int element_bytes(Storage storage) {
  return detail::visit_storage(storage, [](auto codec) {
    return static_cast<int>(sizeof(typename decltype(codec)::Element));
  });
}

}  // namespace cuexpr::compiler
