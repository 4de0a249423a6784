// Arrays of different types in one operation, and output arrays of another type than the result.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "conformance/harness/check.hpp"
#include "conformance/harness/values.hpp"

namespace cuexpr::conformance {
namespace {

/// An array of each type, named after it.
std::vector<Argument> one_of_each_type(Random& random, std::size_t rows) {
  std::vector<Argument> arrays;
  arrays.reserve(all_types.size());
  for (const DType type : all_types) {
    arrays.push_back(Argument::array(fmt::format("a_{}", name_of(type)), type,
                                     random_values(random, type, rows, 0.7)));
  }
  return arrays;
}

/// Values on and just beside the halfway points of each narrower float type. Those beside go the
/// wrong way if they are first rounded to float32.
std::vector<Number> near_ties(DType source) {
  std::vector<Number> values = edge_values(source);
  for (const DType target : {DType::Float16, DType::BFloat16, DType::Float32}) {
    const Number half = epsilon(target) / 2;
    const Number last_tie = std::ldexp(2 - half, format_of(target).max_exponent);
    const Number least_tie = smallest_normal(target) * half;
    for (const Number tie : {1 + half, 1 + (3 * half), 0x1p30L * (1 + half), 0x1p62L * (1 + half),
                             0x1p62L * (1 + (3 * half)), last_tie, least_tie, 3 * least_tie}) {
      const Number step = is_float(source) ? tie * epsilon(source) : 1;
      for (const Number value : {tie - step, tie, tie + step, -tie - step, step - tie}) {
        if (value < lowest(source) || value > highest(source)) continue;
        values.push_back(convert(source, value));
      }
    }
  }
  return values;
}

TEST_SUITE("promotion") {
  TEST_CASE("every pair of types") {
    for_each_backend([](const Backend& backend) {
      Random random{base_seed()};
      Job setting{.inputs = one_of_each_type(random, 211)};
      std::size_t index = 0;
      for (const Argument& left : setting.inputs) {
        std::vector<std::string> expressions;
        for (const Argument& right : setting.inputs) {
          for (const char* name : {"+", "*", "/", "//", "**", "<", "==", "&", ">>", "and", "max"}) {
            expressions.push_back(write_call(name, {left.name, right.name}));
          }
          expressions.push_back(write_call("copysign", {left.name, right.name}));
          expressions.push_back(write_call("where", {"a_bool", left.name, right.name}));
          expressions.push_back(write_call("where", {left.name, right.name, "a_int8"}));
        }
        for (const auto option : {std::optional<DType>{}, {DType::Float32}, {DType::Float64}}) {
          setting.options.dtype = option;
          if (backend.takes(index++)) check_each(backend, setting, expressions);
        }
      }
    });
  }

  TEST_CASE("three types promote together, but in min they do so in pairs") {
    for_each_backend([](const Backend& backend) {
      Random random{base_seed()};
      const Job setting{.inputs = one_of_each_type(random, 53)};
      for (std::size_t index = 0; index < 8; ++index) {
        std::vector<std::string> expressions;
        for (int count = 0; count < 20; ++count) {
          const std::vector<std::string> arguments{random.pick(setting.inputs).name,
                                                   random.pick(setting.inputs).name,
                                                   random.pick(setting.inputs).name};
          for (const char* name : {"clip", "min", "fma", "lerp", "smoothstep"}) {
            expressions.push_back(write_call(name, arguments));
          }
        }
        if (backend.takes(index)) check_each(backend, setting, expressions);
      }
    });
  }

  TEST_CASE("signed and unsigned 64-bit integers compare exactly") {
    for_each_backend([](const Backend& backend) {
      const Job setting{.inputs = combinations(
                            {Argument::array("i", DType::Int64, edge_values(DType::Int64)),
                             Argument::array("u", DType::UInt64, edge_values(DType::UInt64))})};
      std::vector<std::string> expressions;
      for (const char* name : {"<", "<=", ">", ">=", "==", "!="}) {
        expressions.push_back(write_call(name, {"i", "u"}));
        expressions.push_back(write_call(name, {"u", "i"}));
      }
      check_each(backend, setting, expressions);
    });
  }

  TEST_CASE("an output of another type converts as same_kind does") {
    for_each_backend([](const Backend& backend) {
      for (const DType source : all_types) {
        if (widen(source) != source) continue;
        Job allowed{.formula = "y = x",
                    .inputs = {Argument::array("x", source, near_ties(source))},
                    .outputs = {}};
        Job narrow = allowed;
        Job refused = allowed;
        for (const DType target : all_types) {
          const Request output{.name = fmt::format("as_{}", name_of(target)), .dtype = target};
          const auto add_to = [&](Job& job) {
            job.formula += fmt::format("; {} = x", output.name);
            job.outputs.push_back(output);
          };
          if (!can_store(source, target)) {
            refused.outputs = {{.name = "y"}, output};
            refused.formula = fmt::format("y = x; {} = x", output.name);
            check(backend, refused);
            continue;
          }
          add_to(allowed);
          if (bits_of(target) <= 32) add_to(narrow);
        }
        check(backend, allowed);
        if (bits_of(source) <= 32) check(backend, narrow);
      }
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
