// Lengths, alignments and outputs that overwrite inputs. The harness watches the guards around
// every output.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <set>

#include "conformance/harness/check.hpp"
#include "conformance/harness/values.hpp"

namespace cuexpr::conformance {
namespace {

/// A prime, so that a row taken from the wrong block or lane has other values.
constexpr std::size_t period = 251;

std::set<std::size_t> ragged_lengths() {
  std::set<std::size_t> lengths{70'001};
  for (std::size_t power = 1; power <= 65'536; power *= 2) {
    lengths.insert({power - 1, power, power + 1});
    if (power <= 4096) lengths.insert((3 * power) + 3);
  }
  return lengths;
}

/// An expression of `x` and `y` that can be stored in their own type.
std::string mixture(DType type, const char* x, const char* y) {
  switch (kind_of(type)) {
    case Kind::Bool: return fmt::format("{} & ~{}", x, y);
    case Kind::Unsigned: return fmt::format("uint64({}) - 3 * uint64({})", x, y);
    default: return fmt::format("{} - 3 * {}", x, y);
  }
}

Job two_arrays(DType type) {
  Random random{base_seed()};
  return {.formula = mixture(type, "x", "y"),
          .inputs = {Argument::array("x", type, random_values(random, type, period, 0.1)),
                     Argument::array("y", type, random_values(random, type, period, 0.1))},
          .outputs = {{.dtype = type}}};
}

/// Lengths below, at and well past a block of rows on any back end.
void check_at_some_lengths(const Backend& backend, Job job) {
  for (const std::size_t rows : {1, 7, 1024, 9001}) {
    job.rows = rows;
    check(backend, job);
  }
}

TEST_SUITE("layout") {
  TEST_CASE("every length in every type") {
    for_each_backend([](const Backend& backend) {
      for (const DType type : all_types) {
        Job job = two_arrays(type);
        for (const std::size_t rows : ragged_lengths()) {
          job.rows = rows;
          check(backend, job);
        }
      }
    });
  }

  TEST_CASE("arrays off a 16-byte boundary") {
    for_each_backend([](const Backend& backend) {
      for (const DType type : all_types) {
        Job job = two_arrays(type);
        // Each array alone, then all of them, at each alignment that the type can have.
        for (std::size_t offset = 1; offset * size_of(type) < 16; offset *= 2) {
          for (const unsigned shifted : {1U, 2U, 4U, 7U}) {
            job.inputs[0].offset = (shifted & 1U) != 0 ? offset : 0;
            job.inputs[1].offset = (shifted & 2U) != 0 ? offset : 0;
            job.outputs[0].offset = (shifted & 4U) != 0 ? offset : 0;
            check_at_some_lengths(backend, job);
          }
        }
      }
    });
  }

  TEST_CASE("arrays of every width in one formula") {
    for_each_backend([](const Backend& backend) {
      using enum DType;
      for (const DType widest : {Float32, Float64}) {
        Random random{base_seed()};
        Job job{.formula = "p = a > 0 ? b : c * d; q = p + 1; r = b < c; s = int32(p)",
                .outputs = {{.name = "p"},
                            {.name = "q", .dtype = Float16},
                            {.name = "r"},
                            {.name = "s", .dtype = Int8}}};
        for (const auto& [name, type] :
             {std::pair{"a", Bool}, {"b", BFloat16}, {"c", widest}, {"d", UInt8}}) {
          job.inputs.push_back(Argument::array(name, type, random_values(random, type, period, 0)));
        }
        for (const std::size_t rows : ragged_lengths()) {
          job.rows = rows;
          for (Argument& input : job.inputs) input.offset = rows % 3 == 0 ? random.below(16) : 0;
          for (Request& output : job.outputs) output.offset = rows % 3 == 0 ? random.below(16) : 0;
          check(backend, job);
        }
      }
    });
  }

  TEST_CASE("an output that is also an input") {
    for_each_backend([](const Backend& backend) {
      for (const DType type : all_types) {
        Job job = two_arrays(type);
        for (const std::size_t offset : {0, 1}) {
          job.outputs[0].overwrites = offset == 0 ? "x" : "y";
          job.outputs[0].offset = offset;
          check_at_some_lengths(backend, job);
        }
      }
    });
  }

  TEST_CASE("outputs that overwrite each other's inputs") {
    for_each_backend([](const Backend& backend) {
      for (const DType type : {DType::Bool, DType::Int16, DType::Float32, DType::Float64}) {
        Job job = two_arrays(type);
        job.outputs = {{.name = "p", .dtype = type, .overwrites = "x"},
                       {.name = "q", .dtype = type, .overwrites = "y"},
                       {.name = "r", .dtype = type}};
        for (const std::string& formula :
             {std::string{"p = y; q = x; r = x"},
              fmt::format("p = {}; q = {}; r = {}", mixture(type, "x", "y"),
                          mixture(type, "y", "x"), mixture(type, "x", "q"))}) {
          job.formula = formula;
          check_at_some_lengths(backend, job);
        }
      }
    });
  }

  TEST_CASE("more outputs than fit in registers, each overwriting the next one's input") {
    for_each_backend([](const Backend& backend) {
      constexpr int count = 300;
      Random random{base_seed()};
      Job job{.outputs = {}, .rows = 2053};
      for (int index = 0; index < count; ++index) {
        const std::string name = fmt::format("x{}", index);
        job.inputs.push_back(
            Argument::array(name, DType::Float32, random_values(random, DType::Float32, 31, 0)));
        job.formula += fmt::format("y{} = x{} + x{}\n", index, (index + count - 1) % count,
                                   (index + (count / 2)) % count);
        job.outputs.push_back({.name = fmt::format("y{}", index), .overwrites = name});
      }
      check(backend, job);
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
