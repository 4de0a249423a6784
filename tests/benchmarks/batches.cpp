// Mean squared errors of many random formulas over float32 rows that are on the GPU.
#include <fmt/core.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "random_trees.hpp"

namespace {

struct Data {
  explicit Data(std::size_t rows) {
    std::mt19937 engine{1};  // NOLINT(bugprone-random-generator-seed): the same data in every run
    std::uniform_real_distribution<float> uniform{0.2F, 1};
    std::vector<float> values(rows);
    for (const char* name : {"x0", "x1", "x2", "x3", "y"}) {
      std::ranges::generate(values, [&] { return uniform(engine); });
      inputs.emplace_back(name, arrays.emplace_back(values));
    }
  }

  std::vector<cuexpr::DeviceArray<float>> arrays;
  cuexpr::Inputs inputs;
};

void check_sample(const cuexpr::Batch& batch, const Data& data, const std::vector<float>& losses) {
  for (std::size_t index = 0; index < batch.size(); index += (batch.size() / 100) + 1) {
    float alone = 0;
    cuexpr::Formula{fmt::format("fmin(mean(({} - y)^2), inf)", batch.texts()[index])}.evaluate(
        data.inputs, {&alone, {}, cuexpr::Place::Host});
    if (alone != losses[index]) throw std::runtime_error{"a loss differs from the formula's own"};
  }
}

void time_losses(std::size_t formulas, std::size_t rows, bool fast) {
  const Data data{rows};
  suite::RandomTrees trees{1};
  const cuexpr::Batch batch{trees.make(formulas), {.formula = {.fast = fast}}};
  cuexpr::DeviceArray<float> losses{std::vector(formulas, -1.F)};
  const auto run = [&] { batch.loss(data.inputs, data.arrays.back(), losses); };
  run();
  const std::vector<float> first = losses.to_host();
  if (!fast) check_sample(batch, data, first);
  const double seconds = suite::host_seconds(15, [&](int /*repeat*/) {
    run();
    cuexpr::synchronize();
  });
  if (losses.to_host() != first) throw std::runtime_error{"the losses didn't repeat"};
  const auto nodes = static_cast<double>(trees.nodes());
  fmt::print("{:>9} {:>10} {:>6} {:>6.1f} {:>9.3f} {:>10.2e}\n", formulas, rows,
             fast ? "fast" : "exact", nodes / static_cast<double>(formulas), seconds * 1e3,
             nodes * static_cast<double>(rows) / seconds);
}

/// With new strings each time, and the batch destroyed too.
void time_from_strings(std::size_t formulas, std::size_t rows) {
  constexpr int repeats = 15;
  const Data data{rows};
  std::vector<std::vector<std::string>> texts(repeats);
  suite::RandomTrees trees{2};
  std::ranges::generate(texts, [&] { return trees.make(formulas); });
  std::vector<float> losses(formulas);
  const double seconds = suite::host_seconds(repeats, [&](int repeat) {
    cuexpr::Batch{texts[repeat]}.loss(data.inputs, data.arrays.back(), losses);
  });
  const double parsing =
      suite::host_seconds(repeats, [&](int repeat) { const cuexpr::Batch batch{texts[repeat]}; });
  fmt::print("from {} strings to losses on the host, {} rows: {:.1f} ms, of which parsing {:.1f}\n",
             formulas, rows, seconds * 1e3, parsing * 1e3);
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    fmt::print(" formulas       rows   mode  nodes        ms    nodes/s\n");
    time_losses(10'000, 131'072, false);
    time_losses(10'000, 131'072, true);
    time_losses(10'000, 2'048, false);
    time_losses(100'000, 512, false);
    time_losses(100, 1 << 22, false);
    time_losses(4, 1 << 26, false);
    time_from_strings(10'000, 131'072);
    time_from_strings(10'000, 2'048);
  });
}
