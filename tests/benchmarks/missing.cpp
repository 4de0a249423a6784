// Times formulas with masks and bitmaps beside the same without, for the bytes that each moves.
#include <fmt/core.h>
#include <cuexpr/cuexpr.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

namespace {

using namespace cuexpr;

enum class Validity : std::uint8_t { None, Mask, Bitmap };

/// Random values of both signs, a tenth of them missing, in one place and with each validity.
template <class T>
class Column {
 public:
  Column(std::int64_t rows, Place place, unsigned seed) : rows_(rows), place_(place) {
    std::mt19937 engine{seed};
    values_.resize(rows);
    bytes_.resize(rows + rows / 8);
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto draw = engine();
      values_[row] = static_cast<T>(draw % 1001) - 500;
      bytes_[row] = (draw >> 16U) % 10 == 0 ? 1 : 0;
      bytes_[rows + row / 8] |= (1 - bytes_[row]) << row % 8;
    }
    if (place == Place::Host) return;
    values_there_ = DeviceArray<T>{values_};
    bytes_there_ = DeviceArray<std::uint8_t>{bytes_};
  }

  /// Without `has_rows`, only the first element, without axes.
  ArrayView view(Validity validity, bool has_rows = true) {
    const bool on_host = place_ == Place::Host;
    const Shape shape = has_rows ? Shape{rows_} : Shape{};
    std::uint8_t* const bytes = on_host ? bytes_.data() : bytes_there_.data();
    ArrayView values{on_host ? values_.data() : values_there_.data(), shape, place_};
    if (validity == Validity::Mask) return values.with_mask({bytes, shape, place_});
    return validity == Validity::Bitmap ? values.with_bitmap(bytes + rows_) : values;
  }

  [[nodiscard]] T first() const { return place_ == Place::Host ? values_[0] : first_there(); }

 private:
  [[nodiscard]] T first_there() const {
    T value{};
    Formula{"x"}.evaluate({{"x", ArrayView{values_there_.data(), {}, place_}}},
                          ArrayView{&value, {}, Place::Host});
    return value;
  }

  std::int64_t rows_;
  Place place_;
  std::vector<T> values_;
  std::vector<std::uint8_t> bytes_;  // the mask, and then the bitmap
  DeviceArray<T> values_there_;
  DeviceArray<std::uint8_t> bytes_there_;
};

template <class Call>
double median_milliseconds(Place place, const Call& call) {
  const int calls = place == Place::Device ? 20 : 1;
  std::vector<double> times;
  for (int round = 0; round < 9; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int each = 0; each < calls; ++each) call();
    if (place == Place::Device) synchronize();
    const std::chrono::duration<double, std::milli> taken =
        std::chrono::steady_clock::now() - start;
    times.push_back(taken.count() / calls);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

template <class T>
void measure(Place place, std::int64_t rows) {
  Column<T> a{rows, place, 1};
  Column<T> b{rows, place, 2};
  Column<T> out{rows, place, 3};
  const std::vector<std::pair<const char*, CallOptions>> ways =
      place == Place::Host
          ? std::vector<std::pair<const char*, CallOptions>>{{"CPU", {.device = Device::Cpu}}}
          : std::vector<std::pair<const char*, CallOptions>>{
                {"interpreter", {.dispatch = Dispatch::Switch}},
                {"compiled", {.dispatch = Dispatch::Jit}}};
  for (const std::string_view text : {"mean(a*b)", "where(a>0, a, b)"}) {
    const Formula formula{text};
    const bool has_rows = !formula.dependencies().reduces;
    for (const auto& way : ways) {
      std::vector<T> firsts;
      const auto time_with = [&](Validity validity) {
        const Inputs inputs{{"a", a.view(validity)}, {"b", b.view(validity)}};
        const ArrayView output = out.view(validity, has_rows);
        const double time =
            median_milliseconds(place, [&] { formula.evaluate(inputs, output, way.second); });
        firsts.push_back(out.first());
        return time;
      };
      const double plain = time_with(Validity::None);
      const double masks = time_with(Validity::Mask) / plain / (1 + 1.0 / sizeof(T));
      const double bitmaps = time_with(Validity::Bitmap) / plain / (1 + 0.125 / sizeof(T));
      if (firsts[1] != firsts[2]) throw Error{ErrorKind::Value, "masks and bitmaps disagree"};
      fmt::print("{:<18}{:<9}{:<13}{:>9.3f}{:>8.2f}{:>9.2f}\n", text, name_of(dtype_of<T>),
                 way.first, plain, masks, bitmaps);
    }
  }
}

}  // namespace

int main() try {
  fmt::print("{:<40}{:>9}{:>8}{:>9}\n", "time for the bytes moved, over plain's", "plain ms",
             "masks", "bitmaps");
  for (const Place place : {Place::Host, Place::Device}) {
    if (place == Place::Device && !why_no_gpu().empty()) break;
    constexpr std::int64_t rows = std::int64_t{1} << 26U;
    measure<float>(place, rows);
    measure<double>(place, rows);
  }
  return EXIT_SUCCESS;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return EXIT_FAILURE;
}
