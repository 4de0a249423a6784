// The CUDA layer of a build without the CUDA Toolkit: whatever needs a GPU says why there is none.
#include <limits>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/batch/batch_code.hpp"
#include "backend/cuda/staging/staging.hpp"

namespace cuexpr {

std::string why_no_gpu() { return "cuexpr was built without CUDA"; }
std::vector<GpuInfo> gpus() { return {}; }
void synchronize(Stream /*stream*/) { cuda::require_gpu(); }

namespace cuda {

int current_device() {
  require_gpu();
  return 0;
}

std::optional<int> device_of(const void* /*pointer*/) { return current_device(); }

std::optional<Error> fault_of_kernels() { return std::nullopt; }
std::optional<Error> fault_of_memory() { return std::nullopt; }
bool is_capturing(Stream /*stream*/) { return false; }

DeviceScope::DeviceScope(int /*device*/) { require_gpu(); }
DeviceScope::~DeviceScope() = default;

void* allocate(std::size_t /*bytes*/, Stream /*stream*/) {
  require_gpu();
  return nullptr;
}

void release(void* /*memory*/, int /*device*/, Stream /*stream*/) noexcept {}

void copy(void* /*target*/, const void* /*source*/, std::size_t /*bytes*/, Stream /*stream*/) {
  require_gpu();
}

detail::DeviceBuffer working_memory(std::size_t bytes, const CallOptions& options) {
  return {bytes, 1, options.stream};
}

Dispatch run_staged(const Executable& /*executable*/, const compiler::Arguments& /*given*/,
                    const CallOptions& /*options*/, host::Progress& /*progress*/) {
  require_gpu();
  return {};
}

double expected_staged_seconds(const compiler::Program& /*program*/,
                               const compiler::Arguments& /*arguments*/, int /*threads*/) {
  return std::numeric_limits<double>::infinity();
}

Prepared prepare(const Executable& /*executable*/, const compiler::Arguments& /*arguments*/,
                 const CallOptions& /*options*/) {
  require_gpu();
  return {};
}

void start(const Prepared& /*prepared*/, Stream /*stream*/) { require_gpu(); }
void retire(const Prepared& /*prepared*/, Stream /*stream*/) { require_gpu(); }

std::shared_ptr<MemberCode> upload_members(std::span<const compiler::Member> /*members*/,
                                           std::int64_t /*rows*/, int /*threads*/) {
  require_gpu();
  return {};
}

void run_members(MemberCode& /*code*/, const compiler::MemberArguments& /*arguments*/,
                 const CallOptions& /*options*/) {
  require_gpu();
}

bool is_compiled(const Executable& /*executable*/) { return false; }

WarmInfo warm_up(const Executable& /*executable*/, Dispatch /*dispatch*/) {
  require_gpu();
  return {};
}

}  // namespace cuda
}  // namespace cuexpr
