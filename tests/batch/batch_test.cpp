#include <cmath>
#include <limits>
#include <thread>

#include "api/refusal.hpp"
#include "batch/rig.hpp"

namespace cuexpr::testing {
namespace {

constexpr double inf = std::numeric_limits<double>::infinity();
using Indices = std::vector<std::size_t>;
using Names = std::vector<std::string>;

TEST_CASE("each formula has its own values, which change from call to call") {
  on_each_side([](Rig& rig) {
    const Batch batch{{"a*x + b", "a*x + b", "x/(a*b) + k"}, {.parameters = {"a", "b"}}};
    const ArrayView x = rig.array({1, 2}, DType::Float32);
    const auto values = [&](double k, const ArrayView& given) {
      return rig.values(batch, {{"x", x}, {"k", k}}, given);
    };
    CHECK(batch.result({{"x", x}, {"k", 1.0}}).dtype == DType::Float32);
    Doubles given{1, 2, 3, 4, 2, 4};
    CHECK(values(0, given) == Doubles{3, 4, 7, 10, 0.125, 0.25});
    CHECK(values(1, given) == Doubles{3, 4, 7, 10, 1.125, 1.25});
    given[2] = -3;
    CHECK(values(1, given) == Doubles{3, 4, 1, -2, 1.125, 1.25});
    CHECK(values(1, rig.array(given, DType::Int32, {3, 2})) == Doubles{3, 4, 1, -2, 1.125, 1.25});
    CHECK(values(0, Doubles{2, 1}) == Doubles{3, 5, 3, 5, 0.5, 1});
  });
}

TEST_CASE("losses, weighted or not") {
  on_each_side([](Rig& rig) {
    const Batch batch{{"x", "2*x", "1", "n*n"}};
    const Inputs inputs{{"x", rig.array({1, 2, 3, 4})},
                        {"n", rig.array({0, 0, 0, 40'000}, DType::Int32)}};
    const ArrayView y = rig.array({2, 4, 6, 8}, DType::Int32);
    const double far = 40'000.0 * 40'000 - 8;
    CHECK(rig.losses(batch, inputs, y) == Doubles{7.5, 0, 21, (56 + far * far) / 4});
    CHECK(rig.losses(batch, inputs, y, {Loss::Mae}) == Doubles{2.5, 0, 4, (12 + far) / 4});
    const ArrayView weights = rig.array({3, 0, 1, 0}, DType::UInt8);
    CHECK(rig.losses(batch, inputs, y, {Loss::Mse, weights}) == Doubles{3, 0, 7, 12});
    CHECK(rig.losses(batch, inputs, y, {Loss::Mae, weights}) == Doubles{1.5, 0, 2, 3});
    const LossOptions negative{Loss::Mse, rig.array({-9, 1, 1, 1})};
    check_refused(ErrorKind::Value, {"negative"}, [&] { rig.losses(batch, inputs, y, negative); });
    const double two = 2;
    const ArrayView scalar{&two, {}, Place::Host};
    CHECK(rig.losses(Batch{{"x"}}, inputs, scalar, {Loss::Mae, scalar}) == Doubles{1});
  });
}

TEST_CASE("a NaN in one row makes that formula's loss infinite, and no other") {
  on_each_side([](Rig& rig) {
    Doubles x(1'000, 4);
    x[777] = -1;
    const ArrayView rows = rig.array(x);
    const Batch batch{{"x + 1", "sqrt(x)", "x", "1/(x - 4)", "0/0", "x - 2"}};
    CHECK(rig.losses(batch, {{"x", rows}}, rows) == Doubles{1, inf, 0, inf, inf, 4});
  });
}

TEST_CASE("a bad formula is an error with its index, whatever finds it") {
  const Doubles x{1, 2};
  Doubles losses(3);
  const auto run = [&](const std::string& bad) {
    const Batch batch{{"x", bad, bad}, {.parameters = {"n"}}};
    batch.loss({{"x", x}}, x, losses, {}, Doubles{2'000});
  };
  check_refused(ErrorKind::Name, {"formula 1: unknown function 'sine'", "2*sine(x)", "'sin'"},
                [&] { run("2*sine(x)"); });
  check_refused(ErrorKind::Argument, {"formula 1", "reduction"}, [&] { run("x - mean(x)"); });
  check_refused(ErrorKind::Name, {"formula 1: missing inputs 'y', 'z'"}, [&] { run("y + z"); });
  check_refused(ErrorKind::Type, {"formula 1", "integers"}, [&] { run("x & 1"); });
  check_refused(ErrorKind::Limit, {"formula 1", "order"}, [&] { run("jn(n, x)"); });
  CHECK(losses == Doubles{0, 0, 0});

  Names many(5'000, "x + 1");
  many[4'321] = many[1'234] = "x +* 1";
  try {
    const Batch batch{many};
    FAIL("nothing was thrown");
  } catch (const BatchError& error) {
    CHECK(error.index() == 1'234);
    CHECK(error.column() == 4);
  }
}

TEST_CASE("or it is skipped and listed") {
  on_each_side([](Rig& rig) {
    const Batch batch{{"x & 1", "x +", "x", "jn(n, x)", "y", "unused = y; x + 1"},
                      {.parameters = {"n"}, .skip_bad = true}};
    REQUIRE(batch.skipped().size() == 1);
    CHECK(batch.skipped()[0].index() == 1);
    const ArrayView x = rig.array({1, 2});
    CHECK(rig.losses(batch, {{"x", x}}, x, {}, Doubles{2'000}) ==
          Doubles{inf, inf, 0, inf, inf, 1});
    CHECK(rig.skipped == Indices{0, 1, 3, 4});
    const Doubles values = rig.values(batch, {{"x", x}, {"y", 7}}, Doubles{1});
    CHECK(rig.skipped == Indices{0, 1});
    CHECK(std::ranges::count_if(values, [](double value) { return std::isnan(value); }) == 4);
    CHECK(values[8] == 7);
  });
}

TEST_CASE("names") {
  const Batch batch{{"z*e + a", "b = 2; unused = q; b*x + c"},
                    {.parameters = {"a", "idle"}, .formula = {.constants = {{"c", 1}}}}};
  CHECK(batch.variables() == Names{"x", "z"});
  CHECK(batch.constants_used() == Names{"e"});
  Doubles values(2);
  const Doubles one{1};
  batch.evaluate({{"x", one}, {"z", one}, {"e", 5}, {"other", Doubles(9)}}, values, Doubles{1, 0});
  CHECK(values == Doubles{6, 3});
}

TEST_CASE("nothing to do") {
  on_each_side([](Rig& rig) {
    const ArrayView x = rig.array({1, 2});
    CHECK(rig.losses(Batch{{}}, {}, x).empty());
    CHECK(rig.values(Batch{{"x", "2"}}, {{"x", rig.array({})}}).empty());
    CHECK(rig.values(Batch{{"1", "k"}}, {{"k", 2}}) == Doubles{1, 2});
  });
}

TEST_CASE("unusable arguments") {
  Doubles x{1, 2, 3};
  Doubles two(2);
  Doubles six(6);
  const Batch batch{{"x", "x + y"}};
  const Inputs inputs{{"x", x}, {"y", 1}};
  const auto refused = [](ErrorKind kind, std::string_view words, const auto& call) {
    check_refused(kind, {words}, call);
  };
  using enum ErrorKind;
  refused(Shape, "(2, 3)", [&] { batch.evaluate(inputs, two); });
  refused(Shape, "'y' has the shape (2,)", [&] { batch.evaluate({{"x", x}, {"y", two}}, six); });
  refused(Shape, "target has the shape (3, 1)",
          [&] { batch.loss(inputs, {x.data(), {3, 1}, Place::Host}, two); });
  refused(Shape, "weights", [&] { batch.loss(inputs, x, two, {Loss::Mse, six}); });
  refused(Shape, "no rows", [&] { batch.loss({{"x", 1}, {"y", 1}}, Doubles{}, two); });
  refused(Type, "int32", [&] { batch.evaluate(inputs, std::vector<int>(6)); });
  refused(Argument, "contiguous",
          [&] { batch.evaluate(inputs, {six.data(), {2, 3}, Place::Host, {8, 16}}); });
  refused(Argument, "overlaps the input 'x'",
          [&] { batch.loss(inputs, x, {x.data(), {2}, Place::Host}); });
  refused(Argument, "twice", [&] { batch.evaluate({{"x", x}, {"x", x}}, six); });
  refused(Argument, "switch",
          [&] { batch.evaluate(inputs, six, {}, {.dispatch = Dispatch::Jit}); });
  refused(Argument, "threads", [&] { batch.evaluate(inputs, six, {}, {.threads = -1}); });

  const Batch with{{"a*x", "x"}, {.parameters = {"a"}}};
  refused(Argument, "not given", [&] { with.evaluate(inputs, six); });
  refused(Shape, "need (2, 1)", [&] { with.evaluate(inputs, six, x); });
  refused(Argument, "also a parameter", [&] { with.evaluate({{"x", x}, {"a", 1}}, six, two); });
  refused(Argument, "twice", [] { const Batch bad{{"a"}, {.parameters = {"a", "a"}}}; });
  refused(Argument, "also a constant", [] {
    const Batch bad{{"a"}, {.parameters = {"a"}, .formula = {.constants = {{"a", 1}}}}};
  });
  refused(Argument, "dtype", [] { const Batch bad{{"a"}, {.formula = {.dtype = DType::Int32}}}; });
}

TEST_CASE("a call can be cancelled") {
  const Doubles x(100);
  Doubles losses(50);
  check_refused(ErrorKind::Cancelled, {"cancelled"}, [&] {
    Batch{Names(50, "x")}.loss({{"x", x}}, x, losses, {}, {},
                               {.threads = 1, .progress = [](double) { return false; }});
  });
}

TEST_CASE("threads share a batch, each with its own values") {
  on_each_side([](Rig& rig) {
    const Batch batch{Names(40, "x + a"), {.parameters = {"a"}}};
    const ArrayView x = rig.array(Doubles(2'000, 1));
    std::vector<int> wrong(4);
    {
      std::vector<std::jthread> threads;
      threads.reserve(wrong.size());
      for (int& count : wrong) {
        threads.emplace_back([&, a = static_cast<double>(threads.size())] {
          for (int round = 0; round < 20; ++round) {
            Doubles losses(40);
            batch.loss({{"x", x}}, x, losses, {Loss::Mae}, Doubles{a}, rig.options);
            count += static_cast<int>(losses != Doubles(40, a));
          }
        });
      }
    }
    CHECK(wrong == std::vector<int>(4));
  });
}

}  // namespace
}  // namespace cuexpr::testing
