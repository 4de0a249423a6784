#include "backend/cuda/specialise/launches.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <system_error>
#include <tuple>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/kernel.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/worker.hpp"
#include "backend/cuda/specialise/pasting.hpp"
#include "backend/cuda/specialise/ptx.hpp"
#include "support/recent_cache.hpp"

namespace cuexpr::cuda {
namespace {

/// All that a compile needs. It owns its text, since the user's library may be unloaded meanwhile.
struct CompileRequest {
  int gpu = 0;
  std::string kept_ptx{};
  std::string kernel{};
  std::vector<KnownView> views{};
};

CompileRequest request_for(const detail::KernelCall& call) {
  CompileRequest request{.gpu = current_device(), .views = known_views_in(call)};
  if (request.views.empty())
    throw Error{ErrorKind::Argument, "there is no view among the kernel's arguments"};

  const OutsideCapture outside;
  const char* name = nullptr;
  int version = 0;
  check(static_cast<cudaError_t>(call.describe(call.kernel, &name, &version)), "cudaFuncGetName");
  request.kernel = name;
  // Across generations the driver assembles the user's PTX, and rounds by its own flags.
  const bool is_native =
      version / 10 == device_attribute(cudaDevAttrComputeCapabilityMajor, request.gpu);
  for (const char* const* text = call.kept_ptx; is_native && *text != nullptr; ++text) {
    if (ptx::target_of(*text).starts_with(fmt::format("sm_{}", version))) request.kept_ptx = *text;
  }
  if (!request.kept_ptx.empty()) return request;
  throw Error{ErrorKind::Device, "the kernel was not built for this GPU's generation",
              "add it to CUDA_ARCHITECTURES"};
}

/// One kernel with one set of views, on one GPU.
class Specialisation : public std::enable_shared_from_this<Specialisation> {
 public:
  /// The kernel, or else why there is none yet.
  struct State {
    std::shared_ptr<jit::Kernel> kernel{};
    std::string refusal{};
  };

  /// Never waits. It asks for a compile unless one is done or on its way.
  State request(const detail::KernelCall& call) {
    const std::scoped_lock lock{mutex_};
    last_used_ = std::chrono::steady_clock::now();
    if (is_settled() || !request_.expired()) return state_;
    try {
      const auto request = std::make_shared<const CompileRequest>(request_for(call));
      request_ = request;
      jit::run_in_background([self = shared_from_this(), request](const std::stop_token& stop) {
        self->compile([&] { return *request; }, stop);
      });
    } catch (const std::runtime_error& error) {
      state_.refusal = error.what();
    }
    return state_;
  }

  /// Waits for any compile that another thread has begun.
  template <class MakeOrder>
  State compile(const MakeOrder& make_order, const std::stop_token& stop) {
    const std::scoped_lock only_one{compiling_};
    std::unique_lock lock{mutex_};
    last_used_ = std::chrono::steady_clock::now();
    if (is_settled()) return state_;
    lock.unlock();
    State made;
    try {
      made.kernel = build(make_order(), stop);
    } catch (const std::exception& error) {
      made.refusal = error.what();
    }
    lock.lock();
    return state_ = std::move(made);
  }

  [[nodiscard]] std::chrono::steady_clock::time_point last_used() const { return last_used_; }
  [[nodiscard]] bool is_idle() {
    const std::scoped_lock lock{mutex_};
    return !state_.kernel || state_.kernel->is_idle();
  }

 private:
  [[nodiscard]] bool is_settled() const { return state_.kernel || !state_.refusal.empty(); }

  static std::shared_ptr<jit::Kernel> build(const CompileRequest& request,
                                            const std::stop_token& stop) {
    select_device(request.gpu);
    const std::string pasted =
        paste_formulas(request.kept_ptx, request.kernel, request.views, stop);
    auto kernel = std::make_shared<jit::Kernel>(
        jit::assemble(pasted, ptx::target_of(request.kept_ptx), stop), request.kernel.c_str());
    kernel->allow_all_shared_memory();
    return kernel;
  }

  std::mutex compiling_;
  std::mutex mutex_;
  State state_;
  std::weak_ptr<const CompileRequest> request_;
  std::atomic<std::chrono::steady_clock::time_point> last_used_ = std::chrono::steady_clock::now();
};

std::shared_ptr<Specialisation> specialisation_for(const detail::KernelCall& call) {
  using Key = std::tuple<const void*, int, std::vector<PassedView>>;
  constexpr std::size_t capacity = 256;
  // Never destroyed, since CUDA cannot be called while the process exits.
  static auto* const cache = new support::RecentCache<Key, Specialisation>{capacity};
  return cache->get({call.kernel, current_device(), views_in(call)},
                    [] { return std::make_shared<Specialisation>(); });
}

LaunchInfo info_of(const Specialisation::State& state) {
  if (state.kernel) return {true, state.kernel->registers()};
  return {false, 0, state.refusal.empty() ? "it is compiling" : state.refusal};
}

LaunchInfo without_kept_ptx() {
  return {false, 0, "the file that launches the kernel is not named in CMake's cuexpr_specialise"};
}

}  // namespace

LaunchInfo launch_if_specialised(const detail::KernelCall& call, const detail::KernelGrid& grid) {
  if (call.kept_ptx == nullptr) return without_kept_ptx();
  jit::prepare_background();
  const Specialisation::State state = specialisation_for(call)->request(call);
  if (!state.kernel) return info_of(state);
  const auto [x, y, z] = grid.threads;
  if (std::int64_t{x} * y * z > state.kernel->most_threads()) {
    return {
        false, 0,
        fmt::format("specialised, a block can have only {} threads", state.kernel->most_threads())};
  }
  check(cudaLaunchKernel(state.kernel->entry(), {grid.blocks[0], grid.blocks[1], grid.blocks[2]},
                         {x, y, z}, call.arguments, grid.shared_bytes, grid.stream),
        "cudaLaunchKernel");
  state.kernel->note_launch(grid.stream);
  return info_of(state);
}

LaunchInfo specialise_now(const detail::KernelCall& call) {
  if (call.kept_ptx == nullptr) return without_kept_ptx();
  return info_of(specialisation_for(call)->compile([&] { return request_for(call); }, {}));
}

}  // namespace cuexpr::cuda
