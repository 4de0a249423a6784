// How an array's elements become cells and back. Nothing else knows about narrow types.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

namespace cuexpr::detail {

/// An integer is extended to fill its cell, so a narrow one is a valid Int32 and Int64 alike.
/// A store keeps the cell's low bytes, so it needs only the unsigned kinds and the 16-bit floats.
enum class Storage : unsigned char {
  Bool,
  Int8,
  Int16,
  Int32,
  Float64AsFloat32,
  Bits8,
  Bits16,
  Bits32,
  Bits64,
  Float16,
  BFloat16,
};
inline constexpr int storage_count = 11;
inline constexpr Storage first_storable = Storage::Bits8;

template <Storage Kind>
struct Codec;

template <class Integer>
struct IntegerCodec {
  using Element = Integer;
  static CUEXPR_INLINE UInt64 decode(Element element) { return static_cast<UInt64>(element); }
  static CUEXPR_INLINE Element encode(UInt64 cell) { return static_cast<Element>(cell); }
};

// clang-format off
template <> struct Codec<Storage::Int8> : IntegerCodec<signed char> {};
template <> struct Codec<Storage::Int16> : IntegerCodec<short> {};
template <> struct Codec<Storage::Int32> : IntegerCodec<Int32> {};
template <> struct Codec<Storage::Bits8> : IntegerCodec<unsigned char> {};
template <> struct Codec<Storage::Bits16> : IntegerCodec<unsigned short> {};
template <> struct Codec<Storage::Bits32> : IntegerCodec<UInt32> {};
template <> struct Codec<Storage::Bits64> : IntegerCodec<UInt64> {};
// clang-format on

template <>
struct Codec<Storage::Bool> {
  using Element = unsigned char;
  static CUEXPR_INLINE UInt64 decode(Element element) { return element != 0 ? 1 : 0; }
};

template <>
struct Codec<Storage::Float64AsFloat32> {
  using Element = UInt64;
  static CUEXPR_INLINE UInt64 decode(Element element) {
    return bit_cast<UInt32>(static_cast<float>(bit_cast<double>(element)));
  }
};

/// Drops the low `count` bits, rounding to nearest and halves to even.
CUEXPR_INLINE UInt32 round_off(UInt32 bits, UInt32 count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1U)) >> count;
}

template <>
struct Codec<Storage::BFloat16> {
  using Element = unsigned short;
  static CUEXPR_INLINE UInt64 decode(Element element) { return UInt64{element} << 16U; }
  static CUEXPR_INLINE Element encode(UInt64 cell) {
    const auto bits = static_cast<UInt32>(cell);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    return static_cast<Element>(is_nan ? 0x7fc0U : round_off(bits, 16));
  }
};

template <>
struct Codec<Storage::Float16> {
  using Element = unsigned short;

  static CUEXPR_INLINE UInt64 decode(Element element) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(element));
    return bit_cast<UInt32>(value);
#else
    const UInt32 sign = (element & 0x8000U) << 16U;
    const UInt32 magnitude = (element & 0x7fffU) << 13U;
    if (magnitude >= 0x7c00U << 13U) return sign | 0x7f800000U | magnitude;
    return sign | bit_cast<UInt32>(bit_cast<float>(magnitude) * 0x1p112F);  // moves the bias
#endif
  }

  static CUEXPR_INLINE Element encode(UInt64 cell) {
    const auto bits = static_cast<UInt32>(cell);
#ifdef __CUDA_ARCH__
    Element element;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(element) : "f"(bit_cast<float>(bits)));
    return element;
#else
    const auto magnitude = bit_cast<float>(bits & 0x7fffffffU);
    UInt32 half = 0x7e00U;  // NaN fails every test below
    if (magnitude < 0x1p-14F) {
      half = static_cast<UInt32>(::rintf(magnitude * 0x1p24F));
    } else if (magnitude < 0x1p16F) {
      half = round_off(bit_cast<UInt32>(magnitude * 0x1p-112F), 13);
    } else if (magnitude >= 0x1p16F) {
      half = 0x7c00U;
    }
    return static_cast<Element>(((bits >> 16U) & 0x8000U) | half);
#endif
  }
};

#ifndef __CUDACC_RTC__
/// Calls `visitor` with the Codec of a kind that is known only at run time.
template <int Kind = 0, class Visitor>
auto visit_storage(Storage storage, Visitor visitor) {
  if constexpr (Kind + 1 < storage_count) {
    if (static_cast<int>(storage) != Kind) return visit_storage<Kind + 1>(storage, visitor);
  }
  return visitor(Codec<static_cast<Storage>(Kind)>{});
}
#endif

/// Elements that are read or written in one access.
template <class Element, int Count>
struct alignas(sizeof(Element) * Count < 16 ? sizeof(Element) * Count : 16) Packet {
  Element items[Count];
};

/// The element of a table that is in global memory, or on the host. The position must be in range.
template <Storage Kind>
CUEXPR_INLINE UInt64 look_up(UInt64 table, UInt32 position) {
  using Element = typename Codec<Kind>::Element;
#ifdef __CUDA_ARCH__
  const Element element = __ldg(bit_cast<const Element*>(table) + position);
#else
  Element element;
  memcpy(&element, bit_cast<const char*>(table) + position * sizeof element, sizeof element);
#endif
  return Codec<Kind>::decode(element);
}

/// A 32-bit value lives in the low half of a 64-bit cell, and the high half means nothing.
template <class T, class Cell>
CUEXPR_INLINE T from_cell(Cell cell) {
  return bit_cast<T>(static_cast<Bits<T>>(cell));
}

template <class Cell, class T>
CUEXPR_INLINE Cell to_cell(T value) {
  return static_cast<Cell>(bit_cast<Bits<T>>(value));
}

}  // namespace cuexpr::detail
