// The interpreter beside the compiled tier, on formulas that it was not tuned for.
//
//   benchmark_corpus FOLDER [SEED]
#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"
#include "support/corpus_formulas.hpp"

namespace {

using cuexpr::ArrayView;
using cuexpr::Dispatch;
using cuexpr::DType;
using cuexpr::Formula;
using cuexpr::testing::CorpusFormula;
using cuexpr::testing::CorpusVariable;

constexpr std::int64_t rows = std::int64_t{1} << 26U;
constexpr std::size_t sample_size = 40;

class Arrays {
 public:
  ArrayView empty(const cuexpr::ResultInfo& info) {
    std::size_t bytes = size_of(info.dtype);
    for (const std::int64_t length : info.shape) bytes *= length;
    return {static_cast<void*>(memory_.emplace_back(bytes).data()), info.dtype, info.shape,
            cuexpr::Place::Device};
  }

  ArrayView uniform(DType dtype, double low, double high) {
    cuexpr::DeviceArray<double> drawn(rows);
    suite::fill_random(drawn, memory_.size());
    const char* cast = dtype >= DType::Float16 ? "" : dtype >= DType::UInt8 ? "uint64" : "int64";
    ArrayView array = empty({dtype, {rows}});
    Formula{fmt::format("{}(lerp(low, high, (x - 0.2)/0.8))", cast)}.evaluate(
        {{"x", drawn}, {"low", low}, {"high", high}}, array);
    return array;
  }

 private:
  std::vector<cuexpr::DeviceArray<std::byte>> memory_;
};

void require_same(const ArrayView& a, const ArrayView& b, const std::string& name) {
  bool same = false;
  Formula{"all(a == b or (a != a and b != b))"}.evaluate({{"a", a}, {"b", b}},
                                                         {&same, {}, cuexpr::Place::Host});
  if (!same) throw std::runtime_error{name + ": the two tiers differ"};
}

/// Returns the interpreter's time over the compiled kernel's.
double compare(const std::string& name, const Formula& formula, const cuexpr::Inputs& inputs) {
  Arrays arrays;
  const cuexpr::ResultInfo info = formula.result(inputs);
  const std::array outputs{arrays.empty(info), arrays.empty(info)};
  const auto tier = [&](std::size_t index, Dispatch dispatch) -> std::function<void()> {
    Formula{"k"}.evaluate({{"k", index != 0}}, outputs.at(index));  // a row left out will differ
    return [&, index, dispatch] {
      formula.evaluate(inputs, outputs.at(index), {.dispatch = dispatch});
    };
  };
  const auto [interpreted, compiled] =
      suite::time_in_turns(std::array{tier(0, Dispatch::Switch), tier(1, Dispatch::Jit)}, 5);
  require_same(outputs[0], outputs[1], name);
  fmt::print("{:16} {:8} {:9.3f} {:9.3f} {:6.2f}\n", name, name_of(info.dtype), interpreted,
             compiled, interpreted / compiled);
  return interpreted / compiled;
}

std::vector<CorpusFormula> sample_of(const std::filesystem::path& corpus, unsigned seed) {
  std::vector<CorpusFormula> all;
  for (const char* file : {"feynman.tsv", "spectral.tsv", "warpx.tsv"}) {
    std::ranges::copy_if(
        cuexpr::testing::read_formulas(corpus / file), std::back_inserter(all),
        [](const CorpusFormula& formula) {
          const std::vector<std::string> used = Formula{formula.text}.variables({""});
          return std::ranges::any_of(formula.variables, [&](const auto& variable) {
            return variable.value.empty() && std::ranges::count(used, variable.name) > 0;
          });
        });
  }
  std::mt19937 engine{seed};
  for (std::size_t index = 0; index < sample_size; ++index) {
    std::swap(all[index], all[index + (engine() % (all.size() - index))]);
  }
  all.resize(sample_size);
  return all;
}

void compare_sample(const std::filesystem::path& corpus, unsigned seed) {
  std::vector<double> ratios;
  for (const CorpusFormula& formula : sample_of(corpus, seed)) {
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      Arrays arrays;
      cuexpr::Inputs inputs;
      for (const CorpusVariable& variable : formula.variables) {
        const auto [low, high] = variable.range.value_or(std::pair{0.2, 1.0});
        if (variable.value.empty()) {
          inputs.emplace_back(variable.name, arrays.uniform(dtype, low, high));
        } else {
          inputs.emplace_back(variable.name, std::stod(variable.value));
        }
      }
      ratios.push_back(compare(formula.id, Formula{formula.text}, inputs));
    }
  }
  fmt::print("corpus sample: geometric mean {:.3f}, worst {:.2f}\n\n",
             suite::geometric_mean(ratios), std::ranges::max(ratios));
}

void compare_mixed() {
  const std::vector<suite::Case> cases{
      {"masked_index", "where((qa & 8) == 0, (nir - red)/(nir + red), nan)"},
      {"scaled_bands", "where(nir > 0, clip(float32(nir)*0.0000275 - 0.2, 0, 1), -1)"},
      {"discount", "where(count > 100, price*count*0.9, price*count) + where(id % 2 == 0, 4.5, 0)"},
      {"bins", "where(x < 0.3 or x > 0.9, -1, int32((x - 0.3)*100))"},
      {"relu_gate", "where((count & 1) == 1 and x > 0.5, x*y + 1, 0.01*x)"},
      {"hash", "h = xor(id, id >> 17)*2654435761; where((h & 255) < 128, price, -price)"},
      {"tiers", "count < 50 ? x : count < 150 ? x*y : sqrt(x)*float32(count)"},
      {"calendar", "where((id // 86400) % 7 >= 5, price*1.25, price) - count*0.01"}};
  Arrays arrays;
  const cuexpr::Inputs inputs{{"qa", arrays.uniform(DType::UInt8, 0, 255)},
                              {"nir", arrays.uniform(DType::UInt16, 0, 60'000)},
                              {"red", arrays.uniform(DType::UInt16, 1, 60'000)},
                              {"count", arrays.uniform(DType::Int32, 0, 200)},
                              {"id", arrays.uniform(DType::Int64, 0, 2e9)},
                              {"price", arrays.uniform(DType::Float64, 1, 500)},
                              {"x", arrays.uniform(DType::Float32, 0.2, 1)},
                              {"y", arrays.uniform(DType::Float32, 0.2, 1)}};
  std::vector<double> ratios(cases.size());
  std::ranges::transform(cases, ratios.begin(), [&](const suite::Case& test) {
    return compare(test.name, Formula{test.formula}, inputs);
  });
  fmt::print("mixed types: geometric mean {:.3f}, worst {:.2f}\n\n", suite::geometric_mean(ratios),
             std::ranges::max(ratios));
}

void compare_prospero(const std::filesystem::path& corpus) {
  constexpr std::int64_t side = 4'096;
  std::vector<float> steps(side);
  for (std::int64_t index = 0; index < side; ++index) {
    steps[index] = -1 + (2 * static_cast<float>(index) / (side - 1));
  }
  const cuexpr::DeviceArray<float> axis{steps};
  const cuexpr::Inputs inputs{{"x", axis}, {"y", {axis.data(), {side, 1}, cuexpr::Place::Device}}};
  const std::string text =
      cuexpr::testing::formula_of(cuexpr::testing::read_vm(corpus / "prospero.vm"));
  Arrays arrays;
  const ArrayView output = arrays.empty({DType::Float32, {side, side}});
  const auto first_result = [&](Dispatch dispatch, int repeats) {
    return 1e3 * suite::host_seconds(repeats, [&](int /*repeat*/) {
             Formula{text}.evaluate(inputs, output, {.dispatch = dispatch});
             cuexpr::synchronize();
           });
  };
  const double interpreted = first_result(Dispatch::Switch, 5);
  fmt::print("prospero, from its text to the first result: {:.1f} ms, or {:.0f} ms compiled\n",
             interpreted, first_result(Dispatch::Jit, 1));
  compare("prospero", Formula{text}, inputs);
}

}  // namespace

int main(int argc, char** argv) {
  return suite::run_on_gpu([&] {
    if (argc < 2) throw std::runtime_error{"give the corpus's folder, and optionally a seed"};
    fmt::print("{:16} {:8} {:>9} {:>9} {:>6}\n", "formula", "result", "switch ms", "jit ms",
               "ratio");
    compare_sample(argv[1], argc > 2 ? std::stoul(argv[2]) : 1);
    compare_mixed();
    compare_prospero(argv[1]);
  });
}
