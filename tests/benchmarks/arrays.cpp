// Reductions and broadcasting on device arrays, beside CUB's sum and a plain copy.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "array_peers.hpp"
#include "benchmark_main.hpp"
#include "gpu_timing.hpp"
#include "suite.hpp"

namespace {

using cuexpr::DeviceArray, cuexpr::Shape;

constexpr std::int64_t height = 8192;
constexpr std::int64_t width = 16'384;
constexpr std::int64_t rows = height * width;

struct Peer {
  const char* name;
  double gigabytes_a_second;
};

template <class T>
class Table {
 public:
  Table() {
    suite::fill_random(a_, 0);
    suite::fill_random(b_, 1);
    suite::fill_random(c_, 2);
    DeviceArray<T> sum(1);
    cub_.gigabytes_a_second =
        rate(rows, suite::gpu_milliseconds([&] { peers_.cub_sum(a_, sum.data()); }));
    copy_.gigabytes_a_second =
        rate(2 * rows, suite::gpu_milliseconds([&] {
               suite::check(cudaMemcpyAsync(large_.data(), a_.data(), rows * sizeof(T),
                                            cudaMemcpyDeviceToDevice));
             }));
    fmt::print("\n{}: CUB's sum {:.0f} GB/s, copy {:.0f} GB/s\n",
               cuexpr::name_of(cuexpr::dtype_of<T>), cub_.gigabytes_a_second,
               copy_.gigabytes_a_second);
    fmt::print("{:24} {:5} {:>10} {:>6} {:>6} {:>10} {:>6} {:>6}\n", "case", "peer", "switch ms",
               "GB/s", "ratio", "jit ms", "GB/s", "ratio");
  }

  void measure_targets() {
    const cuexpr::Input matrix{"a", view(a_, {height, width})};
    Peers::multiply_add(dense(a_), dense(b_), dense(c_), width, large_);
    measure("sum(a*b+c)", "sum(a*b+c)", {{"a", a_}, {"b", b_}, {"c", c_}}, total(large_), 3 * rows,
            cub_);
    measure("sum, first axis", "sum(a, axis=0)", {matrix},
            Peers::column_sums(dense(a_), height, width), rows + width, copy_);
    measure("sum, last axis", "sum(a, axis=1)", {matrix},
            Peers::column_sums({a_.data(), 1, width}, width, height), rows + height, copy_);
    measure("a + row", "a + b", {matrix, {"b", view(b_, {width})}}, a_plus({b_.data(), 0, 1}),
            (2 * rows) + width, copy_);
    measure("a + column", "a + b", {matrix, {"b", view(b_, {height, 1})}},
            a_plus({b_.data(), 1, 0}), (2 * rows) + height, copy_);
  }

  void measure_others() {
    constexpr auto size = static_cast<std::int64_t>(sizeof(T));
    const cuexpr::Strides fortran{size, height * size};
    DeviceArray<T> greatest(1);
    peers_.cub_max(a_, greatest.data());
    measure("max(a)", "max(a)", {{"a", a_}}, greatest, rows, cub_);
    // It is counted as the textbook does it, with three readings and one writing.
    measure("(a-mean(a))/std(a)", "(a-mean(a))/std(a)", {{"a", a_}}, standardised(), 4 * rows,
            copy_);
    measure("a + transposed b", "a + b",
            {{"a", view(a_, {height, width})}, {"b", view(b_, {height, width}, fortran)}},
            a_plus({b_.data(), 1, height}), 3 * rows, copy_);

    constexpr std::int64_t points = rows / 3;
    const cuexpr::Input triples{"a", view(a_, {points, 3})};
    measure("sum of N x 3, first axis", "sum(a, axis=0)", {triples},
            Peers::column_sums({a_.data(), 3, 1}, points, 3), 3 * points, copy_);
    measure("sum of N x 3, last axis", "sum(a, axis=1)", {triples},
            Peers::column_sums({a_.data(), 1, 3}, 3, points), 4 * points, copy_);
    measure("sum in Fortran order", "sum(a)", {{"a", view(a_, {height, width}, fortran)}},
            total(a_), rows, cub_);
  }

 private:
  using Peers = ArrayPeers<T>;

  static double rate(std::int64_t elements, double milliseconds) {
    return static_cast<double>(elements * sizeof(T)) / milliseconds / 1e6;
  }
  static cuexpr::ArrayView view(DeviceArray<T>& array, const Shape& shape,
                                const cuexpr::Strides& strides = {}) {
    return {array.data(), shape, cuexpr::Place::Device, strides};
  }
  static Strided<T> dense(const DeviceArray<T>& array) { return {array.data(), width, 1}; }
  static DeviceArray<T> scalar(double value) {
    return DeviceArray<T>{std::vector{static_cast<T>(value)}};
  }
  static DeviceArray<T> total(const DeviceArray<T>& array) {
    return Peers::column_sums({array.data(), 1, 0}, rows, 1);
  }

  const DeviceArray<T>& a_plus(Strided<T> other) {
    Peers::multiply_add(dense(a_), {scalar(1).data()}, other, width, large_);
    return large_;
  }

  const DeviceArray<T>& standardised() {
    Peers::multiply_add(dense(a_), dense(a_), {scalar(0).data()}, width, large_);
    const double mean = double{total(a_).to_host()[0]} / rows;
    const double deviation = std::sqrt((double{total(large_).to_host()[0]} / rows) - (mean * mean));
    Peers::multiply_add(dense(a_), {scalar(1 / deviation).data()},
                        {scalar(-mean / deviation).data()}, width, large_);
    return large_;
  }

  /// `moved` is the number of elements that must be read or written.
  static void measure(const std::string& name, const char* text, const cuexpr::Inputs& inputs,
                      const DeviceArray<T>& expected, std::int64_t moved, const Peer& peer) {
    const cuexpr::Formula formula{text};
    DeviceArray<T> result(expected.size());
    const cuexpr::ArrayView output = view(result, formula.result(inputs).shape);
    fmt::print("{:24} {:5}", name, peer.name);
    for (const cuexpr::Dispatch dispatch : {cuexpr::Dispatch::Switch, cuexpr::Dispatch::Jit}) {
      const auto evaluate = [&] { formula.evaluate(inputs, output, {.dispatch = dispatch}); };
      suite::poison(result);
      evaluate();
      if (suite::count_differences(result, expected, sizeof(T) == 4 ? 1e-5 : 1e-11) != 0) {
        throw std::runtime_error{name + " gave a wrong result"};
      }
      const double time = suite::gpu_milliseconds_briefly(evaluate);
      fmt::print(" {:10.3f} {:6.0f} {:6.2f}", time, rate(moved, time),
                 rate(moved, time) / peer.gigabytes_a_second);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }

  DeviceArray<T> a_{rows};
  DeviceArray<T> b_{rows};
  DeviceArray<T> c_{rows};
  DeviceArray<T> large_{rows};  ///< For an expected result as large as the inputs.
  Peers peers_;
  Peer cub_{"CUB", 0};
  Peer copy_{"copy", 0};
};

template <class T>
void measure() {
  Table<T> table;
  table.measure_targets();
  table.measure_others();
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    fmt::print("{} x {} elements. GB/s counts bytes read and written; ratio is to the peer's.\n",
               height, width);
    measure<float>();
    measure<double>();
  });
}
