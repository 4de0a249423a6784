// Host arrays: their speed through the GPU beside plain copies, and the device that auto picks.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"

namespace {

using cuexpr::Device;

/// Calls `work(row)` on several threads, so that preparing gigabytes doesn't outlast the timing.
template <class Work>
void for_each_row(std::size_t rows, const Work& work) {
  const std::size_t parts = rows < 1'000'000 ? 1 : 16;
  std::vector<std::jthread> threads;
  threads.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    threads.emplace_back([=, &work] {
      const std::size_t end = rows * (part + 1) / parts;
      for (std::size_t row = rows * part / parts; row < end; ++row) work(row);
    });
  }
}

template <class T>
void poison(std::span<T> values) {
  for_each_row(values.size(),
               [=](std::size_t row) { values[row] = std::numeric_limits<T>::quiet_NaN(); });
}

template <class T, class Expected>
void check_rows(const std::string& name, std::span<T> got, double tolerance,
                const Expected& expected) {
  std::atomic<bool> wrong = false;
  for_each_row(got.size(), [&](std::size_t row) {
    const double wanted = expected(row);
    if (!(std::abs(got[row] - wanted) <= tolerance * (1 + std::abs(wanted)))) wrong = true;
  });
  if (wrong) throw std::runtime_error{name + " gave a wrong result"};
}

/// Arrays of values from 0.2 to 1, in one allocation.
template <class T>
class Columns {
 public:
  Columns(std::size_t count, std::size_t rows)
      : rows_(rows), values_(std::make_unique_for_overwrite<T[]>(count * rows)) {
    for_each_row(count * rows, [&](std::size_t row) {
      const std::uint64_t bits = (row + 1) * (row + 3) * 0x9e3779b97f4a7c15U;
      values_[row] = static_cast<T>(0.2 + (0.8 * 0x1p-53 * static_cast<double>(bits >> 11U)));
    });
  }

  std::span<T> operator[](std::size_t column) const { return {&values_[column * rows_], rows_}; }

 private:
  std::size_t rows_;
  std::unique_ptr<T[]> values_;
};

class Transfers {
 public:
  static constexpr std::size_t rows = std::size_t{1} << 26U;

  Transfers() {
    long double sum = 0;
    for (std::size_t row = 0; row < rows; ++row) sum += expected(row);
    expected_sum_ = static_cast<double>(sum);
  }

  void measure() {
    fmt::print("\na*b+c on {} float64 rows, in GB/s of bytes in and out\n", rows);
    fmt::print("{:9} {:>7} {:>10} {:>7} {:>10}\n", "memory", "threads", "cudaMemcpy", "a*b+c",
               "sum(a*b+c)");
    const double pageable = plain_copies();
    for (const int threads : {4, 8, 0}) print_line("pageable", threads, pageable);

    suite::check(cudaHostRegister(a_.data(), 4 * a_.size_bytes(), cudaHostRegisterDefault));
    print_line("pinned", 0, plain_copies());
    suite::check(cudaHostUnregister(a_.data()));
  }

 private:
  [[nodiscard]] double expected(std::size_t row) const { return (a_[row] * b_[row]) + c_[row]; }

  template <class Work>
  static double rate(int arrays, int repeats, const Work& work) {
    const double seconds = suite::host_seconds(repeats, [&](int /*repeat*/) { work(); });
    return static_cast<double>(arrays * rows * sizeof(double)) / seconds / 1e9;
  }

  double plain_copies() {
    cuexpr::DeviceArray<double> device(rows);
    return rate(4, 3, [&] {
      for (const std::span<double> input : {a_, b_, c_}) {
        suite::check(
            cudaMemcpy(device.data(), input.data(), input.size_bytes(), cudaMemcpyHostToDevice));
      }
      suite::check(
          cudaMemcpy(out_.data(), device.data(), out_.size_bytes(), cudaMemcpyDeviceToHost));
    });
  }

  void print_line(const char* memory, int threads, double copy_rate) {
    const cuexpr::Inputs inputs{{"a", a_}, {"b", b_}, {"c", c_}};
    const cuexpr::CallOptions options{.device = Device::Gpu, .threads = threads};
    double sum = std::numeric_limits<double>::quiet_NaN();
    const auto map = [&] { map_.evaluate(inputs, out_, options); };
    const auto reduce = [&] { reduce_.evaluate(inputs, {&sum, {}, cuexpr::Place::Host}, options); };
    poison(out_);
    map();
    check_rows(map_.text(), out_, 1e-15, [&](std::size_t row) { return expected(row); });
    reduce();
    check_rows(reduce_.text(), std::span{&sum, 1}, 1e-12,
               [&](std::size_t /*row*/) { return expected_sum_; });

    const double map_rate = rate(4, 5, map);
    fmt::print("{:9} {:>7} {:10.1f} {:7.1f} {:10.1f}\n", memory,
               threads == 0 ? "all" : std::to_string(threads), copy_rate, map_rate,
               rate(3, 3, reduce));
    std::fflush(stdout);
  }

  Columns<double> columns_{4, rows};
  std::span<double> a_ = columns_[0];
  std::span<double> b_ = columns_[1];
  std::span<double> c_ = columns_[2];
  std::span<double> out_ = columns_[3];
  cuexpr::Formula map_{"a*b+c"};
  cuexpr::Formula reduce_{"sum(a*b+c)"};
  double expected_sum_ = 0;
};

constexpr std::size_t most_rows = 100'000'000;

/// Prints one line, and returns auto's time as a multiple of the better device's.
template <class T>
double compare_devices(const std::string& name, const cuexpr::Formula& formula,
                       const Columns<T>& columns, std::size_t rows) {
  const auto column = [&](std::size_t index) { return columns[index].first(rows); };
  const cuexpr::Inputs inputs{
      {"a", column(0)}, {"b", column(1)}, {"c", column(2)}, {"d", column(3)}};
  const std::span<T> by_cpu = column(4);
  formula.warm_up(inputs, by_cpu, {.device = Device::Gpu});

  Device chosen = Device::Auto;
  const auto milliseconds = [&](Device device) {
    const std::span<T> out = device == Device::Cpu ? by_cpu : column(5);
    const auto evaluate = [&](int /*repeat*/) {
      chosen = formula.evaluate(inputs, out, {.device = device}).device;
    };
    poison(out);
    evaluate(0);
    check_rows(name, out, sizeof(T) == 4 ? 2e-5 : 1e-13,
               [&](std::size_t row) { return by_cpu[row]; });
    const auto repeats = static_cast<int>(std::clamp<std::size_t>(50'000'000 / rows, 1, 21));
    return 1e3 * suite::host_seconds(repeats, evaluate);
  };
  const double cpu = milliseconds(Device::Cpu);
  const double gpu = milliseconds(Device::Gpu);
  const double automatic = milliseconds(Device::Auto);
  const double ratio = automatic / std::min(cpu, gpu);
  fmt::print("{:14} {:8} {:>6.0e} {:9.3f} {:9.3f} {:9.3f} {:>5} {:6.2f}\n", name,
             cuexpr::name_of(cuexpr::dtype_of<T>), static_cast<double>(rows), cpu, gpu, automatic,
             chosen == Device::Gpu ? "gpu" : "cpu", ratio);
  std::fflush(stdout);
  return ratio;
}

template <class T>
void measure_choices(std::vector<double>& ratios) {
  constexpr std::array chosen{"axpby", "gauss", "black_scholes", "chain128"};
  const Columns<T> columns{6, most_rows};
  for (const suite::Case& test : suite::cases()) {
    if (std::ranges::count(chosen, test.name) == 0) continue;
    const cuexpr::Formula formula{test.formula};
    for (std::size_t rows = 1000; rows <= most_rows; rows *= 10) {
      ratios.push_back(compare_devices(test.name, formula, columns, rows));
    }
  }
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    Transfers{}.measure();

    fmt::print("\n{:14} {:8} {:>6} {:>9} {:>9} {:>9} {:>5} {:>6}\n", "formula", "type", "rows",
               "cpu ms", "gpu ms", "auto ms", "picks", "ratio");
    std::vector<double> ratios;
    measure_choices<double>(ratios);
    measure_choices<float>(ratios);
    fmt::print("auto against the better device: geometric mean {:.2f}, worst {:.2f}\n",
               suite::geometric_mean(ratios), std::ranges::max(ratios));
  });
}
