#include "cli/arrays/formats/text.hpp"

#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "io/scratch_folder.hpp"

namespace cuexpr::testing {
namespace {

template <class T>
std::string text_of(T value) {
  return io::cell_text(ArrayView{&value, {}, Place::Host}, 0);
}

std::string csv_of(const Outputs& columns) {
  const ScratchFolder folder;
  io::OutputFile file{folder.path("table")};
  io::write_headings(file, columns, ',');
  io::write_rows(file, columns, ',');
  file.commit();
  return folder.read("table");
}

TEST_CASE("values are written in their shortest form") {
  CHECK(text_of(0.1) == "0.1");
  CHECK(text_of(0.1F) == "0.1");
  CHECK(text_of(0.1 + 0.2) == "0.30000000000000004");
  CHECK(text_of(3.0) == "3");
  CHECK(text_of(-0.0) == "-0");
  CHECK(text_of(5e-324) == "5e-324");
  CHECK(text_of(-std::numeric_limits<double>::infinity()) == "-inf");
  CHECK(text_of(-std::numeric_limits<float>::quiet_NaN()) == "nan");
  CHECK(text_of(true) == "true");
  CHECK(text_of(std::int32_t{-7}) == "-7");
  CHECK(text_of(std::numeric_limits<std::int64_t>::min()) == "-9223372036854775808");
  CHECK(text_of(std::numeric_limits<std::uint64_t>::max()) == "18446744073709551615");
}

TEST_CASE_TEMPLATE("floats read back exactly", T, float, double) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 random{sizeof(T)};  // NOLINT(bugprone-random-generator-seed)
  for (int i = 0; i < 10'000; ++i) {
    const auto bits = static_cast<Bits>(random());
    if (std::isnan(std::bit_cast<T>(bits))) continue;
    const std::string text = text_of(std::bit_cast<T>(bits));
    T value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    REQUIRE(std::bit_cast<Bits>(value) == bits);
  }
}

TEST_CASE("a table has a line for each element, and repeats a single value") {
  const double single = 0.5;
  const std::vector<std::int32_t> grid{1, 2, 3, 4};
  CHECK(csv_of({{"k", ArrayView{&single, {}, Place::Host}},
                {"n", ArrayView{grid.data(), {2, 2}, Place::Host}}}) ==
        "k,n\n0.5,1\n0.5,2\n0.5,3\n0.5,4\n");
}

TEST_CASE("a long table loses no row") {
  std::vector<std::int64_t> values(50'000);
  std::iota(values.begin(), values.end(), 0);
  std::string expected = "result\n";
  for (const std::int64_t value : values) expected += std::to_string(value) + '\n';
  CHECK(csv_of({{"", values}}) == expected);
}

TEST_CASE("headings are quoted where they need it") {
  const std::vector<float> none;
  CHECK(csv_of({{"net price", none}, {"a,b", none}, {"2\" pipe", none}}) ==
        "net price,\"a,b\",\"2\"\" pipe\"\n");
}

TEST_CASE("columns of different shapes are refused") {
  const std::vector<float> two(2);
  const std::vector<float> three(3);
  CHECK_THROWS_WITH_AS(csv_of({{"a", two}, {"b", three}}),
                       "'a' (2,) and 'b' (3,) differ in shape, so they cannot share a table",
                       Error);
}

}  // namespace
}  // namespace cuexpr::testing
