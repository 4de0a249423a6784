// The suite through DeviceFunction beside hand-written kernels, and a bound call beside a bare
// launch.
#include <stdexcept>

#include "benchmark_main.hpp"
#include "embedded_kernels.hpp"
#include "gpu_timing.hpp"

namespace {

constexpr std::size_t rows = std::size_t{1} << 27U;

template <class T>
void measure_suite(std::vector<double>& one_point, std::vector<double>& four_points) {
  suite::Data<T> data{rows};
  for (const suite::Case& test : suite::cases()) {
    const cuexpr::Formula formula{test.formula};
    const double hand = suite::gpu_milliseconds([&] { suite::run_compiled(test.name, data); });
    const auto ratio = [&](const std::function<void()>& run) {
      suite::poison(data.result);
      run();
      if (!data.result_is_right()) throw std::runtime_error{test.name + " gave a wrong result"};
      return suite::gpu_milliseconds(run) / hand;
    };
    one_point.push_back(ratio(embedded_kernel<T, 1>(formula, data)));
    four_points.push_back(ratio(embedded_kernel<T, 4>(formula, data)));
    fmt::print("{:14} {:8} {:8.3f} {:9.2f} {:11.2f}\n", test.name,
               cuexpr::name_of(cuexpr::dtype_of<T>), hand, one_point.back(), four_points.back());
  }
}

template <class Launch>
void time_launches(const char* name, cuexpr::DeviceArray<float>& values, Launch launch) {
  constexpr int batch = 1000;
  constexpr int batches = 21;
  values.copy_from(std::vector<float>(values.size()));
  const double queued = suite::host_seconds(batches, [&](int) {
    for (int call = 0; call < batch; ++call) launch();
    cuexpr::synchronize();
  });
  const double awaited = suite::host_seconds(batch, [&](int) {
    launch();
    cuexpr::synchronize();
  });
  if (values.to_host().back() != batch * (batches + 1))
    throw std::runtime_error{"a launch was lost"};
  fmt::print("{:14} {:15.2f} {:18.2f}\n", name, 1e6 * queued / batch, 1e6 * awaited);
}

void measure_launches() {
  cuexpr::DeviceArray<float> x(256);
  const cuexpr::Formula formula{"x+1"};
  const auto bound = [&](cuexpr::Dispatch dispatch) {
    return formula.bind({{"x", x}}, x, {.dispatch = dispatch});
  };
  fmt::print("\n{:14} {:>15} {:>18}\n", "256 rows", "back to back us", "launch and wait us");
  time_launches("bare kernel", x, [&] { launch_bare_kernel(x.data()); });
  time_launches("bound, switch", x, bound(cuexpr::Dispatch::Switch));
  time_launches("bound, jit", x, bound(cuexpr::Dispatch::Jit));
}

}  // namespace

int main() {
  return suite::run_on_gpu([] {
    fmt::print("{} rows; ratios to the hand-written kernel\n{:14} {:8} {:>8} {:>9} {:>11}\n", rows,
               "formula", "type", "hand ms", "one point", "four points");
    std::vector<double> one_point;
    std::vector<double> four_points;
    measure_suite<float>(one_point, four_points);
    measure_suite<double>(one_point, four_points);
    fmt::print("geometric means: {:.2f} and {:.2f}\n", suite::geometric_mean(one_point),
               suite::geometric_mean(four_points));
    measure_launches();
  });
}
