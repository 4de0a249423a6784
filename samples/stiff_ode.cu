// A Rosenbrock kernel integrates many stiff systems of ODEs, a thread each. The equations are text,
// and `diff` gives the Jacobian that an implicit method needs. It is timed interpreted and
// specialised, beside a functor with the Jacobian worked out beforehand.
#include <cuda_runtime.h>
#include <cuexpr/device.cuh>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

// Robertson's chemical reactions, whose rates span nine orders of magnitude.
constexpr const char* equations = R"(
  da = 1e4*b*c - rate*a
  dc = 3e7*b^2
  db = -da - dc
)";

constexpr int size = 3;
constexpr double duration = 40;
constexpr double tolerance = 1e-6;
// An explicit method would need tens of thousands.
constexpr int most_steps = 5'000;

struct System {
  double values[size + 1];  // a, b, c and rate: the function's arguments
  int steps;
};

using Function = cuexpr::DeviceFunction<double>;
using View = Function::Checked<size + 1, size + size * size>;

struct Robertson {
  __host__ __device__ void operator()(const double* in, double* out) const {
    const double a = in[0], b = in[1], c = in[2], rate = in[3];
    const double of_a[] = {1e4 * b * c - rate * a, -rate, 1e4 * c, 1e4 * b};
    const double of_c[] = {3e7 * (b * b), 0, 6e7 * b, 0};
    for (int i = 0; i <= size; ++i) {
      const int first = i == 0 ? 0 : size - 1 + i, step = i == 0 ? 1 : size;
      out[first] = of_a[i];
      out[first + step] = -of_a[i] - of_c[i];
      out[first + 2 * step] = of_c[i];
    }
  }
};

// One function gives the slopes and then the rows of their Jacobian, sharing the common parts.
Function with_jacobian(std::string text) {
  cuexpr::DeviceFunctionOptions options{.outputs = {"da", "db", "dc"}};
  for (const std::string slope : {"da", "db", "dc"}) {
    for (const char* name : {"a", "b", "c"}) {
      options.outputs.push_back(slope + "_by_" + name);
      text += options.outputs.back() + " = diff(" + slope + ", " + name + ")\n";
    }
  }
  return {cuexpr::Formula{text}, {"a", "b", "c", "rate"}, options};
}

// Replaces x by the solution of (1 - scale*jacobian) * solution = x, by Cramer's rule.
__host__ __device__ void solve(const double* jacobian, double scale, double* x) {
  const auto entry = [&](int row, int column) {
    row %= size;
    column %= size;
    return (row == column ? 1 : 0) - scale * jacobian[row * size + column];
  };
  double determinant = 0;
  double sums[size] = {};
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      const double cofactor = entry(row + 1, column + 1) * entry(row + 2, column + 2) -
                              entry(row + 1, column + 2) * entry(row + 2, column + 1);
      sums[column] += cofactor * x[row];
      if (row == 0) determinant += cofactor * entry(row, column);
    }
  }
  for (int i = 0; i < size; ++i) x[i] = sums[i] / determinant;
}

// The second-order method of Shampine and Reichelt, with a third-order estimate of its error.
template <class Slopes>
__host__ __device__ System integrate(const Slopes& f, System now) {
  const double d = 1 / (2 + sqrt(2.0));
  double t = 0;
  double h = 1e-6;
  for (int step = 1; step <= most_steps; ++step) {
    const bool last = t + h >= duration;
    if (last) h = duration - t;
    double f0[size + size * size], f1[size + size * size], f2[size + size * size];
    double k1[size], k2[size], k3[size];
    const double* jacobian = f0 + size;
    System next = now;

    f(now.values, f0);
    for (int i = 0; i < size; ++i) k1[i] = f0[i];
    solve(jacobian, h * d, k1);
    for (int i = 0; i < size; ++i) next.values[i] = now.values[i] + h / 2 * k1[i];
    f(next.values, f1);
    for (int i = 0; i < size; ++i) k2[i] = f1[i] - k1[i];
    solve(jacobian, h * d, k2);
    for (int i = 0; i < size; ++i) k2[i] += k1[i];
    for (int i = 0; i < size; ++i) next.values[i] = now.values[i] + h * k2[i];
    f(next.values, f2);
    for (int i = 0; i < size; ++i) {
      k3[i] = f2[i] - (6 + sqrt(2.0)) * (k2[i] - f1[i]) - 2 * (k1[i] - f0[i]);
    }
    solve(jacobian, h * d, k3);

    double error = 0;
    for (int i = 0; i < size; ++i) {
      error += fabs(h / 6 * (k1[i] - 2 * k2[i] + k3[i])) / (1e-5 + fabs(now.values[i])) / tolerance;
    }
    if (error <= 1) {
      now = next;
      t += h;
      now.steps = step;
      if (last) return now;
    }
    h *= fmin(5.0, fmax(0.2, 0.8 / cbrt(error)));
  }
  return {{NAN, NAN, NAN, NAN}, most_steps};
}

template <class Slopes>
__global__ void integrate_all(Slopes f, System* systems, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) systems[index] = integrate(f, systems[index]);
}

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

// `launch(blocks, threads, systems)` queues the kernel.
template <class Launch>
std::vector<System> solve_on_gpu(const char* name, const std::vector<System>& starts,
                                 const Launch& launch) {
  constexpr unsigned block = 128;
  cuexpr::DeviceArray<System> systems{starts};
  std::chrono::duration<double, std::milli> best = std::chrono::hours{1};
  for (int repeat = 0; repeat < 5; ++repeat) {
    systems.copy_from(starts);
    const auto start = std::chrono::steady_clock::now();
    launch(static_cast<unsigned>(starts.size() / block + 1), block, systems.data());
    const cudaError_t status = cudaGetLastError();
    require(status == cudaSuccess, cudaGetErrorString(status));
    cuexpr::synchronize();
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%-12s %9.2f ms\n", name, best.count());
  return systems.to_host();
}

std::vector<System> solve_three_ways(View f, const std::vector<System>& starts) {
  const auto count = static_cast<unsigned>(starts.size());
  const auto plainly = [count](auto slopes) {
    return [=](unsigned blocks, unsigned threads, System* systems) {
      integrate_all<<<blocks, threads>>>(slopes, systems, count);
    };
  };
  const std::vector<System> by_functor = solve_on_gpu("Functor", starts, plainly(Robertson{}));
  std::vector<System> ends = solve_on_gpu("Interpreted", starts, plainly(f));
  for (unsigned index = 0; index < count; ++index) {
    require(std::abs(ends[index].values[0] - by_functor[index].values[0]) < 1e-5,
            "the text differs from the functor");
  }

  // Only for the timing's sake: launch would compile in the background.
  const cuexpr::LaunchInfo info = cuexpr::specialise(integrate_all<View>, f, nullptr, 0);
  if (!info.is_specialised) {
    std::printf("It stays interpreted: %s\n", info.why_interpreted.c_str());
    return ends;
  }
  const std::vector<System> again =
      solve_on_gpu("Specialised", starts, [&](unsigned blocks, unsigned threads, System* systems) {
        cuexpr::launch(integrate_all<View>, {blocks, threads}, f, systems, count);
      });
  for (unsigned index = 0; index < count; ++index) {
    require(std::equal(ends[index].values, ends[index].values + size, again[index].values),
            "the specialised kernel gave other bits");
  }
  return ends;
}

}  // namespace

int main() try {
  const std::string no_gpu = cuexpr::why_no_gpu();
  const unsigned count = no_gpu.empty() ? 100'000 : 100;
  std::vector<System> systems(count);
  for (unsigned index = 0; index < count; ++index) {
    systems[index] = {{1, 0, 0, 0.04 * (1 + 9.0 * index / count)}, 0};
  }

  const Function function = with_jacobian(equations);
  const View f = function.view<size + 1, size + size * size>();
  if (no_gpu.empty()) {
    systems = solve_three_ways(f, systems);
  } else {
    std::printf("There is no GPU, so a few systems run on the CPU: %s\n", no_gpu.c_str());
    for (System& system : systems) system = integrate(f, system);
  }

  int steps = 0;
  for (const System& system : systems) {
    const auto [a, b, c, rate] = system.values;
    require(std::abs(a + b + c - 1) < 1e-9, "a system did not finish, or lost mass");
    steps = std::max(steps, system.steps);
  }
  for (unsigned index = count / 10; index < count; ++index) {
    require(systems[index].values[0] < systems[index - count / 10].values[0],
            "a faster reaction left more of a");
  }
  const double* first = systems[0].values;
  std::printf(
      "%u systems took up to %d steps. At t = %g the first has a = %.6f, b = %.5e, c = %.6f\n",
      count, steps, duration, first[0], first[1], first[2]);
  const double published[size] = {0.7158270687, 9.185534765e-6, 0.2841637457};
  for (int i = 0; i < size; ++i) {
    require(std::abs(first[i] / published[i] - 1) < 1e-4, "that is not the published solution");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
