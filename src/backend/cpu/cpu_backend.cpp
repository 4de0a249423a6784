// The CPU as a back end. It has nothing to compile or upload, so preparing only keeps the work.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "backend/backend.hpp"
#include "backend/cpu/batches.hpp"
#include "backend/cpu/fits/many_fits.hpp"
#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/maths/vector_maths.hpp"
#include "backend/cpu/partition.hpp"
#include "backend/cpu/passes.hpp"
#include "backend/cpu/rates.hpp"
#include "backend/host/memory.hpp"
#include "backend/host/threads.hpp"
#include "plan/joining.hpp"

namespace cuexpr::cpu {
namespace {

CallInfo run_plan(plan::Plan plan, const CallOptions& options) {
  std::optional<plan::Pass> joined = plan::join_passes(plan);
  if (joined && can_hold_lines(joined->program(), joined->arguments)) {
    plan.passes.assign(1, *std::move(joined));
    plan.temporaries.clear();
    plan.temporary_bytes = 0;
  }
  const std::shared_ptr<void> temporaries = host::place_temporaries(plan);
  host::Progress progress{options, plan.rows()};
  progress.report();
  const int threads = host::thread_count(options.threads);
  for (const plan::Pass& pass : plan.passes) run(pass.program(), pass.arguments, threads, progress);
  return {};
}

class KeptPlan final : public backend::PreparedPlan {
 public:
  KeptPlan(plan::Plan plan, CallOptions options)
      : plan_(std::move(plan)), options_(std::move(options)) {}

  void run(Stream /*stream*/) const override { run_plan(plan_, options_); }
  [[nodiscard]] CallInfo info() const noexcept override { return {}; }

 private:
  plan::Plan plan_;
  CallOptions options_;
};

class KeptBatch final : public backend::PreparedBatch {
 public:
  explicit KeptBatch(std::span<const compiler::BatchProgram> entries) : entries_(entries) {}

  void run(const compiler::BatchArguments& arguments, const CallOptions& options,
           host::Progress& progress) override {
    run_batch(entries_, arguments, host::thread_count(options.threads), progress);
  }

 private:
  std::span<const compiler::BatchProgram> entries_;
};

class CpuContext final : public backend::Context {
 public:
  [[nodiscard]] Device device() const override { return Device::Cpu; }
  [[nodiscard]] int index() const override { return 0; }

  CallInfo run(plan::Plan plan, const CallOptions& options) const override {
    return run_plan(std::move(plan), options);
  }
  [[nodiscard]] WarmInfo warm_up(const plan::Plan& /*plan*/,
                                 const CallOptions& /*options*/) const override {
    return {};
  }
  [[nodiscard]] std::unique_ptr<backend::PreparedPlan> prepare(
      plan::Plan plan, const CallOptions& options) const override {
    return std::make_unique<KeptPlan>(std::move(plan), options);
  }
  [[nodiscard]] std::unique_ptr<backend::PreparedBatch> prepare(
      std::span<const compiler::BatchProgram> entries, std::int64_t /*rows*/,
      int /*threads*/) const override {
    return std::make_unique<KeptBatch>(entries);
  }

  void run(const backend::ManyFits& fits, const CallOptions& options,
           host::Progress& progress) const override {
    run_fits(fits, host::thread_count(options.threads), progress);
  }
  [[nodiscard]] bool reads_across_fits(std::int64_t /*points*/) const override { return false; }

  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes,
                                               const CallOptions& /*options*/) const override {
    return host::allocate(bytes);
  }
  void download(void* target, const void* source, std::size_t bytes,
                Stream /*stream*/) const override {
    std::copy_n(static_cast<const std::byte*>(source), bytes, static_cast<std::byte*>(target));
  }
};

class CpuBackend final : public backend::Backend {
 public:
  [[nodiscard]] double expected_seconds(const plan::Plan& plan, int threads) const override {
    double seconds = 0;
    for (const plan::Pass& pass : plan.passes) {
      seconds += cpu::expected_seconds(pass.program(), pass.rows(), threads);
    }
    return seconds;
  }

  [[nodiscard]] double expected_seconds(const backend::Workload& work, int threads) const override {
    double seconds = 0;
    for (const auto& [program, rows, count] : work.runs) {
      seconds += count * cpu::expected_seconds(*program, rows, work.are_independent ? 1 : threads);
    }
    return work.are_independent ? seconds / threads : seconds;
  }

  [[nodiscard]] std::unique_ptr<backend::Context> open(
      const backend::Demand& /*demand*/, const CallOptions& /*options*/) const override {
    return std::make_unique<CpuContext>();
  }
};

}  // namespace
}  // namespace cuexpr::cpu

const cuexpr::backend::Backend& cuexpr::backend::cpu_backend() noexcept {
  static constexpr cpu::CpuBackend instance{};
  return instance;
}

std::string cuexpr::backend::describe_cpu() {
  constexpr std::array sets{"baseline instructions", "AVX2", "AVX-512"};
  const bool has_sleef = cpu::vector_maths(detail::Op::Sin, detail::Type::Float64, 8) != nullptr;
  return sets.at(static_cast<std::size_t>(cpu::instruction_set())) +
         std::string{has_sleef ? ", maths from SLEEF" : ", maths from the C library"};
}
