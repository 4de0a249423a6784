#include "conformance/reference/masked.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance::masked {
namespace {

std::int64_t stride_of(const Shape& shape, std::size_t axis) {
  return static_cast<std::int64_t>(count_of(std::span{shape}.subspan(axis + 1)));
}

Element reduce_line(std::string_view reduction, const Elements& line) {
  double count = 0;
  Complex sum;
  for (const Element& element : line) {
    count += element ? 1 : 0;
    sum += element.value_or(0);
  }
  if (reduction == "count") return count;
  if (count == 0) return std::nullopt;
  if (reduction == "sum") return sum;
  if (reduction == "mean") return sum / count;
  if (reduction == "std") {
    double squares = 0;
    for (const Element& element : line) squares += element ? std::norm(*element - sum / count) : 0;
    return std::sqrt(squares / count);
  }
  const auto peak = std::ranges::max_element(
      line, {}, [](const Element& element) { return element.value_or(-HUGE_VAL).real(); });
  return reduction == "max" ? *peak : static_cast<double>(peak - line.begin());
}

}  // namespace

Elements moved(const Elements& elements, const Shape& shape, std::size_t axis, std::int64_t places,
               const Elements* fill) {
  const std::int64_t length = shape[axis];
  const std::int64_t stride = stride_of(shape, axis);
  Elements result(elements.size());
  for (std::int64_t index = 0; index < std::ssize(elements); ++index) {
    const std::int64_t place = index / stride % length;
    const std::int64_t source = ((place - places) % length + length) % length;
    result[index] = fill != nullptr && source != place - places
                        ? (*fill)[index]
                        : elements[index + (source - place) * stride];
  }
  return result;
}

Elements reduced(std::string_view reduction, const Elements& elements, const Shape& shape,
                 std::size_t axis) {
  const std::int64_t length = shape[axis];
  const std::int64_t stride = stride_of(shape, axis);
  Elements result(elements.size());
  Elements line(length);
  for (std::int64_t first = 0; first < std::ssize(elements); ++first) {
    if (first / stride % length != 0) continue;
    for (std::int64_t place = 0; place < length; ++place)
      line[place] = elements[first + place * stride];
    const Element outcome = reduce_line(reduction, line);
    for (std::int64_t place = 0; place < length; ++place) result[first + place * stride] = outcome;
  }
  return result;
}

Element connected(bool decider, Element a, Element b) {
  const Complex decided = decider ? 1 : 0;
  if (a == decided || b == decided) return decided;
  return a && b ? a : std::nullopt;
}

double interp(double x, const Elements& xp, const Elements& fp) {
  const auto at = [](const Elements& table, std::size_t index) {
    return table[index].value().real();
  };
  if (x <= at(xp, 0)) return at(fp, 0);
  for (std::size_t knot = 1; knot < xp.size(); ++knot) {
    const double part = (x - at(xp, knot - 1)) / (at(xp, knot) - at(xp, knot - 1));
    if (part < 1) return std::lerp(at(fp, knot - 1), at(fp, knot), part);
  }
  return at(fp, fp.size() - 1);
}

double uniform(std::uint64_t seed, std::int64_t index) {
  const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32U); };
  std::array<std::uint32_t, 4> words{low(index), high(index), 0, 0};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high(second) ^ words[1] ^ (low(seed) + round * 0x9E3779B9U), low(second),
             high(first) ^ words[3] ^ (high(seed) + round * 0xBB67AE85U), low(first)};
  }
  return static_cast<double>((std::uint64_t{words[0]} << 32U | words[1]) >> 11U) * 0x1p-53;
}

}  // namespace cuexpr::conformance::masked
