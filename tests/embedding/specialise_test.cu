// This file has nvcc's default flags, as a user's has. Each case runs twice: on the host, it pastes
// and assembles; on a GPU, it also compares the specialised kernel's bits with the interpreter's.
#include <doctest/doctest.h>
#include <cuexpr/device.cuh>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>
#include <thread>

#include "api/refusal.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/specialise/pasting.hpp"
#include "backend/cuda/specialise/ptx.hpp"
#include "cuda/background.hpp"
#include "own_functions.cuh"
#include "support/every_function.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

constexpr int threads = 192;

using Function = DeviceFunction<double>;
using Functions = DeviceFunctionArray<double>;
using Network = DeviceFunction<double, Capacity<120, 400>>;

constexpr int species = 50;
constexpr int network_outputs = species + species * species;

// A kernel's last two parameters are its inputs and outputs, with a row for each thread.

template <class View, class T>
__global__ void by_pointers(View f, const T* in, T* out) {
  f(in + threadIdx.x * f.argument_count(), out + threadIdx.x * f.output_count());
}

struct Model {
  char tag;
  Function::Checked<2> force;
  float mass;
  Function::Checked<1> damping;
};

__global__ void oscillate(Model model, Function::Checked<2, 2> observe, const double* in,
                          double* out) {
  double state[] = {in[2 * threadIdx.x], in[2 * threadIdx.x + 1]};
  for (int step = 0; step < 5; ++step) {
    state[1] += 0.1 * (model.force(state[0], step) - model.damping(state[1])) / model.mass;
    state[0] += 0.1 * state[1];
  }
  observe(state, out + 2 * threadIdx.x);
}

__global__ void by_index(Functions::Checked<2> functions, const double* in, double* out) {
  out[threadIdx.x] = functions[threadIdx.x % 5](in[threadIdx.x], 2.0);
}

__global__ void by_choice(Function::View even, Function::View odd, const Function::View* stored,
                          const double* in, double* out) {
  const Function::View chosen = threadIdx.x % 3 == 0 ? *stored : threadIdx.x % 2 ? odd : even;
  out[threadIdx.x] = chosen(in[threadIdx.x]);
}

// nvcc reaches this view's fields through a register, and not by its parameter's name.
__global__ void by_count(Function::View f, const double* in, double* out) {
  const double x = in[threadIdx.x];
  switch (f.argument_count()) {
    case 1: out[threadIdx.x] = f(x); break;
    case 2: out[threadIdx.x] = f(x, 2); break;
    default: out[threadIdx.x] = f(x, 2, 3);
  }
}

__global__ void by_points(OwnFunction::Checked<2> f, const float* in, float* out) {
  const auto* points = reinterpret_cast<const Points<float, 4>*>(in) + 2 * threadIdx.x;
  reinterpret_cast<Points<float, 4>*>(out)[threadIdx.x] = f(points[0], points[1]);
}

__global__ void by_roomy_arrays(Function::View f, const double* in, double* out) {
  const double arguments[] = {in[threadIdx.x], 2, 3};
  double results[] = {-1, -1, -1};
  f(arguments, results);
  for (int index = 0; index < 3; ++index) out[3 * threadIdx.x + index] = results[index];
}

__global__ void through_shared_memory(Function::Checked<1> f, const double* in, double* out) {
  extern __shared__ double shared[];
  shared[threadIdx.x] = f(in[threadIdx.x]);
  __syncthreads();
  out[threadIdx.x] = shared[threads - 1 - threadIdx.x];
}

__device__ double offset;
__global__ void with_variable(Function::Checked<1> f, const double* in, double* out) {
  out[threadIdx.x] = f(in[threadIdx.x]) + offset++;
}

std::string numbered(const char* prefix, std::size_t number) {
  return prefix + std::to_string(number);
}

/// Values of all sizes, with the awkward ones among them.
template <class T>
std::vector<T> assorted(std::size_t count) {
  std::mt19937 engine{7};  // NOLINT(bugprone-random-generator-seed)
  const std::array<T, 8> awkward{
      0, -T{}, 1, -1, INFINITY, NAN, std::numeric_limits<T>::denorm_min(), 1e30};
  std::vector<T> values(count);
  for (T& value : values) {
    value = std::normal_distribution<T>{}(engine) * static_cast<T>(1U << engine() % 4);
    if (engine() % 12 == 0) value = awkward.at(engine() % awkward.size());
  }
  return values;
}

/// The PTX that `launch` would assemble for the one kernel whose name has `part`.
template <class... Leading>
std::string pasted(const std::string& part, Leading... leading) {
  std::string name;
  for (const auto& item : cuda::ptx::parse(CUEXPR_KEPT_PTX[0]).items) {
    if (item.name.find(part) != std::string::npos && item.text.find(".entry") != std::string::npos)
      name = item.name;
  }
  void* addresses[] = {static_cast<void*>(&leading)..., nullptr};
  const std::size_t sizes[] = {sizeof(Leading)..., 0};
  const auto call = detail::call_of(static_cast<void (*)()>(nullptr), addresses, sizes);
  return cuda::paste_formulas(CUEXPR_KEPT_PTX[0], name, cuda::known_views_in(call));
}

struct OnHost {};
struct OnGpu {};

enum class Interpreter { Gone, Kept };

template <class T>
struct Trial {
  std::string kernel;
  std::vector<T> in;
  std::size_t outputs_a_thread = 1;
  Interpreter interpreter = Interpreter::Gone;
  std::size_t shared_bytes = 0;
};

/// Returns the outputs, or nothing on the host.
template <class Where, class T, class Kernel, class... Leading>
std::vector<T> check_specialised(const Trial<T>& trial, Kernel kernel, Leading... leading) {
  if constexpr (std::is_same_v<Where, OnHost>) {
    const std::string text = pasted(trial.kernel, leading...);
    const bool has_stub = text.find("{\ntrap;\n}") != std::string::npos;
    CHECK(has_stub == (trial.interpreter == Interpreter::Gone));
    CHECK_FALSE(cuda::jit::assemble(text, cuda::ptx::target_of(CUEXPR_KEPT_PTX[0])).empty());
    return {};
  } else {
    const DeviceArray<T> in{trial.in};
    DeviceArray<T> slow{std::vector<T>(threads * trial.outputs_a_thread, 1)};
    DeviceArray<T> fast{std::vector<T>(slow.size(), 2)};
    kernel<<<1, threads, trial.shared_bytes>>>(leading..., in.data(), slow.data());
    REQUIRE(cudaGetLastError() == cudaSuccess);
    CHECK(specialise(kernel, leading..., nullptr, nullptr).why_interpreted == "");
    CHECK(launch(kernel, {1, threads, trial.shared_bytes}, leading..., in.data(), fast.data())
              .is_specialised);
    const std::vector<T> expected = slow.to_host();
    const std::vector<T> got = fast.to_host();
    int faults = 0;
    for (std::size_t at = 0; at < got.size() && faults < 20; ++at) {
      using Bits = detail::Bits<T>;
      if (std::isnan(got[at]) && std::isnan(expected[at])) continue;
      if (std::bit_cast<Bits>(got[at]) == std::bit_cast<Bits>(expected[at])) continue;
      ++faults;
      FAIL_CHECK("output ", at % trial.outputs_a_thread, " is ", got[at], ", off by ",
                 got[at] - expected[at]);
    }
    return got;
  }
}

template <class Where, class T>
void check_every_operation(bool fast) {
  std::string text;
  DeviceFunctionOptions options;
  for (const std::string& operation : every_operation()) {
    options.outputs.push_back(numbered("r", options.outputs.size()));
    text += options.outputs.back() + " = " + operation + ";\n";
  }
  INFO(text);
  const DeviceFunction<T> function{Formula{text, {.fast = fast}}, {"x", "y", "z"}, options};
  const std::string name =
      sizeof(T) == 4 ? "by_pointersINS_12FunctionViewIfJE" : "by_pointersINS_12FunctionViewIdJE";
  check_specialised<Where, T>({name, assorted<T>(3 * threads), options.outputs.size()},
                              by_pointers<FunctionView<T>, T>, function.view());
}

/// Reaction r joins two species into a third, at the rate k_r times both concentrations.
struct Reaction {
  int first, second, product;
};
Reaction reaction(int r) {
  return {r % species, (7 * r + r / species + 3) % species, (11 * r + 5) % species};
}
constexpr int reactions = 120;

Network network_with_jacobian() {
  std::string text;
  std::vector<std::string> sums(species, "0");
  DeviceFunctionOptions options;
  for (int r = 0; r < reactions; ++r) {
    const auto [first, second, product] = reaction(r);
    options.parameters.emplace_back(numbered("k", r), r + 1);
    text +=
        numbered(";w", r) + numbered(" = k", r) + numbered("*y", first) + numbered("*y", second);
    for (const int used : {first, second}) sums[used] += numbered(" - w", r);
    sums[product] += numbered(" + w", r);
  }
  std::vector<std::string> names;
  for (int s = 0; s < species; ++s) {
    names.push_back(numbered("y", s));
    text += ";" + options.outputs.emplace_back(numbered("f", s)) + " = " + sums[s];
  }
  for (int s = 0; s < species * species; ++s) {
    text += ";" + options.outputs.emplace_back(numbered("d", s)) +
            numbered(" = diff(f", s / species) + numbered(", y", s % species) + ")";
  }
  return {Formula{text.substr(1)}, names, options};
}

std::vector<double> network_by_hand(const double* y) {
  std::vector<double> out(network_outputs);
  for (int r = 0; r < reactions; ++r) {
    const auto [first, second, product] = reaction(r);
    for (const auto& [s, sign] : {std::pair{first, -1}, {second, -1}, {product, 1}}) {
      out[s] += sign * (r + 1) * y[first] * y[second];
      out[species + s * species + first] += sign * (r + 1) * y[second];
      out[species + s * species + second] += sign * (r + 1) * y[first];
    }
  }
  return out;
}

template <class Where>
bool can_run() {
  return std::is_same_v<Where, OnHost> || gpu_or_skip();
}

TEST_CASE_TEMPLATE("every operation keeps its bits", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  check_every_operation<Where, double>(false);
  check_every_operation<Where, float>(false);
  check_every_operation<Where, float>(true);
}

TEST_CASE_TEMPLATE("a function has tables and noise", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  const std::vector<double> knots{-3, -1, 0, 0.5, 4};
  const std::vector<double> heights{1, 7, -2, 3, 5};
  const Formula formula{"h = interp(x, xp, fp); k = fp[int64(x)]; u = uniform(3, int32(x*99))"};
  const Function function{
      formula, {"x"}, {.outputs = {"h", "k", "u"}, .tables = {{"xp", knots}, {"fp", heights}}}};
  const std::vector<double> x = assorted<double>(threads);
  const std::vector<double> got =
      check_specialised<Where, double>({"by_pointersINS_12FunctionViewIdJE", x, 3},
                                       by_pointers<FunctionView<double>, double>, function.view());
  std::vector<double> h(threads);
  std::vector<double> k(threads);
  std::vector<double> u(threads);
  formula.evaluate({{"x", x}, {"xp", knots}, {"fp", heights}}, {{"h", h}, {"k", k}, {"u", u}},
                   {.device = Device::Cpu});
  for (std::size_t at = 0; at < got.size(); ++at) {
    const double expected = std::array{h[at / 3], k[at / 3], u[at / 3]}.at(at % 3);
    CHECK((got[at] == expected || (std::isnan(got[at]) && std::isnan(expected))));
  }
}

TEST_CASE_TEMPLATE("several functions, in a struct and beside it", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  Function force{Formula{"-k*sin(x) + 0.3*t"}, {"x", "t"}, {{{"k", 2}}}};
  const Function damping{Formula{"0.1*v*abs(v)"}, {"v"}};
  const Function observe{Formula{"h = x*x + v*v; s = diff(h*x, x)"}, {"x", "v"}, {{}, {"h", "s"}}};
  const auto run = [&] {
    return check_specialised<Where, double>(
        {"oscillate", assorted<double>(2 * threads), 2}, oscillate,
        Model{'m', force.view<2>(), 1.5, damping.view<1>()}, observe.view<2, 2>());
  };
  const std::vector<double> before = run();
  if (before.empty()) return;
  force.set_parameter("k", 3);
  DeviceArray<double> values(2 * threads);
  CHECK(launch(oscillate, {1, 1}, {'m', force.view<2>(), 1, damping.view<1>()},
               observe.view<2, 2>(), values.data(), values.data())
            .is_specialised);
  CHECK((std::memcmp(run().data(), before.data(), before.size() * sizeof(double)) != 0));
}

TEST_CASE_TEMPLATE("each thread picks from an array of functions", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  const Functions functions{
      {Formula{"x+y"}, Formula{"cos(x*k)"}, Formula{"y"}, Formula{"cos(x)/y"}},
      {"x", "y"},
      {{{"k", 3}}}};
  const auto got = check_specialised<Where, double>({"by_index", assorted<double>(threads)},
                                                    by_index, functions.view<2>());
  if (!got.empty()) CHECK((got[2] == 2 && std::isnan(got[4])));
}

TEST_CASE_TEMPLATE("a view that is chosen in the kernel, or comes from memory", Where, OnHost,
                   OnGpu) {
  if (!can_run<Where>()) return;
  const Function even{Formula{"x + 1"}, {"x"}};
  const Function odd{Formula{"x + 2"}, {"x"}};
  const Function other{Formula{"x + 3"}, {"x"}};
  DeviceArray<Function::View> stored;
  if (std::is_same_v<Where, OnGpu>) stored = DeviceArray<Function::View>{std::vector{other.view()}};
  const auto got = check_specialised<Where, double>(
      {"by_choice", std::vector<double>(threads), 1, Interpreter::Kept}, by_choice, even.view(),
      odd.view(), stored.data());
  if (!got.empty()) CHECK((got[0] == 3 && got[1] == 2 && got[2] == 1));
}

TEST_CASE_TEMPLATE("the number of arguments may be known only at run time", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  const Function function{Formula{"x*y - 1"}, {"x", "y"}};
  check_specialised<Where, double>({"by_count", assorted<double>(threads)}, by_count,
                                   function.view());
}

TEST_CASE_TEMPLATE("own operations, on several points", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  const OwnFunction function{
      with_own("bend(x*y, y)*x + digits(y, k, bend(y, k)) - sin(x)"), {"x", "y"}, {{{"k", 0.7}}}};
  check_specialised<Where, float>({"by_points", assorted<float>(8 * threads), 4}, by_points,
                                  function.view<2>());
}

TEST_CASE_TEMPLATE("arrays may be longer than a function needs, but not shorter", Where, OnHost,
                   OnGpu) {
  if (!can_run<Where>()) return;
  const Trial<double> trial{"by_roomy_arrays", std::vector<double>(threads, 5), 3};
  const Function small{Formula{"p = x*y; q = x - y"}, {"x", "y"}, {{}, {"p", "q"}}};
  const Function large{Formula{"x"}, {"x", "y", "z", "w"}};
  const auto fitting = check_specialised<Where>(trial, by_roomy_arrays, small.view());
  const auto refused = check_specialised<Where>(trial, by_roomy_arrays, large.view());
  if (fitting.empty()) return;
  CHECK((fitting[0] == 10 && fitting[1] == 3 && fitting[2] == -1));
  CHECK(std::isnan(refused[0]));
}

TEST_CASE_TEMPLATE("a kernel keeps its shared memory", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  constexpr int bytes = 60'000;
  if (std::is_same_v<Where, OnGpu>)
    cudaFuncSetAttribute(through_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const Function function{Formula{"exp(x)"}, {"x"}};
  check_specialised<Where, double>(
      {"through_shared_memory", assorted<double>(threads), 1, Interpreter::Gone, bytes},
      through_shared_memory, function.view<1>());
}

TEST_CASE_TEMPLATE("a network of 50 species, with its Jacobian", Where, OnHost, OnGpu) {
  if (!can_run<Where>()) return;
  const Network network = network_with_jacobian();
  std::vector<double> y(species * threads);
  for (std::size_t at = 0; at < y.size(); ++at) y[at] = static_cast<double>(at % 23) / 4;
  const double* last = &y[species * (threads - 1)];
  std::vector<double> got = check_specialised<Where, double>(
      {"by_pointersINS_12FunctionViewIdJNS_8Capacity", y, network_outputs},
      by_pointers<Network::View, double>, network.view());
  if (got.empty()) {
    got.resize(network_outputs);
    network.view<species, network_outputs>()(last, got.data());
  }
  CHECK((std::vector(got.end() - network_outputs, got.end()) == network_by_hand(last)));
}

TEST_CASE("a kernel that a copy would change is refused, with the reason <OnHost>") {
  const Function function{Formula{"x"}, {"x"}};
  check_refused(ErrorKind::Argument, {"__device__", "offset"},
                [&] { pasted("with_variable", function.view<1>()); });
  check_refused(ErrorKind::Argument, {"not defined"},
                [&] { pasted("elsewhere", function.view()); });
}

struct Rig {
  Function function{Formula{"3*x + 1"}, {"x"}};
  DeviceArray<double> values{std::vector<double>(threads)};

  LaunchInfo step(cudaStream_t stream = nullptr) {
    return launch(by_pointers<Function::View, double>, {1, threads, 0, stream}, function.view(),
                  values.data(), values.data());
  }
};

TEST_CASE("a launch never waits, and later ones are specialised <OnGpu>") {
  if (!gpu_or_skip()) return;
  Rig rig;
  std::promise<void> release;
  cuda::jit::run_in_background(
      [held = release.get_future().share()](const std::stop_token&) { held.wait(); });
  CHECK(rig.step().why_interpreted == "it is compiling");
  std::thread{[&] { CHECK_FALSE(rig.step().is_specialised); }}.join();
  release.set_value();
  wait_for_background();
  CHECK(rig.step().is_specialised);
  CHECK(rig.values.to_host()[5] == 13);

  const LaunchInfo refused = specialise(with_variable, rig.function.view<1>(), nullptr, nullptr);
  CHECK(refused.why_interpreted.find("offset") != std::string::npos);
  check_refused(ErrorKind::Device, {"invalid"},
                [&] { launch(with_variable, {0, 1}, rig.function.view<1>(), nullptr, nullptr); });
}

TEST_CASE("a graph captures either form, also while it compiles <OnGpu>") {
  if (!gpu_or_skip()) return;
  Rig rig;
  synchronize();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_FALSE(rig.step(stream).is_specialised);
  wait_for_background();
  CHECK(rig.step(stream).is_specialised);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&runnable, graph) == cudaSuccess);
  for (int run = 0; run < 2; ++run) CHECK(cudaGraphLaunch(runnable, stream) == cudaSuccess);
  synchronize(stream);
  CHECK(rig.values.to_host()[5] == 40);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST_CASE("without NVRTC a kernel stays interpreted, and says so" * doctest::skip() *
          doctest::test_suite("without_nvrtc")) {
  if (!gpu_or_skip()) return;
  Rig rig;
  rig.step();
  wait_for_background();
  CHECK(rig.step().why_interpreted.find("NVRTC") != std::string::npos);
  CHECK(rig.values.to_host()[5] == 4);
}

}  // namespace
}  // namespace cuexpr::testing
