// The second experiment: each row has its own formula. When rows are sorted by formula, the threads
// of a warp agree at every step. When they are shuffled, a warp takes each branch in turn.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "experiments.hpp"
#include "gpu_timing.hpp"
#include "row_machines.hpp"
#include "same_bits.hpp"
#include "suite.hpp"

namespace compare {
namespace {

constexpr std::size_t most_rows = std::size_t{1} << 24U;
constexpr std::size_t sampled_rows = 4096;
constexpr unsigned seed = 1;
constexpr std::array strategies{Strategy::Switch, Strategy::Pointers, Strategy::Virtual};

using Choices = std::vector<std::uint8_t>;
using Times = std::array<double, strategies.size()>;

class Experiment {
 public:
  explicit Experiment(std::size_t rows)
      : rows_(rows), stride_(std::max<std::size_t>(1, rows / sampled_rows)), data_(rows) {
    for (std::size_t index = 0; index < samples_.size(); ++index) {
      samples_[index] = sample_of(data_.columns[index].to_host());
    }
  }

  /// Checks each strategy, then times it, with `choices[row]` as each row's formula.
  Times measure(const RowFormulas& formulas, const Choices& choices) {
    constexpr cuexpr::DType dtype = cuexpr::DType::Float32;
    const RowMachines machines{formulas};
    const cuexpr::DeviceArray<std::uint8_t> formula_of_row{choices};
    const auto& [a, b, c, d] = data_.columns;
    Rows rows{{a.data(), b.data(), c.data(), d.data()},
              formula_of_row.data(),
              data_.expected.data(),
              rows_};
    poison(rows.output, dtype, rows_, Poison::Reference);
    machines.run(Strategy::Switch, rows);
    check_on_cpu(formulas, sample_of(choices), sample_of(data_.expected.to_host()));

    Times times{};
    rows.output = data_.result.data();
    for (std::size_t index = 0; index < strategies.size(); ++index) {
      const auto run = [&] { machines.run(strategies[index], rows); };
      poison(rows.output, dtype, rows_, Poison::Candidate);
      run();
      if (count_different_bits(rows.output, data_.expected.data(), dtype, rows_) != 0) {
        throw std::runtime_error{fmt::format("with {} formulas, {} differs from switch",
                                             formulas.texts.size(), name_of(strategies[index]))};
      }
      times[index] = suite::gpu_milliseconds_briefly(run);
    }
    return times;
  }

 private:
  template <class T>
  [[nodiscard]] std::vector<T> sample_of(const std::vector<T>& column) const {
    std::vector<T> sample;
    for (std::size_t row = 0; row < rows_; row += stride_) sample.push_back(column[row]);
    return sample;
  }

  void check_on_cpu(const RowFormulas& formulas, const Choices& choices,
                    const std::vector<float>& got) const {
    const cuexpr::Inputs inputs{
        {"a", samples_[0]}, {"b", samples_[1]}, {"c", samples_[2]}, {"d", samples_[3]}};
    std::vector<float> wanted(got.size());
    for (std::size_t index = 0; index < formulas.texts.size(); ++index) {
      const cuexpr::Formula formula{formulas.texts[index]};
      formula.evaluate(inputs, wanted, {.device = cuexpr::Device::Cpu});
      for (std::size_t row = 0; row < got.size(); ++row) {
        const bool same =
            got[row] == wanted[row] || (std::isnan(got[row]) && std::isnan(wanted[row]));
        if (choices[row] != index || same) continue;
        throw std::runtime_error{fmt::format("{} is {} by switch, but {} on the CPU",
                                             formula.text(), got[row], wanted[row])};
      }
    }
  }

  std::size_t rows_;
  std::size_t stride_;
  suite::Data<float> data_;
  std::array<std::vector<float>, variable_count> samples_;
};

}  // namespace

std::vector<Divergence> measure_divergence(std::size_t rows) {
  rows = std::min(rows, most_rows);
  const std::size_t bytes = rows * ((variable_count + 1) * sizeof(float) + 1);
  Experiment experiment{rows};
  std::mt19937_64 random{seed};  // NOLINT(bugprone-random-generator-seed): runs must be comparable
  std::vector<Divergence> divergences;
  for (const int count : {1, 2, 8, 32}) {
    const RowFormulas formulas = random_formulas(count, seed);
    Choices choices(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      choices[row] = static_cast<std::uint8_t>(row * count / rows);
    }
    const Times sorted = experiment.measure(formulas, choices);
    std::ranges::shuffle(choices, random);
    const Times shuffled = experiment.measure(formulas, choices);
    for (std::size_t index = 0; index < strategies.size(); ++index) {
      divergences.push_back({strategies[index], count, rows, bytes,
                             RowMachines::registers(strategies[index]), sorted[index],
                             shuffled[index]});
    }
  }
  cuexpr::synchronize();  // the last trees' destructors can still fail
  return divergences;
}

}  // namespace compare
