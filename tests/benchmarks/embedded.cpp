// The suite through DeviceFunction beside hand-written kernels, and a bound call beside a bare
// launch.
#include <array>
#include <stdexcept>

#include "benchmark_main.hpp"
#include "embedded_kernels.hpp"
#include "gpu_timing.hpp"

namespace {

constexpr std::size_t rows = std::size_t{1} << 27U;

/// Interpreted with one point and with four, and then the same specialised.
using Ratios = std::array<std::vector<double>, 4>;

template <class T>
void measure_suite(Ratios& ratios) {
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
    const EmbeddedKernel one = embedded_kernel<T, 1>(formula, data);
    const EmbeddedKernel four = embedded_kernel<T, 4>(formula, data);
    const std::array runs{one.interpreted, four.interpreted, one.specialised, four.specialised};
    fmt::print("{:14} {:8} {:8.3f}", test.name, cuexpr::name_of(cuexpr::dtype_of<T>), hand);
    for (std::size_t index = 0; index < runs.size(); ++index)
      fmt::print(" {:13.2f}", ratios.at(index).emplace_back(ratio(runs.at(index))));
    fmt::print(" {:5.0f} {:5.0f}\n", 1e3 * one.seconds_to_specialise,
               1e3 * four.seconds_to_specialise);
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
    fmt::print("{} rows; ratios to the hand-written kernel, by points a call\n", rows);
    fmt::print(
        "{:14} {:8} {:>8} interpreted 1 interpreted 4 specialised 1 specialised 4 ready in ms\n",
        "formula", "type", "hand ms");
    Ratios ratios;
    measure_suite<float>(ratios);
    measure_suite<double>(ratios);
    fmt::print("{:32}", "geometric mean");
    for (const std::vector<double>& column : ratios)
      fmt::print(" {:13.2f}", suite::geometric_mean(column));
    fmt::print("\n");
    measure_launches();
  });
}
