// Each random formula on all back ends at once. Half have every operation, type and edge value, and
// half mix what the planner lowers: missing values, complex numbers, shifts and look-ups.
// Threads share the formulas, since processes would take turns on the GPU.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <future>
#include <span>
#include <vector>

#include "backend/host/threads.hpp"
#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/failures.hpp"
#include "conformance/harness/generator.hpp"
#include "conformance/harness/language_job.hpp"
#include "support/gpu.hpp"
#ifdef CUEXPR_HAS_CUDA
#include "api/gpu_tools.hpp"
#endif

namespace cuexpr::conformance {
namespace {

constexpr std::array strategies{Dispatch::Switch, Dispatch::Pointers, Dispatch::Virtual,
                                Dispatch::Jit};
/// It shares no factor with the number of type palettes.
constexpr std::size_t formulas_a_jit = 333;

void fill(ArrayJob& job, std::uint64_t seed) {
  Random& random = job.random();
  const double kind = random.between(0, 1);
  const std::size_t least = random.chance(0.1) ? 0 : 8;
  const Shape shape = random_shape(random, least, random.chance(0.85) ? 300 : 2500);
  if (kind < 0.002) {
    fill_from(job, large_formula(seed, Family::Exact, 40, 9), shape, 0.01);
    job.add_output("total2", {}, shape);
  } else if (kind < 0.15) {
    fill_with_reductions(job, shape);
  } else {
    const Job flat = small_formula(seed, kind < 0.6 ? Family::Exact : Family::Maths);
    fill_with_outputs_from(job, flat, shape, 0.2);
  }
}

class Series {
 public:
  explicit Series(bool uses_gpu) : uses_gpu_(uses_gpu) {}

  void check() {
    reset_failure_count();
    std::vector<std::future<Tally>> workers(host::thread_count(0));
    for (auto& worker : workers) worker = std::async(std::launch::async, &Series::work, this);
    Tally tally;
    for (auto& worker : workers) tally += worker.get();

    fmt::print("of {} formulas from seed {}, {:.1f}% of {} compared rows are sharp\n", count_,
               base_seed(), 100 * tally.sharp_part(), tally.rows);
    CHECK(tally.sharp_part() > 0.8);
    const auto check_ran = [&](const char* name, Dispatch dispatch, std::size_t expected) {
      fmt::print("{} ran {}\n", name, ran(dispatch).load());
      CHECK(ran(dispatch).load() == expected);
    };
    check_ran("cpu", Dispatch::Auto, count_);
    if (!uses_gpu_) return;
    check_ran("switch", Dispatch::Switch, count_);
    check_ran("pointers", Dispatch::Pointers, count_);
    check_ran("virtual", Dispatch::Virtual, count_);
    check_ran("jit", Dispatch::Jit, (count_ + formulas_a_jit - 1) / formulas_a_jit);
  }

 private:
  std::atomic<std::size_t>& ran(Dispatch dispatch) {
    return ran_.at(static_cast<std::size_t>(dispatch));
  }

  Tally work() {
#ifdef CUEXPR_HAS_CUDA
    if (uses_gpu_) return work_on(testing::OwnStream{}.stream);
#endif
    return work_on(nullptr);
  }

  Tally work_on(Stream stream) {
    // Its arrays are laid out as a GPU needs them, so a seed gives the same job without one.
    const Backend layouts{.name = "all", .dispatch = Dispatch::Switch};
    DeviceArray<std::byte> arena(0, stream);
    Tally tally;
    for (std::size_t index = 0; (index = next_++) < count_;) {
      const std::uint64_t seed = base_seed() + index;
      const std::size_t count = strategies.size() - (index % formulas_a_jit == 0 ? 0 : 1);
      const std::span on_gpu = std::span{strategies}.first(uses_gpu_ ? count : 0);
      const auto note = [&](CallInfo info) { ++ran(info.dispatch); };
      if (Random{~seed}.chance(0.5)) {
        tally += check_language(seed, on_gpu, arena, note);
        continue;
      }
      ArrayJob job{layouts, seed};
      fill(job, seed);
      tally += job.check_everywhere(on_gpu, arena, note);
    }
    return tally;
  }

  bool uses_gpu_;
  std::size_t count_ = scaled(1000);
  std::atomic<std::size_t> next_ = 0;
  std::array<std::atomic<std::size_t>, strategies.size() + 1> ran_{};
};

TEST_CASE("random formulas agree on all back ends" * doctest::test_suite("agreement")) {
  SUBCASE("cpu") { Series{false}.check(); }
  SUBCASE("gpu") {
    if (testing::gpu_or_skip()) Series{true}.check();
  }
}

}  // namespace
}  // namespace cuexpr::conformance
