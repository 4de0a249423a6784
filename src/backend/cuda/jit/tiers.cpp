#include "backend/cuda/jit/tiers.hpp"

#include <exception>
#include <system_error>

#include "backend/cuda/device/runtime.hpp"
#include "backend/cuda/jit/kernel_cache.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/source.hpp"
#include "backend/cuda/jit/worker.hpp"

namespace cuexpr::cuda::jit {
namespace {

Ready compile(const Candidate& candidate, const std::stop_token& stop) {
  Tiers& tiers = candidate.tiers;
  std::unique_lock lock{tiers.mutex};
  Tier& tier = tiers.by_gpu[current_device()];
  Ready ready{tier.kernel.lock(), tiers.source};
  if (ready.kernel) return ready;
  lock.unlock();
  if (!ready.source) ready.source = std::make_shared<const KernelSource>(candidate.generate());
  ready.kernel = shared_kernels().get(ready.source->text, stop);
  if (ready.source->shared_bytes > 0) ready.kernel->allow_all_shared_memory();
  lock.lock();
  tier.kernel = ready.kernel;
  tiers.source = ready.source;
  return ready;
}

void compile_unasked(const Candidate& candidate, int device, const std::stop_token& stop) noexcept {
  try {
    if (may_compile_unasked()) {
      select_device(device);
      compile(candidate, stop);
      return;
    }
  } catch (const std::exception&) {
    if (stop.stop_requested()) return;
  }
  // The interpreter gives the same results, so nobody needs to be told.
  const std::scoped_lock lock{candidate.tiers.mutex};
  candidate.tiers.refused = true;
}

}  // namespace

Candidate candidate_of(const Executable& executable) {
  return {executable.jit, executable.owner,
          [&executable] { return generate_source(executable.program); }};
}

Ready compile_now(const Candidate& candidate) { return compile(candidate, {}); }

Ready use_or_request(const Candidate& candidate, double seconds_lost, double seconds_to_compile) {
  prepare_background();  // now, while the first call is waiting for CUDA to load kernels anyway
  Tiers& tiers = candidate.tiers;
  const std::scoped_lock lock{tiers.mutex};
  Tier& tier = tiers.by_gpu[current_device()];
  Ready ready{tier.kernel.lock(), tiers.source};
  if (ready.kernel || tiers.refused || !tier.request.expired()) return ready;

  tier.seconds_lost += seconds_lost;
  if (tier.seconds_lost < seconds_to_compile) return ready;
  tier.seconds_lost = 0;
  const auto device = std::make_shared<int>(current_device());
  tier.request = device;
  try {
    run_in_background([candidate, device](const std::stop_token& stop) {
      if (const auto still_alive = candidate.owner.lock())
        compile_unasked(candidate, *device, stop);
    });
  } catch (const std::system_error&) {
    tiers.refused = true;  // no thread could be started
  }
  return ready;
}

}  // namespace cuexpr::cuda::jit
