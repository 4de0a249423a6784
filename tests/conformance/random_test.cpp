// Seeded random formulas against the reference evaluator.
#include <doctest/doctest.h>

#include <array>

#include "conformance/harness/check.hpp"
#include "conformance/harness/generator.hpp"
#include "conformance/harness/random.hpp"

namespace cuexpr::conformance {
namespace {

/// `least_sharp` keeps the generator from drifting towards rows on which anything would pass.
void check_series(std::size_t count, double least_sharp,
                  const std::function<Job(std::uint64_t)>& generate) {
  for_each_backend([&](const Backend& backend) {
    Tally tally;
    bool took_any = false;  // a shard of a short series may be empty
    for (std::size_t index = 0; index < scaled(count); ++index) {
      if (!backend.takes(index)) continue;
      took_any = true;
      tally += check(backend, generate(base_seed() + index));
    }
    if (took_any) CHECK(tally.sharp_part() > least_sharp);
  });
}

/// The number of sizes shares no factor with the number of type palettes, so all pairs come up.
Job spilling_formula(std::uint64_t seed, Family family) {
  struct Size {
    std::size_t live_values;
    std::size_t inputs;
  };
  constexpr std::array<Size, 5> sizes{{{40, 3}, {400, 24}, {64, 60}, {250, 250}, {130, 8}}};
  const Size size = sizes.at(seed % sizes.size());
  return large_formula(seed, family, size.live_values, size.inputs);
}

TEST_SUITE("random") {
  TEST_CASE("small formulas of exact operations") {
    check_series(700, 0.95, [](std::uint64_t seed) { return small_formula(seed, Family::Exact); });
  }

  TEST_CASE("small formulas with maths functions") {
    check_series(500, 0.8, [](std::uint64_t seed) { return small_formula(seed, Family::Maths); });
  }
}

TEST_SUITE("spills") {
  TEST_CASE("large formulas of exact operations") {
    check_series(10, 0.9, [](std::uint64_t seed) { return spilling_formula(seed, Family::Exact); });
  }

  TEST_CASE("large formulas with maths functions") {
    check_series(5, 0.8, [](std::uint64_t seed) { return spilling_formula(seed, Family::Maths); });
  }

  TEST_CASE("spilled values over more rows than a back end takes at once") {
    for_each_backend([](const Backend& backend) {
      std::uint64_t seed = base_seed();
      for (std::size_t index = 0; index < scaled(2); ++index) {
        // A formula of which the reference can say little would test little.
        Job job;
        do {
          job = large_formula(seed++, Family::Exact, 300, 4);
          job.outputs = {{.name = "total2"}};
          job.rows = 200;
        } while (backend.takes(index) && check(backend, job).sharp_part() < 0.99);
        job.rows = backend.dispatch ? 600'011 : 20'011;
        if (backend.takes(index)) CHECK(check(backend, job).sharp_part() > 0.9);
      }
    });
  }
}

}  // namespace
}  // namespace cuexpr::conformance
