// The types that an array's elements can have.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

// CUDA's 16-bit floats, declared so that arrays of them are recognised without its headers.
struct __half;         // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace cuexpr {

enum class DType : std::uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

/// Bytes in one element.
std::size_t size_of(DType dtype) noexcept;

/// NumPy's name for the type, such as "float32".
std::string_view name_of(DType dtype) noexcept;

constexpr bool is_complex(DType dtype) noexcept { return dtype >= DType::Complex64; }

/// The type of each part of a complex number. Any other type is its own.
constexpr DType real_type_of(DType dtype) noexcept {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// The type that `name_of` calls `name`, if there is one.
std::optional<DType> dtype_named(std::string_view name) noexcept;

namespace detail {

template <class T>
constexpr std::optional<DType> find_dtype() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::Bool;
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>) {
    constexpr bool is_signed = std::is_signed_v<T>;
    if constexpr (sizeof(T) == 1) return is_signed ? DType::Int8 : DType::UInt8;
    if constexpr (sizeof(T) == 2) return is_signed ? DType::Int16 : DType::UInt16;
    if constexpr (sizeof(T) == 4) return is_signed ? DType::Int32 : DType::UInt32;
    if constexpr (sizeof(T) == 8) return is_signed ? DType::Int64 : DType::UInt64;
  } else if constexpr (std::is_same_v<T, __half>) {
    return DType::Float16;
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return DType::BFloat16;
  } else if constexpr (std::is_same_v<T, float>) {
    return DType::Float32;
  } else if constexpr (std::is_same_v<T, double>) {
    return DType::Float64;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return DType::Complex64;
  } else if constexpr (std::is_same_v<T, std::complex<double>>) {
    return DType::Complex128;
  }
  return std::nullopt;
}

template <class T>
inline constexpr bool is_element = find_dtype<std::remove_cv_t<T>>().has_value();

}  // namespace detail

/// The DType of a C++ type: `dtype_of<float>` is `DType::Float32`.
template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>().value();

}  // namespace cuexpr
