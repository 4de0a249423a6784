// More rows than 32 bits can count. An array is filled and checked on the device, a piece at a
// time, by calls of a length that the other tests cover. Broadcast rows need no memory.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "conformance/harness/backends.hpp"
#include "conformance/harness/random.hpp"
#include "support/skip.hpp"

namespace cuexpr::conformance {
namespace {

/// Odd, so that a row index that wraps at 2^32 meets other values.
constexpr std::int64_t piece_rows = (std::int64_t{1} << 22) + 15;
constexpr std::int64_t pieces = 1025;
constexpr std::int64_t huge_rows = pieces * piece_rows;
static_assert(huge_rows > std::int64_t{1} << 32);

class HugeArray {
 public:
  /// One more piece follows the rows, as a guard.
  explicit HugeArray(const std::vector<std::uint8_t>& pattern) : bytes_(huge_rows + piece_rows) {
    const DeviceArray<std::uint8_t> source{pattern};
    const Formula copy{"uint64(x)"};
    for (std::int64_t index = 0; index <= pieces; ++index)
      copy.evaluate({{"x", source}}, piece(index));
  }

  ArrayView view(DType dtype) { return {bytes_.data(), dtype, {huge_rows}, Place::Device}; }

  /// How many rows of the pattern some piece from `first` to before `last` gets wrong.
  std::int64_t differences(const std::vector<std::uint8_t>& pattern, std::int64_t first,
                           std::int64_t last) {
    const DeviceArray<std::uint8_t> expected{pattern};
    DeviceArray<std::int32_t> matches{std::vector<std::int32_t>(piece_rows)};
    const Formula count{"matches + (x == expected)"};
    for (std::int64_t index = first; index < last; ++index) {
      count.evaluate({{"matches", matches}, {"x", piece(index)}, {"expected", expected}}, matches);
    }
    return piece_rows - std::ranges::count(matches.to_host(), last - first);
  }

 private:
  ArrayView piece(std::int64_t index) {
    return {bytes_.data() + (index * piece_rows), {piece_rows}, Place::Device};
  }

  DeviceArray<std::uint8_t> bytes_;
};

TEST_CASE("more than 2^32 rows" * doctest::test_suite("huge")) {
  for_each_backend([](const Backend& backend) {
    if (backend.place() == Place::Host) return;
    if (gpus().front().memory_bytes < std::size_t{6} << 30) {
      testing::report_skip("the GPU has less than 6 GiB");
      return;
    }
    Random random{base_seed()};
    std::vector<std::uint8_t> original(piece_rows);
    for (std::uint8_t& byte : original) byte = static_cast<std::uint8_t>(random.bits());
    std::vector<std::uint8_t> expected = original;
    HugeArray array{original};

    // In place, so that a row computed twice shows as well as one left out. The first formula
    // needs 64-bit cells, and the second, stored as int8, fits in 32.
    for (const auto& [text, stored] : {std::pair{"uint64(x) * 5 + 3", DType::UInt8},
                                       std::pair{"int32(x) * 5 + 3", DType::Int8}}) {
      const Formula formula{text};
      CAPTURE(formula.text());
      formula.evaluate({{"x", array.view(DType::UInt8)}}, array.view(stored), backend.options());
      for (std::uint8_t& byte : expected) byte = static_cast<std::uint8_t>((byte * 5) + 3);
      CHECK(array.differences(expected, 0, pieces - 2) == 0);
      CHECK_MESSAGE(array.differences(expected, pieces - 2, pieces) == 0, "around row 2^32");
      CHECK_MESSAGE(array.differences(original, pieces, pieces + 1) == 0, "past the end");
    }
  });
}

template <class T>
T reduced(const Backend& backend, const char* text, const Inputs& inputs) {
  DeviceArray<T> result{std::vector<T>{T{77}}};
  Formula{text}.evaluate(inputs, ArrayView{result.data(), {}, Place::Device}, backend.options());
  return result.to_host().front();
}

TEST_CASE("reductions of more than 2^32 broadcast rows" * doctest::test_suite("huge")) {
  for_each_backend([](const Backend& backend) {
    if (backend.place() == Place::Host) return;
    constexpr std::int64_t height = 65'539;
    constexpr std::int64_t width = 65'541;
    std::vector<std::int32_t> ramp(width);
    std::iota(ramp.begin(), ramp.end(), 0);
    const DeviceArray<std::int32_t> values{ramp};
    const Inputs grid{{"i", ArrayView{values.data(), {height, 1}, Place::Device}}, {"j", values}};
    CHECK(reduced<std::int64_t>(backend, "sum(i + j)", grid) ==
          height * width * ((height + width - 2) / 2));
    CHECK(reduced<std::int64_t>(backend, "argmax(i - abs(j - 7))", grid) ==
          ((height - 1) * width) + 7);

    const Inputs repeated{{"x", ArrayView{values.data() + 3, {huge_rows}, Place::Device, {0}}}};
    CHECK(reduced<std::int64_t>(backend, "sum(x)", repeated) == 3 * huge_rows);
  });
}

TEST_CASE("a float32 sum of 10^9 values is good to 1e-6" * doctest::test_suite("huge")) {
  for_each_backend([](const Backend& backend) {
    if (backend.place() == Place::Host) return;
    constexpr std::int64_t repeats = 1000;
    constexpr std::int64_t width = 1'000'000;
    Random random{base_seed()};
    std::vector<float> row(width);
    for (float& value : row) value = static_cast<float>(random.between(0, 1));
    const auto exact = static_cast<double>(repeats * std::accumulate(row.begin(), row.end(), 0.0L));
    const DeviceArray<float> values{row};
    const Inputs inputs{{"x", ArrayView{values.data(), {repeats, width}, Place::Device, {0, 4}}}};
    const double sum = reduced<float>(backend, "sum(x)", inputs);
    CHECK(std::abs(sum - exact) < 1e-6 * exact);
  });
}

}  // namespace
}  // namespace cuexpr::conformance
