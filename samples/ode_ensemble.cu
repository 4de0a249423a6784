// One adaptive Runge-Kutta kernel integrates many systems of ODEs, a thread each. Its right-hand
// side is either a functor, fixed when this file is compiled, or text, read when it runs. The text
// is timed both interpreted and specialised.
//
//   ode_ensemble [COUNT [FILE]]
//
// FILE assigns dx, dy and dz in terms of t, x, y and z, as van_der_pol.txt does.
#include <cuda_runtime.h>
#include <cuexpr/device.cuh>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

// Short enough that the Lorenz system's chaos does not magnify rounding errors much.
constexpr double duration = 1;
constexpr double tolerance = 1e-9;
// Text can be stiff or give NaN, and the kernel must still end.
constexpr int most_steps = 10'000;

struct State {
  double x, y, z;
};

__host__ __device__ State operator+(State a, State b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__host__ __device__ State operator-(State a, State b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__host__ __device__ State operator*(double k, State a) { return {k * a.x, k * a.y, k * a.z}; }
__host__ __device__ double length(State a) { return sqrt(a.x * a.x + a.y * a.y + a.z * a.z); }

template <class RightHandSide>
__host__ __device__ State slope(const RightHandSide& right_hand_side, double t, State at) {
  const double in[] = {t, at.x, at.y, at.z};
  double out[3] = {};
  right_hand_side(in, out);
  return {out[0], out[1], out[2]};
}

// The Cash-Karp method. A system that runs out of steps ends as NaN.
template <class RightHandSide>
__host__ __device__ State integrate(const RightHandSide& f, State y) {
  double t = 0;
  double h = duration / 100;
  for (int step = 0; step < most_steps; ++step) {
    const bool last = t + h >= duration;
    if (last) h = duration - t;
    const State k1 = h * slope(f, t, y);
    const State k2 = h * slope(f, t + h / 5, y + 1. / 5 * k1);
    const State k3 = h * slope(f, t + 0.3 * h, y + 3. / 40 * k1 + 9. / 40 * k2);
    const State k4 = h * slope(f, t + 0.6 * h, y + 0.3 * k1 - 0.9 * k2 + 1.2 * k3);
    const State k5 =
        h * slope(f, t + h, y - 11. / 54 * k1 + 2.5 * k2 - 70. / 27 * k3 + 35. / 27 * k4);
    const State k6 = h * slope(f, t + 0.875 * h,
                               y + 1631. / 55296 * k1 + 175. / 512 * k2 + 575. / 13824 * k3 +
                                   44275. / 110592 * k4 + 253. / 4096 * k5);
    const State fifth_order = 37. / 378 * k1 + 250. / 621 * k3 + 125. / 594 * k4 + 512. / 1771 * k6;
    const State fourth_order = 2825. / 27648 * k1 + 18575. / 48384 * k3 + 13525. / 55296 * k4 +
                               277. / 14336 * k5 + 0.25 * k6;

    const double error = length(fifth_order - fourth_order) / (tolerance * (1 + length(y)));
    if (error <= 1) {
      y = y + fifth_order;
      t += h;
      if (last) return y;
    }
    h *= fmin(5.0, fmax(0.2, 0.9 * pow(error, -0.2)));
  }
  return {NAN, NAN, NAN};
}

template <class RightHandSide>
__global__ void integrate_all(RightHandSide right_hand_side, State* states, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) states[index] = integrate(right_hand_side, states[index]);
}

struct Lorenz {
  double sigma, rho, beta;

  __host__ __device__ void operator()(const double* in, double* out) const {
    const double x = in[1], y = in[2], z = in[3];
    out[0] = sigma * (y - x);
    out[1] = x * (rho - z) - y;
    out[2] = x * y - beta * z;
  }
};

constexpr const char* lorenz_text = R"(
  dx = sigma*(y - x)
  dy = x*(rho - z) - y
  dz = x*y - beta*z
)";

// A damped oscillator in x and y. The third equation shows that t is passed on.
constexpr const char* oscillator_text = R"(
  dx = y
  dy = -2*damping*y - (frequency^2 + damping^2)*x
  dz = z*cos(t)
)";

State oscillator_solution(State start, double damping, double frequency) {
  const double decay = std::exp(-damping * duration);
  const double cosine = std::cos(frequency * duration), sine = std::sin(frequency * duration);
  const double a = start.x, b = (start.y + damping * start.x) / frequency;
  const double x = decay * (a * cosine + b * sine);
  return {x, decay * frequency * (b * cosine - a * sine) - damping * x,
          start.z * std::exp(std::sin(duration))};
}

using Function = cuexpr::DeviceFunction<double>;

Function compile(const std::string& text, cuexpr::DeviceFunctionOptions options = {}) {
  options.outputs = {"dx", "dy", "dz"};
  return {cuexpr::Formula{text}, {"t", "x", "y", "z"}, options};
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Work>
double milliseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  cuexpr::synchronize();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}
      .count();
}

// A plain launch interprets a view, and cuexpr::launch moves to a specialised copy of the kernel.
template <class RightHandSide>
std::vector<State> solve(const char* name, RightHandSide f, std::vector<State> states,
                         bool specialises = false) {
  if (cuexpr::gpus().empty()) {  // a view is callable on the host too
    for (State& state : states) state = integrate(f, state);
    return states;
  }
  constexpr unsigned block = 128;
  const auto count = static_cast<unsigned>(states.size());
  cuexpr::DeviceArray<State> on_device{states};
  double best = INFINITY;
  for (int repeat = 0; repeat < 5; ++repeat) {
    on_device.copy_from(states);
    best = std::min(best, milliseconds_of([&] {
                      if (specialises) {
                        cuexpr::launch(integrate_all<RightHandSide>, {count / block + 1, block}, f,
                                       on_device.data(), count);
                      } else {
                        integrate_all<<<count / block + 1, block>>>(f, on_device.data(), count);
                        check(cudaGetLastError());
                      }
                    }));
  }
  std::printf("%-12s %9.2f ms\n", name, best);
  return on_device.to_host();
}

std::vector<State> solve_text(const Function& function, const std::vector<State>& starts) {
  using View = Function::Checked<4, 3>;
  const View f = function.view<4, 3>();
  std::vector<State> ends = solve("Interpreted", f, starts);
  if (cuexpr::gpus().empty()) return ends;

  // Only for the timing's sake: launch would compile in the background.
  cuexpr::LaunchInfo info;
  const double wait =
      milliseconds_of([&] { info = cuexpr::specialise(integrate_all<View>, f, nullptr, 0); });
  if (!info.is_specialised) {
    std::printf("It stays interpreted: %s\n", info.why_interpreted.c_str());
    return ends;
  }
  const std::vector<State> again = solve("Specialised", f, starts, true);
  std::printf("That was ready in %.0f ms\n", wait);
  if (std::memcmp(again.data(), ends.data(), ends.size() * sizeof(State)) != 0)
    throw std::runtime_error("the specialised kernel gave other bits");
  return ends;
}

void require_close(const std::string& what, const std::vector<State>& found,
                   const std::vector<State>& expected) {
  double worst = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const double difference =
        length(found[index] - expected[index]) / (1 + length(expected[index]));
    if (!(difference < 1e-6)) {  // written so that NaN fails
      throw std::runtime_error("system " + std::to_string(index) + " differs from " + what);
    }
    worst = std::max(worst, difference);
  }
  std::printf("The text agrees with %s to %.1e\n", what.c_str(), worst);
}

void compare_with_functor(const std::vector<State>& starts) {
  std::printf("Lorenz systems\n");
  const Lorenz lorenz{10, 28, 8. / 3};
  const auto text = compile(
      lorenz_text,
      {.parameters = {{"sigma", lorenz.sigma}, {"rho", lorenz.rho}, {"beta", lorenz.beta}}});
  const std::vector<State> expected = solve("Functor", lorenz, starts);
  require_close("the functor", solve_text(text, starts), expected);
}

void compare_with_closed_form(const std::vector<State>& starts) {
  constexpr double damping = 0.3;
  auto text = compile(oscillator_text, {.parameters = {{"damping", damping}, {"frequency", 1}}});
  for (const double frequency : {2.0, 7.0}) {
    std::printf("Oscillators of frequency %g\n", frequency);
    text.set_parameter("frequency", frequency);  // compiles nothing
    std::vector<State> expected = starts;
    for (State& state : expected) state = oscillator_solution(state, damping, frequency);
    require_close("the closed form", solve_text(text, starts), expected);
  }
}

void solve_file(const std::string& path, const std::vector<State>& starts) {
  std::ifstream file{path};
  if (!file) throw std::runtime_error("cannot read " + path);
  const auto text = compile(std::string(std::istreambuf_iterator<char>{file}, {}));
  const std::vector<State> ends = solve_text(text, starts);
  if (std::any_of(ends.begin(), ends.end(), [](State end) { return std::isnan(end.x); })) {
    throw std::runtime_error("a system did not finish in " + std::to_string(most_steps) + " steps");
  }
  std::printf("From (%g, %g, %g), it reaches (%g, %g, %g) at t = %g\n", starts[0].x, starts[0].y,
              starts[0].z, ends[0].x, ends[0].y, ends[0].z, duration);
}

}  // namespace

int main(int argc, char** argv) try {
  char* end = nullptr;
  long count = argc > 1 ? std::strtol(argv[1], &end, 10) : 1'000'000;
  if (argc > 3 || (end != nullptr && *end != '\0') || count < 1 || count > 1L << 26) {
    std::fprintf(stderr, "usage: ode_ensemble [COUNT [FILE]], with from 1 to 2^26 systems\n");
    return 2;
  }
  if (const std::string reason = cuexpr::why_no_gpu(); !reason.empty()) {
    std::printf("There is no GPU, so a few systems run on the CPU: %s\n", reason.c_str());
    count = std::min(count, 100L);
  }

  std::printf("%ld systems\n", count);
  std::vector<State> starts(count);
  for (long index = 0; index < count; ++index) {
    const double offset = static_cast<double>(index) / count;
    starts[index] = {1 + offset, 1 + 2 * offset, 1 + 10 * offset};
  }
  if (argc > 2) {
    solve_file(argv[2], starts);
  } else {
    compare_with_functor(starts);
    compare_with_closed_form(starts);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
