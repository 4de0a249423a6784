// The compiled tier beside hand-written kernels, and where Dispatch::Auto settles.
#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <stdexcept>

#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"

namespace {

using cuexpr::Dispatch;
using Clock = std::chrono::steady_clock;

constexpr std::size_t rows = std::size_t{1} << 27U;
constexpr std::chrono::seconds most_time_to_settle{2};

struct Ratios {
  std::vector<double> exact_jit, fast_jit, fast_switch, settled;
};

template <class T>
void measure(const suite::Case& test, suite::Data<T>& data, Ratios& ratios) {
  const cuexpr::Inputs inputs = data.inputs();
  suite::run_compiled(test.name, data);
  const auto checked = [&](const cuexpr::Formula& formula,
                           Dispatch dispatch) -> std::function<void()> {
    const auto run = [&, dispatch] {
      formula.evaluate(inputs, data.result, {.dispatch = dispatch});
    };
    suite::poison(data.result);
    run();
    // Fast float32 sines have an absolute error, which haversine multiplies by 12,742.
    const bool is_right = formula.options().fast && sizeof(T) == 4
                              ? suite::count_differences(data.result, data.expected, 2e-2) == 0
                              : data.result_is_right();
    if (!is_right) throw std::runtime_error{test.name + " gave a wrong result"};
    return run;
  };

  // First, while no kernel of this formula is in the cache.
  const cuexpr::Formula automatic{test.formula};
  const Clock::time_point start = Clock::now();
  Dispatch tier = Dispatch::Switch;
  Clock::duration longest_call{};
  while (tier != Dispatch::Jit && Clock::now() - start < most_time_to_settle) {
    const Clock::time_point called = Clock::now();
    tier = automatic.evaluate(inputs, data.result).dispatch;
    longest_call = std::max(longest_call, Clock::now() - called);
    cuexpr::synchronize();
  }
  const std::chrono::duration<double> settling = Clock::now() - start;

  const cuexpr::Formula exact{test.formula};
  const cuexpr::Formula fast{test.formula, {.fast = true}};
  const auto [hand, settled, interpreted, compiled, fast_interpreted, fast_compiled] =
      suite::time_in_turns(
          std::array{std::function<void()>{[&] { suite::run_compiled(test.name, data); }},
                     checked(automatic, Dispatch::Auto), checked(exact, Dispatch::Switch),
                     checked(exact, Dispatch::Jit), checked(fast, Dispatch::Switch),
                     checked(fast, Dispatch::Jit)});
  ratios.exact_jit.push_back(compiled / hand);
  ratios.fast_jit.push_back(fast_compiled / hand);
  ratios.fast_switch.push_back(fast_interpreted / hand);
  ratios.settled.push_back(settled / std::min(interpreted, compiled));
  fmt::print("{:14} {:8} {:7.3f} {:6.2f} {:5.2f} {:11.2f} {:8.2f} {:9.3f} {:>9} {:12.0f}\n",
             test.name, cuexpr::name_of(cuexpr::dtype_of<T>), hand, interpreted / hand,
             ratios.exact_jit.back(), ratios.fast_switch.back(), ratios.fast_jit.back(),
             ratios.settled.back(),
             tier == Dispatch::Jit ? fmt::format("{:.2f}", settling.count()) : "-",
             std::chrono::duration<double, std::micro>(longest_call).count());
}

template <class T>
void measure_suite(Ratios& ratios) {
  suite::Data<T> data{rows};
  cuexpr::Formula{"a"}.warm_up(data.inputs(), data.result, {.dispatch = Dispatch::Switch});
  for (const suite::Case& test : suite::cases()) measure(test, data, ratios);
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    fmt::print("{} rows; ratios to the hand-written kernel, and of auto to the better tier\n",
               rows);
    fmt::print("{:14} {:8} {:>7} {:>6} {:>5} {:>11} {:>8} {:>9} {:>9} {:>12}\n", "formula", "type",
               "hand ms", "switch", "jit", "fast switch", "fast jit", "auto/best", "swapped s",
               "worst call us");
    Ratios ratios;
    measure_suite<float>(ratios);
    measure_suite<double>(ratios);
    fmt::print(
        "geometric means: jit {:.3f}, fast switch {:.3f}, fast jit {:.3f}; worst auto {:.3f}\n",
        suite::geometric_mean(ratios.exact_jit), suite::geometric_mean(ratios.fast_switch),
        suite::geometric_mean(ratios.fast_jit), std::ranges::max(ratios.settled));
  });
}
