// Work along lines of every length, which back ends share among threads in several ways.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/values.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

/// Each has `{0}` for its axis. `row` runs along that axis, and `line` has one value for each line.
constexpr std::array line_formulas{
    "d = x - max(x, {0}, keepdims=true); d / sum(d, {0}, keepdims=true)",
    "(x - mean(x, {0}, keepdims=true)) / std(x, {0}, keepdims=true, ddof=1) * row",
    "sum(float64(x) / 7 * row, {0})",
    "argmin(abs(line - row), {0}) + argmax(x, {0})",
    "x * row + line",
    "sum((line - row)^2 / 3, {0}) + nanvar(line * row, {0})",
    "max(nanstd(x, {0}) - count(x, {0}))",
    "prod(x / 3, {0}) + nanmin(x * row, {0}) - min(x, {0}) * nansum(x, {0}) + var(x, {0}, ddof=3)"};

// Either side of each length at which the threads are dealt out in another way.
constexpr std::array line_lengths{2,   3,   5,   16,   17,   32,   33,   50,   64,     65,    127,
                                  256, 512, 513, 1000, 1100, 2048, 4099, 8192, 10'240, 10'241};

void add_dense_input(ArrayJob& job, const std::string& name, DType type, const Shape& shape) {
  Layout layout = c_layout(type, shape);
  layout.start +=
      static_cast<std::int64_t>(job.random().below(2) * job.random().below(4) * size_of(type));
  const std::size_t block =
      job.add_block(type, layout.end() / size_of(type), random_values(job.random(), type, 4099, 0));
  job.add_input(name, block, std::move(layout));
}

TEST_SUITE("lines") {
  TEST_CASE("lines of every length, along the last axis and along another") {
    check_jobs(
        line_formulas.size() * line_lengths.size() * 3, Placement::Device,
        [](ArrayJob& job, std::size_t index) {
          using enum DType;
          Random& random = job.random();
          const std::int64_t length = line_lengths.at(index / 3 % line_lengths.size());
          const DType type =
              random.pick(std::array{Float32, Float32, Float64, Float64, UInt8, Float16});
          const auto lines = static_cast<std::int64_t>(2 + random.below(1 + (12'000 / length)));
          const bool is_last = index % 3 != 0;
          const Shape shape = is_last ? Shape{lines, length} : Shape{2, length, (lines + 3) / 2};
          job.formula = fmt::format(fmt::runtime(line_formulas.at(index / 3 / line_lengths.size())),
                                    "axis=1");
          const auto add = [&](const std::string& name, const Shape& own) {
            if (index % 3 != 2) return add_dense_input(job, name, type, own);
            job.add_input(name, type, own, random_values(random, type, 4099, 0));
          };
          add("x", shape);
          add("row", is_last ? Shape{length} : Shape{length, 1});
          add("line", Reduction{.name = "sum", .axes = {1}, .keepdims = true}.shape_from(shape));
          job.add_output("");
        });
  }

  TEST_CASE("lines that several blocks share") {
    constexpr std::array formulas{line_formulas[0], line_formulas[1],
                                  "sum(x - argmin(x, {0}, keepdims=true), {0})"};
    constexpr std::array lengths{5'121, 20'000, 50'257, 70'000};
    check_jobs(
        formulas.size() * lengths.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
          const DType type = index % 2 == 0 ? DType::Float32 : DType::Float64;
          const std::int64_t length = lengths.at(index / formulas.size());
          job.formula = fmt::format(fmt::runtime(formulas.at(index % formulas.size())), "axis=1");
          add_dense_input(job, "x", type, {2, length});
          add_dense_input(job, "row", type, {length});
          job.add_output("");
        });
  }

  TEST_CASE("many long lines that lie side by side") {
    check_jobs(line_formulas.size(), Placement::Device, [](ArrayJob& job, std::size_t index) {
      const DType type = index % 2 == 0 ? DType::Float32 : DType::Float64;
      const std::int64_t length = index % 2 == 0 ? 1030 : 530;
      job.formula = fmt::format(fmt::runtime(line_formulas.at(index)), "axis=0");
      add_dense_input(job, "x", type, {length, 515});
      add_dense_input(job, "row", type, {length, 1});
      add_dense_input(job, "line", type, {515});
      job.add_output("");
    });
  }

  TEST_CASE("all of an array whose memory runs the other way") {
    constexpr std::array formulas{"sum(float64(x) / 7)", "argmax(x * row)", "nanvar(x - dense)",
                                  "x - mean(x)", "std(x) + max(x)"};
    const std::array shapes{Shape{16, 64}, Shape{45, 77}, Shape{100, 1001}, Shape{33, 3, 70}};
    check_jobs(
        formulas.size() * shapes.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
          const Shape& shape = shapes.at(index / formulas.size());
          const DType type =
              job.random().pick(std::array{DType::Float32, DType::Float64, DType::Float16});
          Strides strides;
          std::int64_t count = 1;
          for (const std::int64_t length : shape)
            strides.push_back(std::exchange(count, count * length));
          job.formula = formulas.at(index % formulas.size());
          job.add_input("x", job.add_block(type, count, random_values(job.random(), type, 4099, 0)),
                        layout_in_elements(type, shape, strides));
          add_dense_input(job, "dense", type, shape);
          add_dense_input(job, "row", type, {shape.back()});
          job.add_output("");
        });
  }

  TEST_CASE("a line's result that other lines read") {
    constexpr std::array formulas{"x - sum(x, axis=1)",
                                  "x - sum(x, axis=0) - max(x, axis=1, keepdims=true)"};
    check_jobs(formulas.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      job.formula = formulas.at(index);
      add_dense_input(job, "x", DType::Float32, {300, 300});
      job.add_output("");
    });
  }

  TEST_CASE("passes that look like one line's work, and are not") {
    constexpr std::array formulas{"sum(x * row, axis=1) + row",
                                  "x - sum(x, axis=1, keepdims=true) + sum(nothing)"};
    check_jobs(formulas.size(), Placement::Device, [&](ArrayJob& job, std::size_t index) {
      job.formula = formulas.at(index);
      add_dense_input(job, "x", DType::Float32, {40, 40});
      add_dense_input(job, "row", DType::Float32, {40});
      job.add_input("nothing", DType::Float32, {0},
                    random_values(job.random(), DType::Float32, 1, 0));
      job.add_output("");
    });
  }

  TEST_CASE("a matrix times a vector, into that vector") {
    check_jobs(1, Placement::Device, [](ArrayJob& job, std::size_t /*index*/) {
      const Layout vector = c_layout(DType::Float64, {700});
      const std::size_t block =
          job.add_block(DType::Float64, 700, random_values(job.random(), DType::Float64, 700, 0));
      job.formula = "sum(matrix * y, axis=1)";
      add_dense_input(job, "matrix", DType::Float64, {700, 700});
      job.add_input("y", block, vector);
      job.add_output("", block, vector);
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
