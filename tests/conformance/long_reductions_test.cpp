// Reductions long enough for several levels of partial results. The tree evaluator is too slow for
// them, so the expected values come from plain loops.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cuexpr/formula.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/memory.hpp"
#include "conformance/reference/pairwise.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

/// `outer` by `length` by `inner` float32 values, reduced along the middle axis.
struct Problem {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

constexpr std::array<Problem, 9> problems{{{1, (2048 * 2048) + 2049, 1},
                                           {1, 1'400'003, 3},
                                           {3, 1'048'577, 1},
                                           {1, 66'001, 67},
                                           {1, 4099, 1024},
                                           {1025, 4096, 1},
                                           {700'001, 3, 1},
                                           {1, 3, 700'001},
                                           {5, 16'385, 33}}};

template <class T>
std::vector<std::byte> bytes_of(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span{values});
  return {bytes.begin(), bytes.end()};
}

struct Expected {
  std::vector<double> sums;
  std::vector<std::int64_t> places;
  /// The lanes whose pairwise sum is further from a long double sum than its depth allows.
  std::size_t inaccurate = 0;
};

Expected expected_for(const Problem& problem, const std::vector<float>& values) {
  Expected expected;
  for (std::int64_t lane = 0; lane < problem.outer * problem.inner; ++lane) {
    const float* first =
        &values[((lane / problem.inner) * problem.length * problem.inner) + (lane % problem.inner)];
    const auto term = [&](std::size_t at) { return double{first[at * problem.inner]}; };
    long double sum = 0;
    long double magnitude = 0;
    std::int64_t place = 0;
    for (std::int64_t at = 0; at < problem.length; ++at) {
      sum += term(at);
      magnitude += std::abs(term(at));
      if (term(at) > term(place)) place = at;
    }
    expected.sums.push_back(pairwise_sum(problem.length, term));
    expected.places.push_back(place);
    if (std::abs(expected.sums.back() - sum) > 32 * 0x1p-53L * magnitude) ++expected.inaccurate;
  }
  return expected;
}

template <class T>
void check_same(const char* name, const Memory& memory, const std::vector<T>& expected) {
  std::vector<T> got(expected.size());
  std::memcpy(got.data(), memory.read().data(), got.size() * sizeof(T));
  const auto [wrong, wanted] = std::ranges::mismatch(got, expected);
  const std::string message =
      wrong == got.end()
          ? ""
          : fmt::format("{}[{}] is {}, expected {}", name, wrong - got.begin(), *wrong, *wanted);
  CHECK_MESSAGE(message.empty(), message);
}

void check_problem(const Backend& backend, const Problem& problem, Random random) {
  const Shape shape{problem.outer, problem.length, problem.inner};
  std::vector<float> values(count_of(shape));
  for (float& value : values) {
    const auto scale = static_cast<double>(std::uint64_t{1} << random.below(60));
    value = static_cast<float>(random.between(-1, 1) * scale);
  }
  const Expected expected = expected_for(problem, values);
  CHECK(expected.inaccurate == 0);

  const Formula formula{"s = sum(float64(x), axis=1); i = argmax(x, axis=1)"};
  const Shape reduced{problem.outer, problem.inner};
  struct Setting {
    Place place;
    int threads;
    std::size_t working_bytes;
  };
  for (const auto& [place, threads, working_bytes] :
       {Setting{backend.place(), 0, 256 << 20}, Setting{backend.place(), 1, 1 << 20},
        Setting{Place::Host, 3, 1 << 20}}) {
    const std::string setting =
        fmt::format("shape {} on the {}, threads {}, working_bytes {}", shape,
                    place == Place::Host ? "host" : "device", threads, working_bytes);
    CAPTURE(setting);
    CallOptions options = backend.options();
    options.threads = threads;
    options.working_bytes = working_bytes;
    const std::vector poisoned(count_of(reduced) * 8, std::byte{0xff});
    Memory x{place, bytes_of(values)};
    Memory sums{place, poisoned};
    Memory places{place, poisoned};
    CHECK_NOTHROW(formula.evaluate({{"x", ArrayView{x.at(0), DType::Float32, shape, place}}},
                                   {{"s", {sums.at(0), DType::Float64, reduced, place}},
                                    {"i", {places.at(0), DType::Int64, reduced, place}}},
                                   options));
    check_same("sum", sums, expected.sums);
    check_same("argmax", places, expected.places);
  }
}

TEST_CASE("long reductions, for any place, threads and memory" *
          doctest::test_suite("reductions")) {
  for_each_backend([](const Backend& backend) {
    for (std::size_t index = 0; index < problems.size(); ++index) {
      // A compiling back end takes the sum along the last axis, and one along the first.
      if (index != 3 && !backend.takes(index)) continue;
      check_problem(backend, problems.at(index), Random{base_seed() + index});
    }
  });
}

}  // namespace
}  // namespace cuexpr::conformance
