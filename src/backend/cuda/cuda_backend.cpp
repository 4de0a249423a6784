#include "backend/cuda/cuda_backend.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "backend/copying.hpp"
#include "backend/cuda/batch/batch_code.hpp"
#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/fits.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/plans.hpp"
#include "backend/cuda/rates.hpp"
#include "backend/cuda/specialise/launches.hpp"
#include "backend/cuda/staging/staging.hpp"

namespace cuexpr::cuda {
namespace {

using plan::GivenArray;

/// The GPU that holds the device arrays, or else the current one.
int gpu_for(std::span<const GivenArray> arrays) {
  const GivenArray* first = nullptr;
  int chosen = current_device();
  for (const GivenArray& array : arrays) {
    if (!array.is_on_device() || array.view->size() == 0) continue;
    // A kernel's fault would break every later CUDA call of the process.
    const std::optional<int> device = device_of(array.view->data());
    if (!device) {
      throw Error{ErrorKind::Argument,
                  array.label() + " is given as a device array, but is in host memory"};
    }
    if (first != nullptr && *device != chosen) {
      throw Error{ErrorKind::Argument, fmt::format("{} is on GPU {}, but {} is on GPU {}",
                                                   array.label(), *device, first->label(), chosen)};
    }
    first = &array;
    chosen = *device;
  }
  return chosen;
}

/// What keeps the current GPU from meeting the demand, if anything.
std::optional<Error> fault_for(const backend::Demand& demand, Stream stream) {
  std::optional<Error> fault = fault_of_kernels();
  if (!fault && !demand.is_binding) fault = fault_of_memory();
  const char* waits = demand.waits;
  if (waits == nullptr && !std::ranges::all_of(demand.arrays, &GivenArray::is_on_device)) {
    waits = "a call with host arrays";
  }
  if (fault || waits == nullptr || !would_spoil_capture(stream)) return fault;
  return Error{ErrorKind::Argument, fmt::format("{} cannot be captured in a CUDA graph", waits),
               "call it before or after the capture, or on a stream that takes no part in it"};
}

class CudaContext final : public backend::Context {
 public:
  explicit CudaContext(int gpu) : gpu_(gpu), scope_(gpu) {}

  [[nodiscard]] Device device() const override { return Device::Gpu; }
  [[nodiscard]] int index() const override { return gpu_; }

  CallInfo run(plan::Plan plan, const CallOptions& options) const override {
    return run_plan(plan, options);
  }
  [[nodiscard]] WarmInfo warm_up(const plan::Plan& plan,
                                 const CallOptions& options) const override {
    return warm_up_plan(plan, options.dispatch);
  }
  [[nodiscard]] std::unique_ptr<backend::PreparedPlan> prepare(
      plan::Plan plan, const CallOptions& options) const override {
    return prepare_plan(std::move(plan), options);
  }
  [[nodiscard]] std::unique_ptr<backend::PreparedBatch> prepare(
      std::span<const compiler::BatchProgram> entries, std::int64_t rows,
      int threads) const override {
    return upload_batch(entries, rows, threads);
  }

  void run(const backend::ManyFits& fits, const CallOptions& options,
           host::Progress& progress) const override {
    std::deque<backend::OwnedArray> copies;
    const auto place_table = [&](const ArrayView& table) {
      return backend::resident(table, table.shape(), *this, options, copies)->data();
    };
    jit::run_fits(fits, place_table, options.stream);
    progress.add(fits.count);
  }
  [[nodiscard]] bool reads_across_fits(std::int64_t points) const override {
    return jit::has_thread_for_each_fit(points);
  }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes,
                                               const CallOptions& options) const override {
    const auto buffer = std::make_shared<detail::DeviceBuffer>(working_memory(bytes, options));
    return {buffer, buffer->data()};
  }
  void download(void* target, const void* source, std::size_t bytes, Stream stream) const override {
    copy(target, source, bytes, stream);
    wait_for(stream);
  }

 private:
  int gpu_;
  DeviceScope scope_;
};

class CudaBackend final : public backend::GpuBackend {
 public:
  [[nodiscard]] double expected_seconds(const plan::Plan& plan, int threads) const override {
    double seconds = 0;
    for (const plan::Pass& pass : plan.passes) {
      seconds += expected_staged_seconds(pass.program(), pass.arguments, threads);
    }
    return seconds;
  }

  [[nodiscard]] double expected_seconds(const backend::Workload& work, int threads) const override {
    double instructions = 0;
    for (const auto& [program, rows, count] : work.runs) {
      instructions += count * static_cast<double>(rows) * static_cast<double>(program->cost);
    }
    const double seconds = seconds_to_start + seconds_to_copy(work.copied_bytes, threads) +
                           instructions / instructions_a_second;
    return work.compiles ? seconds + jit::seconds_to_compile_fits(work) : seconds;
  }

  [[nodiscard]] std::unique_ptr<backend::Context> open(const backend::Demand& demand,
                                                       const CallOptions& options) const override {
    auto context = std::make_unique<CudaContext>(gpu_for(demand.arrays));
    std::optional<Error> fault = fault_for(demand, options.stream);
    if (!fault) return context;
    if (demand.is_binding) throw std::move(*fault);
    return nullptr;
  }

  [[nodiscard]] std::string why_unusable() const override { return why_no_device(); }
  [[nodiscard]] std::vector<GpuInfo> list_gpus() const override { return list_devices(); }
  [[nodiscard]] std::string why_unusable(int gpu) const override {
    const DeviceScope scope{gpu};
    std::optional<Error> fault = fault_of_kernels();
    if (!fault) fault = fault_of_memory();
    return fault ? fault->what() : "";
  }
  [[nodiscard]] std::string describe_compiler() const override { return jit::describe_nvrtc(); }
  void search_for_compiler_in(std::vector<std::string> folders) const override {
    jit::nvrtc_folders() = std::move(folders);
  }
  [[nodiscard]] int current_gpu() const override { return current_device(); }
  void select_gpu(int gpu) const override { select_device(gpu); }

  [[nodiscard]] void* allocate(std::size_t bytes, Stream stream) const override {
    return cuda::allocate(bytes, stream);
  }
  void release(void* memory, int gpu, Stream stream) const noexcept override {
    cuda::release(memory, gpu, stream);
  }
  void copy_and_wait(void* target, const void* source, std::size_t bytes, int gpu,
                     Stream stream) const override {
    CudaContext{gpu}.download(target, source, bytes, stream);
  }

  void synchronize(Stream stream) const override { wait_for(stream); }
  [[nodiscard]] std::unique_ptr<detail::StreamEvent> record_event(int gpu,
                                                                  Stream stream) const override {
    return make_event(gpu, stream);
  }

  [[nodiscard]] LaunchInfo launch_if_specialised(const detail::KernelCall& call,
                                                 const detail::KernelGrid& grid) const override {
    return cuda::launch_if_specialised(call, grid);
  }
  [[nodiscard]] LaunchInfo specialise_now(const detail::KernelCall& call) const override {
    return cuda::specialise_now(call);
  }
};

}  // namespace

const backend::GpuBackend& cuda_backend() noexcept {
  static constexpr CudaBackend instance{};
  return instance;
}

}  // namespace cuexpr::cuda
