// The names and sizes of the element types.
#include <cuexpr/dtype.hpp>

#include <algorithm>
#include <array>

namespace cuexpr {
namespace {

struct Description {
  std::string_view name;
  std::size_t bytes;
};

// In the order of the enumerators.
constexpr auto descriptions = std::to_array<Description>({
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
    {"complex128", 16},
});

}  // namespace

std::size_t size_of(DType dtype) noexcept {
  return descriptions[static_cast<std::size_t>(dtype)].bytes;
}

std::string_view name_of(DType dtype) noexcept {
  return descriptions[static_cast<std::size_t>(dtype)].name;
}

std::optional<DType> dtype_named(std::string_view name) noexcept {
  const auto* found = std::ranges::find(descriptions, name, &Description::name);
  if (found == descriptions.end()) return std::nullopt;
  return static_cast<DType>(found - descriptions.begin());
}

}  // namespace cuexpr
