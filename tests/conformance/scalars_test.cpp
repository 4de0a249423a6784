// Literals, weak scalars and typed scalars, beside arrays and among themselves.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdint>
#include <limits>

#include "conformance/harness/check.hpp"
#include "conformance/harness/values.hpp"

namespace cuexpr::conformance {
namespace {

using Texts = std::vector<std::string>;

/// Those that invite a rewrite, and those at the ends of a type.
std::vector<Scalar> weak_values() {
  // clang-format off
  return {0.1, true, false,
          0, 1, -1, 2, -2, 3, 4, -3, -4, 5, 32, 300, 1001, 16777217,
          2147483647, 2147483648, -2147483648, -2147483649,
          std::numeric_limits<std::int64_t>::max(), std::numeric_limits<std::uint64_t>::max(),
          0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -0.5, 0x1p-140, 0x1p127, 1e300, 5e-324,
          infinity, -infinity, not_a_number};
  // clang-format on
}

std::string literal_of(const Scalar& value) {
  return fmt::format("({})", to_text(type_of(value), value_of(value)));
}

/// Every operation of several arguments, with `scalar` in each position and `x` in the others.
Texts calls_with(const std::string& scalar) {
  Texts calls;
  for (const Operation* operation : all_operations()) {
    if (operation->arity == 1) continue;
    for (std::size_t position = 0; position < operation->arity; ++position) {
      Texts arguments(operation->arity, "x");
      arguments[position] = scalar;
      if (operation->arity == 3) arguments[(position + 1) % 3] = "y";
      calls.push_back(write_call(operation->name(), arguments));
    }
  }
  calls.push_back(write_call("where", {"x", scalar, "0.5"}));
  return calls;
}

Job arrays_of(DType type) {
  const std::vector<Number> values = edge_values(type);
  return {.inputs = {Argument::array("x", type, values),
                     Argument::array("y", type, {values.rbegin(), values.rend()})}};
}

/// Each narrow type computes as a wide one does, so it meets a quarter of the values. Every third
/// meeting is repeated under the dtype option.
void for_each_meeting(const Backend& backend, const std::function<void(Job, const Scalar&)>& test) {
  std::size_t index = 0;
  for (const DType type : all_types) {
    for (const Scalar& value : weak_values()) {
      const std::size_t number = index++;
      if (!backend.takes(number) || (widen(type) != type && number % 4 != 0)) continue;
      Job setting = arrays_of(type);
      test(setting, value);
      if (number % 3 != 0) continue;
      setting.options.dtype = number % 2 == 0 ? DType::Float32 : DType::Float64;
      test(setting, value);
    }
  }
}

TEST_SUITE("scalars") {
  TEST_CASE("a literal beside an array") {
    for_each_backend([](const Backend& backend) {
      for_each_meeting(backend, [&](const Job& setting, const Scalar& value) {
        check_each(backend, setting, calls_with(literal_of(value)));
      });
    });
  }

  TEST_CASE("a weak scalar beside an array") {
    for_each_backend([](const Backend& backend) {
      for_each_meeting(backend, [&](Job setting, const Scalar& value) {
        setting.inputs.push_back(Argument::scalar("k", value));
        check_each(backend, setting, calls_with("k"));
      });
    });
  }

  TEST_CASE("a typed scalar promotes as an array does") {
    for_each_backend([](const Backend& backend) {
      std::size_t index = 0;
      for (const DType type : all_types) {
        for (const DType array_type : {DType::Int32, DType::Float32}) {
          Job setting = arrays_of(array_type);
          setting.inputs.push_back(Argument::typed_scalar("s", type, convert(type, 3.3L)));
          if (backend.takes(index++)) check_each(backend, setting, calls_with("s"));
        }
      }
    });
  }

  TEST_CASE("every operation on weak values alone") {
    const std::vector<std::vector<Scalar>> triples{
        {0.7, 2.5, 0.1}, {-7, 2, 5}, {7, -2, 0.25}, {-0.0, 3, -1}, {5, 0, 2}, {true, true, false}};
    for_each_backend([&](const Backend& backend) {
      std::size_t index = 0;
      for (const std::vector<Scalar>& triple : triples) {
        Job setting;
        Texts names{"a", "b", "c"};
        Texts literals;
        for (std::size_t position = 0; position < names.size(); ++position) {
          setting.inputs.push_back(Argument::scalar(names[position], triple[position]));
          literals.push_back(literal_of(triple[position]));
        }
        Texts expressions;
        for (const Operation* operation : all_operations()) {
          for (Texts arguments : {names, literals}) {
            arguments.resize(operation->arity);
            expressions.push_back(write_call(operation->name(), arguments));
          }
        }
        for (const auto option : {std::optional<DType>{}, {DType::Float32}}) {
          setting.options.dtype = option;
          if (backend.takes(index++)) check_each(backend, setting, expressions);
        }
      }
    });
  }

  TEST_CASE("a weak part is computed in 64 bits and rounded once") {
    for_each_backend([](const Backend& backend) {
      Job setting = arrays_of(DType::Float32);
      setting.inputs.push_back(Argument::scalar("k", 1e25));
      setting.inputs.push_back(Argument::scalar("n", 4'000'000'000));
      setting.options.constants = {{"c", 4'000'000'000}, {"minus_two", -2}};
      check_each(backend, setting,
                 {"k * k * 1e-45 * x", "(k + 1e10 - k) * x", "x * (0.1 + 0.2)", "x * 0.1 * 0.2",
                  "(n + 1 - n) * x", "sin(k) * x", "float32(k) * k * x", "float64(0.1) * x",
                  "(k > 1 ? 0.1 : 2) * x", "x ** (1 + 2)", "x ** minus_two", "x > 0 ? n : 2",
                  "x > 0 ? true : false"});
      // Only literals, and the constants that count as them, may change type with their value.
      check_each(backend, setting,
                 {"c * c", "n * n", "n * c", "10 ** 30", "2 ** 62", "2 ** minus_two", "n ** -1",
                  "2 ** (1 - n)", "9223372036854775000 + 9000", "-9223372036854775000 - n"});
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
