#include "cli/arrays/missing_markers.hpp"

#include "cli/files/scratch.hpp"
#include "cli/number.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace cuexpr::cli {
namespace {

/// A formula compares float16 as float32, which would keep more of the marker than the file has.
Scalar as_stored(Scalar marker, DType dtype) {
  if (dtype != DType::Float16) return marker;
  const Formula copying{"x"};
  std::uint16_t bits = 0;
  double value = 0;
  const ArrayView rounded{static_cast<void*>(&bits), dtype, {}, Place::Host};
  copying.evaluate({{"x", marker}}, rounded, {.device = Device::Cpu});
  copying.evaluate({{"x", rounded}}, ArrayView{&value, {}, Place::Host}, {.device = Device::Cpu});
  return value;
}

/// A formula that is true where `x` is one of the markers.
Formula test_for(const std::vector<Scalar>& markers, DType dtype) {
  std::string text = "false";
  FormulaOptions options;
  for (const Scalar& marker : markers) {
    const std::string name = fmt::format("marker{}", options.constants.size());
    options.constants.emplace(name, as_stored(marker, dtype));
    text += std::isnan(marker.real()) ? " or isnan(x)" : " or x == " + name;
  }
  return Formula{text, options};
}

}  // namespace

std::vector<Scalar> marker_numbers(const std::vector<std::string>& words) {
  std::vector<Scalar> numbers;
  for (const std::string& word : words) {
    const std::optional<Scalar> number = parse_number(word);
    if (!number) {
      throw Error(ErrorKind::Argument,
                  fmt::format("for arrays, --missing takes a number, not '{}'", word));
    }
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<io::HostArray> find_markers(const std::vector<Scalar>& markers,
                                          const ArrayView& array) {
  if (markers.empty()) return std::nullopt;
  io::HostArray mask = io::scratch_array(DType::Bool, array.shape());
  bool* const flags = io::writable_data<bool>(mask);
  Strides strides = array.strides();
  for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(size_of(array.dtype()));
  mask.view = ArrayView{flags, array.shape(), Place::Host, strides};
  test_for(markers, array.dtype()).evaluate({{"x", array}}, mask.view, {.device = Device::Cpu});
  const bool has_any = std::find(flags, flags + array.size(), true) != flags + array.size();
  return has_any ? std::optional{std::move(mask)} : std::nullopt;
}

}  // namespace cuexpr::cli
