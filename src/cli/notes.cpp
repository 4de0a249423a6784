#include "cli/notes.hpp"

#include "cli/arrays/formats/text.hpp"
#include "cli/console.hpp"

#include <cuexpr/formula.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <span>
#include <string>

namespace cuexpr::cli {
namespace {

constexpr std::chrono::milliseconds first_progress_delay{500};
constexpr std::chrono::milliseconds progress_interval{100};

// The cursor is left at the start, so that whatever comes next writes over the line.
void replace_line(const std::string& text) { std::fprintf(stderr, "\r\x1b[K%s\r", text.c_str()); }

template <class T, class Bits>
void count_non_finite(const ArrayView& results, NonFiniteCount& count) {
  const std::span values{static_cast<const T*>(results.data()),
                         static_cast<std::size_t>(results.size())};
  // Nearly always there are none. Adding one to an exponent of all ones carries into the sign bit,
  // a test that is vectorised.
  constexpr auto exponent = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  constexpr auto exponent_one = std::bit_cast<Bits>(std::numeric_limits<T>::min());
  Bits carries = 0;
  for (const T value : values) carries |= (std::bit_cast<Bits>(value) & exponent) + exponent_one;
  if (std::countl_one(carries) == 0) return;
  for (std::int64_t row = 0; row < results.size(); ++row) {
    if (io::is_missing(results, row)) continue;
    count.nans += std::isnan(values[row]) ? 1 : 0;
    count.infinities += std::isinf(values[row]) ? 1 : 0;
  }
}

}  // namespace

ProgressLine::ProgressLine()
    : next_(std::chrono::steady_clock::now() + first_progress_delay),
      is_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (is_shown_) replace_line("");
}

void ProgressLine::show_share(double done) {
  if (is_due()) replace_line(fmt::format("{:3.0f}% done", std::floor(100 * done)));
}

bool ProgressLine::is_due() {
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || now < next_) return false;
  next_ = now + progress_interval;
  is_shown_ = true;
  return true;
}

void NonFiniteCount::add(const ArrayView& results) {
  if (is_complex(results.dtype())) add_complex(results);
  if (results.dtype() == DType::Float32) count_non_finite<float, std::uint32_t>(results, *this);
  if (results.dtype() == DType::Float64) count_non_finite<double, std::uint64_t>(results, *this);
}

void NonFiniteCount::add_complex(const ArrayView& results) {
  std::int64_t counts[2] = {};
  Formula{
      "nans = sum(coalesce(z != z, false)); infinities = sum(coalesce(z == z and isinf(z), false))"}
      .evaluate(
          {{"z", results}},
          {{"nans", {&counts[0], {}, Place::Host}}, {"infinities", {&counts[1], {}, Place::Host}}},
          {.device = Device::Cpu});
  nans += counts[0];
  infinities += counts[1];
}

void NonFiniteCount::report() const {
  if (nans == 0 && infinities == 0) return;
  const std::int64_t first = nans > 0 ? nans : infinities;
  std::string text = fmt::format("{} {} {}", first, first == 1 ? "result is" : "results are",
                                 nans > 0 ? "NaN" : "infinite");
  if (nans > 0 && infinities > 0) {
    text += fmt::format(" and {} {} infinite", infinities, infinities == 1 ? "is" : "are");
  }
  note(text);
}

}  // namespace cuexpr::cli
