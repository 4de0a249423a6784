// Integers that leave their type on the way to a float, a comparison or a choice.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "conformance/harness/check.hpp"
#include "conformance/harness/values.hpp"

namespace cuexpr::conformance {
namespace {

/// Every edge value of the type against every other.
Job pairs_of(DType type) {
  const std::vector<Number> edges = edge_values(type);
  std::vector<Number> first;
  std::vector<Number> second;
  for (const Number x : edges) {
    first.insert(first.end(), edges.size(), x);
    second.insert(second.end(), edges.begin(), edges.end());
  }
  return {.inputs = {Argument::array("x", type, first), Argument::array("y", type, second),
                     Argument::scalar("k", 6'371'000)},
          .rows = first.size()};
}

TEST_SUITE("integers") {
  TEST_CASE("only an integer result, a cast and a bit operation see a wrapped value") {
    const std::vector<std::string> integers{"x + y",
                                            "x - y",
                                            "x * y",
                                            "-x",
                                            "abs(x)",
                                            "x^2 + y^2",
                                            "x^3",
                                            "x^5",
                                            "x * 1000 - y * 1000",
                                            "(x - y) * y * y",
                                            "x * y // 7",
                                            "x * 1000003 // y",
                                            "x * y % 1000003",
                                            "x * y * x % 4096",
                                            "fmod(x * 1000003, y)",
                                            "x // y",
                                            "min(x * y, x + y)",
                                            "clip(x * y, 0, 100)",
                                            "sign(x * y)",
                                            "where(x * x > y, x * y, 1)",
                                            "int64(x * y)",
                                            "x * y & 255",
                                            "x * y >> 1",
                                            "x + k * k",
                                            "k^3"};
    for_each_backend([&](const Backend& backend) {
      std::size_t index = 0;
      for (const DType type :
           {DType::Int16, DType::UInt32, DType::Int32, DType::Int64, DType::UInt64}) {
        for (const char* use :
             {"{}", "({}) / 2", "float32({})", "({}) > y", "({}) == x * y", "not ({})"}) {
          std::vector<std::string> expressions;
          expressions.reserve(integers.size());
          for (const std::string& each : integers)
            expressions.push_back(fmt::format(fmt::runtime(use), each));
          if (backend.takes(index++)) check_each(backend, pairs_of(type), expressions);
        }
      }
    });
  }

  TEST_CASE("~ keeps an unsigned width, and a signed exponent makes a float") {
    for_each_backend([](const Backend& backend) {
      for (const DType type :
           {DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64, DType::Int8}) {
        check_each(backend, pairs_of(type),
                   {"~x", "~(x | y)", "~(x >> 1)", "~(x & -2)", "~(x + 1)", "~(x | 70000)",
                    "~min(x, y)", "x ^ y", "10 ^ -x", "2 ^ (x % 64)"});
      }
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
