// A batch gives the very bits of its formulas, taken one by one.
#include <cmath>
#include <limits>

#include "batch/rig.hpp"
#include "random_trees.hpp"

namespace cuexpr::testing {
namespace {

using Texts = std::vector<std::string>;

/// `pattern` has a {} for the formula's last statement.
Doubles one_by_one(Rig& rig, const Batch& batch, const Inputs& inputs, const ResultInfo& each,
                   fmt::format_string<std::string> pattern) {
  const ArrayView output = rig.poisoned(each);
  Doubles all;
  for (const std::string& text : batch.texts()) {
    const std::size_t last = text.rfind(';') + 1;
    const Formula formula{text.substr(0, last) + fmt::format(pattern, text.substr(last)),
                          batch.options().formula};
    formula.evaluate(inputs, output, rig.options);
    const Doubles values = Rig::read(output);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

void check_losses(Rig& rig, const Batch& batch, Inputs inputs, const ArrayView& target) {
  const ResultInfo each{batch.loss_result(inputs, target).dtype, {1}};
  const Doubles squared = rig.losses(batch, inputs, target);
  const Doubles absolute = rig.losses(batch, inputs, target, {Loss::Mae});
  inputs.emplace_back("target", target);
  CHECK(first_difference(squared, one_by_one(rig, batch, inputs, each,
                                             "fmin(mean(float64((({}) - target)^2)), inf)")) == "");
  CHECK(first_difference(absolute, one_by_one(rig, batch, inputs, each,
                                              "fmin(mean(float64(abs(({}) - target))), inf)")) ==
        "");
}

void check_agreement(Rig& rig, const Batch& batch, const Inputs& inputs, const ArrayView& target) {
  ResultInfo each = batch.result(inputs);
  each.shape.erase(each.shape.begin());
  CHECK(first_difference(rig.values(batch, inputs), one_by_one(rig, batch, inputs, each, "{}")) ==
        "");
  check_losses(rig, batch, inputs, target);
}

Inputs columns(Rig& rig, int count, std::size_t rows, DType dtype, std::size_t offset = 0) {
  Inputs inputs;
  for (int index = 0; index < count; ++index) {
    inputs.emplace_back(fmt::format("x{}", index),
                        rig.array(noise(rows, index), dtype, {}, offset));
  }
  return inputs;
}

/// Its first sum needs every term, so all are live until the second.
std::string many_live(int terms) {
  std::string text;
  std::string sum = "0";
  std::string back = "0";
  for (int term = 0; term < terms; ++term) {
    text += fmt::format("t{0} = x{1}*{0}.5 + x0;", term, term % 4);
    sum += fmt::format("+t{}", term);
    back += fmt::format("+s/t{}", terms - 1 - term);
  }
  return fmt::format("{}s = {}; {}", text, sum, back);
}

TEST_CASE("random trees, few and many, over few and many rows") {
  on_each_side([](Rig& rig) {
    using Size = std::pair<std::size_t, std::size_t>;
    for (const auto& [formulas, rows] :
         {Size{1, 1}, {3, 511}, {9, 512}, {2, 70'001}, {30, 2'049}, {400, 1'024}}) {
      for (const DType dtype : {DType::Float32, DType::Float64}) {
        INFO(fmt::format("{} formulas, {} rows, {}", formulas, rows, name_of(dtype)));
        const Batch batch{suite::RandomTrees{rows}.make(formulas)};
        check_agreement(rig, batch, columns(rig, 4, rows, dtype), rig.array(noise(rows, 9), dtype));
      }
    }
  });
}

TEST_CASE("neither the bound on memory nor the other formulas change a result") {
  on_each_side([](Rig& rig) {
    constexpr std::size_t rows = 1'100'003;
    const Inputs inputs = columns(rig, 4, rows, DType::Float32);
    const ArrayView target = rig.array(noise(rows, 9), DType::Float32);
    const bool on_gpu = rig.options.device == Device::Gpu;
    const Texts texts = suite::RandomTrees{1}.make(on_gpu ? 300 : 6);
    const Doubles roomy = rig.losses(Batch{texts}, inputs, target);
    rig.options.working_bytes = 1 << 20;
    CHECK(first_difference(rig.losses(Batch{texts}, inputs, target), roomy) == "");
    const Batch few{{texts.begin(), texts.begin() + 3}};
    CHECK(first_difference(rig.losses(few, inputs, target), {roomy.begin(), roomy.begin() + 3}) ==
          "");
    check_agreement(rig, few, inputs, target);
  });
}

TEST_CASE("runs of several tiles, the last of them short") {
  on_each_side([](Rig& rig) {
    constexpr std::size_t rows = 70'001;
    Texts texts(600, "x0");
    texts.back() = "sin(x0)/x0";
    const Inputs inputs = columns(rig, 1, rows, DType::Float32);
    const ArrayView target = rig.array(noise(rows, 9), DType::Float32);
    const Doubles alone = rig.losses(Batch{{texts.front(), texts.back()}}, inputs, target);
    Doubles expected(texts.size(), alone[0]);
    expected.back() = alone[1];
    rig.options.working_bytes = 1 << 20;
    CHECK(first_difference(rig.losses(Batch{texts}, inputs, target), expected) == "");
  });
}

TEST_CASE("rare functions, spills, constants and both machines in one batch") {
  on_each_side([](Rig& rig) {
    Texts texts{"x0",
                "2.5",
                "k*pi",
                "x1",
                "erf(x0)*tan(x1) + atan2(x2, x3)",
                "0.5*(x0 > 1.5)",
                "r = hypot(x0, x1); r*r + r",
                "int32(x0*100) % 7",
                "x0 > x1 ? k : log(x2 - 1.5)",
                "f(u) = u*u + 1; f(x0)/f(x3)",
                "x0^x1 + x0",
                "x0 > x1",
                many_live(15),
                many_live(90)};
    for (const std::string& text : suite::RandomTrees{2}.make(20)) texts.push_back(text);
    for (const FormulaOptions& options :
         {FormulaOptions{}, {.dtype = DType::Float32}, {.dtype = DType::Float64}}) {
      for (const std::size_t offset : {0, 1}) {
        Inputs inputs = columns(rig, 4, 3'000, DType::Float32, offset);
        inputs.emplace_back("k", 1.25);
        check_agreement(rig, Batch{texts, {.formula = options}}, inputs,
                        rig.array(noise(3'000, 9), DType::Float32));
      }
    }
  });
}

TEST_CASE("more inputs than are staged, and inputs of every size") {
  on_each_side([](Rig& rig) {
    constexpr std::size_t rows = 1'500;
    Inputs inputs = columns(rig, 20, rows, DType::Float32);
    Doubles counts = noise(rows, 30);
    for (double& count : counts) count = std::floor(count * 50);
    Texts texts;
    for (int index = 0; index < 20; ++index) {
      texts.push_back(fmt::format("x{}*x{} - x0", index, (index + 7) % 20));
    }
    for (const DType dtype :
         {DType::UInt8, DType::Int16, DType::Int32, DType::Int64, DType::Float16, DType::Float64}) {
      inputs.emplace_back(fmt::format("{}s", name_of(dtype)), rig.array(counts, dtype));
      texts.push_back(fmt::format("{0}s*x1 + {0}s", name_of(dtype)));
      texts.push_back(fmt::format("{0}s*3 // 2", name_of(dtype)));
    }
    check_agreement(rig, Batch{texts}, inputs, rig.array(noise(rows, 9), DType::Float32));
  });
}

TEST_CASE("inputs broadcast, and may be strided") {
  on_each_side([](Rig& rig) {
    const ArrayView table = rig.array(noise(600, 1), DType::Float64, {30, 20});
    const ArrayView turned{table.data(), DType::Float64, {20, 30}, table.place(), {8, 160}};
    const Inputs inputs{{"x0", turned},
                        {"x1", rig.array(noise(30, 2))},
                        {"x2", rig.array(noise(20, 3), DType::Float32, {20, 1})}};
    const Batch batch{{"x0 + x1*x2", "x1", "sin(x2)"}};
    CHECK(batch.result(inputs).shape == Shape{3, 20, 30});
    check_agreement(rig, batch, inputs, rig.array(noise(600, 4), DType::Float64, {20, 30}));
  });
}

TEST_CASE("a 16-bit NaN keeps its sign when its array is broadcast") {
  on_each_side([](Rig& rig) {
    const ArrayView ones = rig.array({-1}, DType::Int16);
    for (const DType dtype : {DType::Float16, DType::BFloat16}) {
      const Inputs inputs{{"x", ArrayView{ones.data(), dtype, {1}, ones.place()}},
                          {"y", rig.array({1, 2}, DType::Float32)}};
      check_agreement(rig, Batch{{"copysign(y, x)"}}, inputs, rig.array({0, 0}, DType::Float32));
    }
  });
}

}  // namespace
}  // namespace cuexpr::testing
