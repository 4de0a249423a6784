// Tables, neighbours and complex arrays from C++. The sanitizers run these on the host and a GPU.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "placed.hpp"
#include "refusal.hpp"
#include "support/gpu.hpp"
#include "values.hpp"

namespace cuexpr::testing {
namespace {

template <class Position>
void check_wild_positions(Place place, const CallOptions& options) {
  using Limits = std::numeric_limits<Position>;
  std::vector<Position> positions{0, 5, 6, Limits::max(), Limits::min(), Limits::max() / 2 + 1};
  for (int bit = 0; bit < Limits::digits; ++bit) {
    positions.push_back(Position{1} << bit);
    positions.push_back(~(Position{1} << bit));
  }
  const Doubles entries = noise(6, 1);
  Placed t{entries, place};
  Placed i{positions, place};
  Placed out{Doubles(positions.size()), place};
  Formula{"t[i] + 0*m[0, i % 3] + 0*(isnan(t[i]) ? m[i, i] : 0)"}.evaluate(
      {{"t", t.view()}, {"m", ArrayView{t.data(), {2, 3}, place}}, {"i", i.view()}}, out.view(),
      options);
  const Doubles got = out.read();
  for (std::size_t row = 0; row < got.size(); ++row) {
    const auto position = static_cast<double>(positions[row]);
    INFO(position);
    if (position < -6 || position >= 6) {
      CHECK(std::isnan(got[row]));
    } else {
      CHECK(got[row] == entries[static_cast<std::size_t>(position + 6) % 6]);
    }
  }

  Placed counts{std::vector{1, 2, 3}, place};
  check_refused(ErrorKind::Value, {"outside the table 'n'"}, [&] {
    Formula{"n[i]"}.evaluate({{"n", counts.view()}, {"i", i.view()}}, out.view(), options);
  });
}

void check_search_of_wild_values(Place place, const CallOptions& options) {
  Placed x{Doubles{-HUGE_VAL, -1e308, 0, 0.5, 2, 1e308, HUGE_VAL}, place};
  Placed knots{Doubles{0, 1, 2}, place};
  Formula{"interp(x, t, t)"}.evaluate({{"x", x.view()}, {"t", knots.view()}}, x.view(), options);
  CHECK(x.read() == Doubles{0, 0, 0, 0.5, 2, 2, 2});
}

void check_neighbours(Place place, const CallOptions& options) {
  const Formula formula{"roll(z, n)*1j + shift(z, -n, fill=0)"};
  for (const std::int64_t rows : {1, 2, 33, 4096, 10'001}) {
    for (const std::int64_t n : {1, 3, 20'000}) {
      using Complexes = std::vector<std::complex<float>>;
      Complexes values;
      Complexes expected;
      for (std::int64_t row = 0; row < rows; ++row) values.emplace_back(row, 1 - row);
      for (std::int64_t row = 0; row < rows; ++row) {
        expected.push_back(values[(row + rows - n % rows) % rows] * std::complex<float>{0, 1} +
                           (row + n < rows ? values[row + n] : 0));
      }
      Placed z{values, place};
      formula.evaluate({{"z", z.view()}, {"n", n}}, z.view(), options);
      CHECK_MESSAGE((z.read() == expected), rows, " rows, moved by ", n);
    }
  }
}

/// The rows are enough for a call to be staged in several pieces, if it is staged at all.
void check_shifts_into_host_arrays(Place place, const CallOptions& options) {
  constexpr std::int32_t rows = 600'001;
  std::vector<std::int32_t> counting(rows);
  std::iota(counting.begin(), counting.end(), 1);
  Placed n{counting, place};
  std::int64_t total = 0;
  Formula{"sum(abs(n - shift(n, 1, fill=0)))"}.evaluate({{"n", n.view()}},
                                                        {&total, {}, Place::Host}, options);
  CHECK(total == rows);

  std::vector<std::int32_t> got(rows);
  Formula{"n[shift(n, 1, fill=0)]"}.evaluate({{"n", n.view()}}, got, options);
  CHECK((got == counting));
}

void check_language(Place place, const CallOptions& options) {
  check_wild_positions<std::int32_t>(place, options);
  check_wild_positions<std::int64_t>(place, options);
  check_wild_positions<std::uint64_t>(place, options);
  check_search_of_wild_values(place, options);
  check_neighbours(place, options);
  check_shifts_into_host_arrays(place, options);
}

TEST_CASE("tables and neighbours stay within their arrays on the CPU") {
  check_language(Place::Host, {.device = Device::Cpu});
}

TEST_CASE("tables and neighbours stay within their arrays on a GPU" * doctest::test_suite("gpu")) {
  if (!gpu_or_skip()) return;
  for (const Dispatch dispatch :
       {Dispatch::Switch, Dispatch::Pointers, Dispatch::Virtual, Dispatch::Jit}) {
    for (const Place place : {Place::Host, Place::Device})
      check_language(place, {.device = Device::Gpu, .dispatch = dispatch});
  }
}

}  // namespace
}  // namespace cuexpr::testing
