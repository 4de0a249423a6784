#include "backend/host/packing.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

namespace cuexpr::host {
namespace {

using Bytes = std::vector<std::byte>;
using compiler::Window;

Bytes random_bytes(std::size_t count, std::mt19937_64& random) {
  Bytes bytes(count);
  std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
  return bytes;
}

/// Compares both directions with a copy of one element at a time. `array.address` is an offset.
void check_copies(compiler::Array array, std::size_t extent, const Window& window,
                  std::mt19937_64& random) {
  Bytes memory = random_bytes(extent, random);
  const Bytes fresh = random_bytes(window.rows() * array.element_bytes, random);
  Bytes expected_buffer(fresh.size());
  Bytes expected_memory = memory;
  for (std::int64_t row = 0; row < window.rows(); ++row) {
    const std::uint64_t offset = array.address_at(window.first_line + row / window.columns,
                                                  window.first_column + row % window.columns);
    std::memcpy(&expected_buffer[row * array.element_bytes], &memory.at(offset),
                array.element_bytes);
    std::memcpy(&expected_memory[offset], &fresh[row * array.element_bytes], array.element_bytes);
  }
  array.address += reinterpret_cast<std::uint64_t>(memory.data());

  Bytes buffer(fresh.size());
  pack(array, window, buffer.data());
  REQUIRE(buffer == expected_buffer);
  unpack(fresh.data(), window, array);
  REQUIRE(memory == expected_memory);
}

TEST_CASE(
    "any window of any order of axes, reversed, sliced or unaligned, is packed and unpacked") {
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
  for (int trial = 0; trial < 1000; ++trial) {
    CAPTURE(trial);
    compiler::Array array{.address = random() % 8, .element_bytes = 1 << below(4)};
    compiler::Axes axes(below(5));
    std::int64_t extent = array.element_bytes;
    for (compiler::Axis& axis : axes) {
      axis = {1 + below(axes.size() > 2 ? 10 : 40), extent * (below(4) == 0 ? 2 : 1)};
      extent = axis.length * axis.stride;
      if (below(4) != 0) continue;
      array.address += extent - axis.stride;
      axis.stride = -axis.stride;
    }
    if (below(2) == 0) std::ranges::shuffle(axes, random);
    const auto split = axes.begin() + below(std::ssize(axes) + 1);
    array.columns.assign(axes.begin(), split);
    array.lines.assign(split, axes.end());

    const auto choose_range = [&](const compiler::Axes& digits, std::int64_t& first,
                                  std::int64_t& count) {
      count = 1;
      for (const compiler::Axis& axis : digits) count *= axis.length;
      if (below(2) == 0) return;
      first = below(count);
      count = 1 + below(count - first);
    };
    Window window;
    choose_range(array.lines, window.first_line, window.lines);
    choose_range(array.columns, window.first_column, window.columns);
    check_copies(array, extent + 8, window, random);
  }
}

TEST_CASE("a long run is unpacked whole, at any alignment") {
  std::mt19937_64 random{2};  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (const std::int64_t first : {0, 1, 15}) {
    check_copies({.element_bytes = 1, .columns{{1, 1}}}, 300'100, {0, 1, first, 300'007}, random);
  }
}

TEST_CASE("a broadcast array is packed with its repeats") {
  const std::vector<short> values{1, 2, 3};
  compiler::Array array{.address = reinterpret_cast<std::uint64_t>(values.data()),
                        .element_bytes = 2};
  std::vector<short> buffer(6);
  const auto packed = [&](const Window& window) {
    pack(array, window, reinterpret_cast<std::byte*>(buffer.data()));
    return buffer;
  };
  array.lines = {{3, 2}};
  CHECK(packed({1, 2, 5, 3}) == std::vector<short>{2, 2, 2, 3, 3, 3});
  array.lines = {};
  array.columns = {{3, 2}, {9, 0}};
  CHECK(packed({0, 1, 4, 6}) == std::vector<short>{2, 3, 1, 2, 3, 1});
}

}  // namespace
}  // namespace cuexpr::host
