// Broadcasting, strides and overlaps. The harness also watches every byte around and between an
// output's elements.
#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <vector>

#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/generator.hpp"
#include "conformance/harness/values.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

using enum DType;

std::vector<Number> some_values(ArrayJob& job, DType type) {
  return random_values(job.random(), type, 4099, 0);
}

void fill_with_small_formula(ArrayJob& job, std::size_t index, const Shape& shape) {
  fill_with_outputs_from(job, small_formula(base_seed() + index, Family::Exact), shape, 0.1);
}

/// Any type, from arrays that broadcast against each other, to an output of the same type.
void fill_with_choice(ArrayJob& job, DType type, const Shape& shape) {
  job.formula = kind_of(type) == Kind::Unsigned ? "uint64(c ? x : y)" : "c ? x : y";
  Shape column = shape;
  column.back() = 1;
  job.add_input("x", type, shape, some_values(job, type));
  job.add_input("y", type, column, some_values(job, type));
  job.add_input("c", Bool, {shape.back()}, some_values(job, Bool));
  job.add_output("", type);
}

TEST_SUITE("shapes") {
  TEST_CASE("random formulas over random shapes and strides") {
    check_jobs(scaled(150), Placement::Device, [](ArrayJob& job, std::size_t index) {
      fill_with_small_formula(job, index, random_shape(job.random(), 0, 5000));
    });
  }

  TEST_CASE("strided loads and stores of every type") {
    check_jobs(scaled(130), Placement::Device, [](ArrayJob& job, std::size_t index) {
      const DType type = all_types.at(index % all_types.size());
      fill_with_choice(job, type, random_shape(job.random(), 1, 20'000));
    });
  }

  TEST_CASE("host arrays, strided and unaligned, mixed with device arrays") {
    check_jobs(scaled(52), Placement::Mixed, [](ArrayJob& job, std::size_t index) {
      if (index % 2 == 1) {
        fill_with_small_formula(job, index, random_shape(job.random(), 0, 3000));
      } else {
        const DType type = all_types.at((all_types.size() - 1 + index) % all_types.size());
        fill_with_choice(job, type, random_shape(job.random(), 60'000, 250'000));
      }
    });
  }

  TEST_CASE("spilling formulas with many strided inputs") {
    check_jobs(scaled(7), Placement::Device, [](ArrayJob& job, std::size_t index) {
      const Job flat = large_formula(base_seed() + index, Family::Exact, 40, 9 + (5 * (index % 7)));
      const Shape shape = random_shape(job.random(), 600, 2500);
      fill_from(job, flat, shape, 0);
      job.add_output("total2", {}, shape);
      job.add_output("v2_0", {}, shape);
    });
  }

  TEST_CASE("rows and columns added to dense matrices") {
    const std::array<Shape, 8> shapes{
        {{9, 1024}, {1024, 9}, {33, 512}, {3000, 3}, {3, 3001}, {70, 257}, {130, 64}, {500, 20}}};
    check_jobs(2 * shapes.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      const DType type = index % 2 == 0 ? Float32 : Float64;
      const Shape& shape = shapes.at(index / 2);
      const auto block = [&] {
        return job.add_block(type, count_of(shape), some_values(job, type));
      };
      job.formula = "a + row - 3*column";
      job.add_input("a", block(), c_layout(type, shape));
      job.add_input("row", block(), c_layout(type, {shape[1]}));
      job.add_input("column", block(), c_layout(type, {shape[0], 1}));
      job.add_output("", block(), c_layout(type, shape));
    });
  }

  TEST_CASE("32 axes") {
    check_jobs(6, Placement::Device, [](ArrayJob& job, std::size_t /*index*/) {
      // Each long axis belongs to one input, and they take turns, so that none can be merged.
      std::array<Shape, 2> shapes{Shape(32, 1), Shape(32, 1)};
      for (std::size_t turn = 0; turn < 14; ++turn) {
        shapes.at(turn % 2)[turn * 31 / 13] = turn == 5 ? 3 : 2;
      }
      job.formula = "x - 3*y";
      job.add_input("x", Float32, shapes[0], some_values(job, Float32));
      job.add_input("y", Int8, shapes[1], some_values(job, Int8));
      job.add_output("");
    });
  }

  TEST_CASE("a result is stretched to a larger output") {
    const std::array<Shape, 4> shapes{{{37}, {5, 1}, {}, {1, 1, 1}}};
    check_jobs(2 * shapes.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      job.formula = "2*x";
      job.add_input("x", Float32, shapes.at(index % shapes.size()), some_values(job, Float32));
      job.add_output("", Float64, Shape{index < shapes.size() ? 30 : 0, 5, 37});
    });
  }

  TEST_CASE("outputs that overlap inputs at random") {
    check_jobs(scaled(100), Placement::Device, [](ArrayJob& job, std::size_t /*index*/) {
      fill_with_overlaps(job, random_shape(job.random(), 1, 12'000), false);
    });
  }

  TEST_CASE("outputs that overlap inputs, in more pieces than are in flight at once") {
    check_jobs(scaled(8), Placement::Mixed, [](ArrayJob& job, std::size_t /*index*/) {
      fill_with_overlaps(job, random_shape(job.random(), 100'000, 200'000), false);
    });
  }

  TEST_CASE("well-known overlaps") {
    constexpr std::int64_t side = 300;
    constexpr std::int64_t count = side * side;
    const auto flat = [](DType type, std::int64_t stride, std::int64_t start) {
      return layout_in_elements(type, {count}, {stride}, start);
    };
    const Layout matrix = c_layout(Int32, {side, side});
    const std::vector<std::array<Layout, 2>> read_and_written{
        {flat(Int32, 1, 0), flat(Int32, 1, 1)},
        {flat(Int32, 1, 1), flat(Int32, 1, 0)},
        {flat(Int32, -1, count - 1), flat(Int32, 1, 0)},
        {flat(Int32, 1, 0), flat(Int32, 2, 0)},
        {flat(Int32, 2, 0), flat(Int32, 2, 1)},
        {flat(Int32, 0, 5), flat(Int32, 1, 0)},
        {flat(Int32, 1, 0), flat(Int64, 1, 0)},
        {flat(Int64, 1, 0), flat(Int16, 1, 0)},
        {flat(Int32, 2, 1), flat(Int64, 1, 0)},
        {layout_in_elements(Int32, {side, side}, {1, side}), matrix},
        {layout_in_elements(Int32, {side, side}, {1, 1}), matrix},
        {c_layout(Int32, {side}), matrix},
        {layout_in_elements(Int32, {side, 1}, {side, 1}), matrix},
        {c_layout(Int32, {}), matrix}};
    check_jobs(read_and_written.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      const std::size_t block = job.add_block(Int32, 2 * count, some_values(job, Int32));
      job.formula = "3*x + 1";
      job.add_input("x", block, read_and_written[index][0]);
      job.add_output("", block, read_and_written[index][1]);
    });
  }

  TEST_CASE("outputs interleaved in one matrix") {
    check_jobs(12, Placement::Mixed, [](ArrayJob& job, std::size_t index) {
      constexpr std::int64_t rows = 3001;
      const std::int64_t width = index % 2 == 0 ? 1 : 17;
      const DType type = index % 4 < 2 ? Int8 : Float64;
      const std::size_t block = job.add_block(type, rows * 4 * width, some_values(job, type));
      const auto part = [&](std::int64_t position) {
        return layout_in_elements(type, {rows, width}, {4 * width, 1}, position * width);
      };
      job.formula = "p = x + y; q = x - y; r = x*y";
      job.add_input("x", block, part(3));
      job.add_input("y", block, part(1));
      job.add_output("p", block, part(0));
      job.add_output("q", block, part(1));
      job.add_output("r", block, part(2));
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
