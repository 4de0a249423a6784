// Masks and bitmaps, in and out, on the host and on a GPU.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "placed.hpp"
#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Integers = std::vector<std::int64_t>;

bool bit_at(const Bytes& bits, std::int64_t index) {
  return (bits[index / 8] >> index % 8 & 1) != 0;
}

Bytes random_bytes(std::size_t count, std::uint64_t seed) {
  Bytes bytes;
  for (const double value : noise(count, seed))
    bytes.push_back(static_cast<int>(value * 4096) & 255);
  return bytes;
}

void check_bitmaps(Place place, const CallOptions& options) {
  const Formula formula{"where(a > 1.5, a, b)"};
  for (const std::int64_t rows : {1, 3, 8, 64, 1001, 70'001}) {
    for (const std::int64_t offset : {0, 5, 19}) {
      CAPTURE(rows);
      CAPTURE(offset);
      const Doubles first = noise(rows, 1);
      const Doubles second = noise(rows, 2);
      const Bytes present = random_bytes(rows / 8 + 5, 3);
      const Bytes before = random_bytes(rows / 8 + 5, 4);
      Bytes missing = random_bytes(rows, 5);
      for (std::uint8_t& flag : missing) flag &= 0x80U;
      Placed a{first, place};
      Placed b{second, place};
      Placed a_bits{present, place};
      Placed b_mask{missing, place};
      Placed out{Doubles(rows), place};
      Placed out_bits{before, place};
      const Inputs inputs{{"a", a.view().with_bitmap(a_bits.data(), 3)},
                          {"b", b.view().with_mask(b_mask.view())}};
      const ArrayView output = out.view().with_bitmap(out_bits.data(), offset);
      if (offset == 5) {
        formula.bind(inputs, output, options)();
      } else {
        formula.evaluate(inputs, output, options);
      }

      const Doubles values = out.read();
      const Bytes after = out_bits.read();
      std::int64_t wrong = 0;
      for (std::int64_t bit = 0; bit < 8 * std::ssize(after); ++bit) {
        const std::int64_t row = bit - offset;
        bool expected = bit_at(before, bit);
        if (row >= 0 && row < rows) {
          const bool takes_first = first[row] > 1.5;
          expected = bit_at(present, row + 3) && (takes_first || missing[row] == 0);
          if (expected && values[row] != (takes_first ? first : second)[row]) ++wrong;
        }
        if (bit_at(after, bit) != expected) ++wrong;
      }
      CHECK(wrong == 0);
    }
  }
}

void check_batches_and_fits(Place place) {
  Placed x{Doubles{1, 2, 1e30, 4, 5}, place};
  Placed y{Doubles{2, 4, 6, -1e30, 11}, place};
  Placed x_mask{Bytes{0, 0, 1, 0, 0}, place};
  Placed y_bits{Bytes{0b10111}, place};
  const Inputs inputs{{"x", x.view().with_mask(x_mask.view())}};
  const ArrayView target = y.view().with_bitmap(y_bits.data());

  const Batch batch{{"2*x", "coalesce(2*x, 5)", "missing"}};
  CHECK(batch.result(inputs).may_be_missing);
  Placed values{Doubles(15), place};
  Placed mask{Bytes(15, 7), place};
  batch.evaluate(inputs, values.view().with_mask(mask.view()));
  CHECK(mask.read() == Bytes{0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1});
  CHECK(values.read()[7] == 5);
  CHECK(std::isnan(values.read()[2]));

  Placed losses{Doubles(3), place};
  batch.loss(inputs, target, losses.view());
  CHECK(losses.read() == Doubles{1.0 / 3, 0.5, std::numeric_limits<double>::infinity()});

  // The rows that are left have sum(x*y) = 65 and sum(x*x) = 30.
  const FitResult alone = fit(Formula{"k*x"}, inputs, target, {{"k", 1}});
  CHECK(alone.values[0] == doctest::Approx(65.0 / 30));
  CHECK(alone.missing_rows == 2);
  const FitResult clean =
      fit(Formula{"k*x"}, {{"x", Doubles{1, 2, 5}}}, Doubles{2, 4, 11}, {{"k", 1}});
  CHECK(alone.loss == doctest::Approx(clean.loss));
  CHECK(alone.standard_errors[0] == doctest::Approx(clean.standard_errors[0]));
  const BatchFit together =
      Batch{{"k*x", "k + missing"}, {.parameters = {"k"}}}.fit(inputs, target, Doubles{1});
  CHECK(together.results[0].standard_errors[0] == doctest::Approx(clean.standard_errors[0]));
  CHECK(together.results[1].status == FitStatus::NotFinite);
}

TEST_CASE("bitmaps with any offset go in and out, and their neighbours' bits stay") {
  check_bitmaps(Place::Host, {});
}

TEST_CASE("batches and fits skip missing values") { check_batches_and_fits(Place::Host); }

TEST_CASE("missing values on a GPU" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  check_bitmaps(Place::Device, {});
  check_bitmaps(Place::Device, {.dispatch = Dispatch::Jit});
  check_bitmaps(Place::Host, {.device = Device::Gpu});
  check_batches_and_fits(Place::Device);
}

TEST_CASE("without a mask, floats get NaN and other types are refused") {
  const Integers n{1, 2};
  const Bytes mask{0, 1};
  const Inputs inputs{{"n", ArrayView{n}.with_mask(mask)}};
  std::vector<float> floats(2);
  Formula{"n + 1"}.evaluate(inputs, floats);
  CHECK(floats[0] == 2);
  CHECK(std::isnan(floats[1]));

  Integers integers{7, 7};
  check_refused(ErrorKind::Type, {"missing values", "int64", "coalesce"},
                [&] { Formula{"n + 1"}.evaluate(inputs, integers); });
  CHECK(integers == Integers{7, 7});
  for (const char* text :
       {"coalesce(n, 0)", "where(isnan(n), 0, n*n)", "not ismissing(n) ? n : 0"}) {
    CHECK(!Formula{text}.result(inputs).may_be_missing);
    Formula{text}.evaluate(inputs, integers);
    CHECK(integers == Integers{1, 0});
  }
}

TEST_CASE("an output's mask may be an input's, and is cleared if nothing is missing") {
  Doubles x{1, 2, 3};
  Bytes mask{0, 1, 0};
  const ArrayView both = ArrayView{x}.with_mask(mask);
  Formula{"where(x < mean(x), missing, x)"}.evaluate({{"x", both}}, both);
  CHECK(mask == Bytes{1, 1, 0});
  CHECK(x[2] == 3);
  Formula{"4"}.evaluate({}, both);
  CHECK(mask == Bytes{0, 0, 0});
}

TEST_CASE("a bound call reads its bitmaps at every run") {
  const Doubles x{1, 2, 4};
  std::uint8_t bits = 0b011;
  double sum = 0;
  const BoundCall call = Formula{"sum(x)"}.bind({{"x", ArrayView{x}.with_bitmap(&bits)}},
                                                ArrayView{&sum, {}, Place::Host});
  bits = 0b110;
  call();
  CHECK(sum == 6);
}

TEST_CASE("masks that cannot serve are refused") {
  Doubles x(4);
  Doubles y(4);
  Bytes bytes(4);
  const ArrayView view{x};
  const Formula one{"a = 1; b = 2"};
  check_refused(ErrorKind::Type, {"float64"}, [&] { std::ignore = view.with_mask(y); });
  check_refused(ErrorKind::Shape, {"(3,)", "(4,)"},
                [&] { std::ignore = view.with_mask(Bytes(3)); });
  check_refused(ErrorKind::Argument, {"offset -1"},
                [&] { std::ignore = view.with_bitmap(bytes.data(), -1); });
  check_refused(ErrorKind::Shape, {"its mask has (1,)"},
                [&] { one.evaluate({}, view.with_mask({bytes.data(), {1}, Place::Host})); });
  check_refused(ErrorKind::Argument, {"the mask of the output is read-only"},
                [&] { one.evaluate({}, view.with_mask(std::as_const(bytes))); });
  check_refused(ErrorKind::Argument, {"the mask of the output is read-only"},
                [&] { one.evaluate({}, view.with_bitmap(std::as_const(bytes).data())); });
  check_refused(ErrorKind::Argument, {"the mask of the output 'b' overlaps"}, [&] {
    one.evaluate({}, {{"a", view.with_bitmap(bytes.data())},
                      {"b", ArrayView{y}.with_bitmap(bytes.data(), 4)}});
  });
  check_refused(ErrorKind::Value, {"every row"}, [&] {
    std::ignore = fit(Formula{"k*x"}, {{"x", view.with_bitmap(bytes.data())}}, y, {{"k", 1}});
  });
}

}  // namespace
}  // namespace cuexpr::testing
