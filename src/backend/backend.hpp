// The interface between the library and the hardware that computes. The CPU and CUDA each implement
// it, and nothing outside this folder knows more of either.
//
// A Backend estimates how long work would take, and opens a Context on one of its devices. The
// context runs a call's plan, or prepares a plan or a batch to be run many times.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/host/progress.hpp"
#include "compiler/batch_arguments.hpp"
#include "plan/plan.hpp"

namespace cuexpr::backend {

struct ManyFits;

/// A plan with everything compiled and uploaded. It is the body of a BoundCall.
class PreparedPlan {
 public:
  virtual ~PreparedPlan() = default;
  virtual void run(Stream stream) const = 0;
  [[nodiscard]] virtual CallInfo info() const noexcept = 0;
  /// As BoundCall's.
  [[nodiscard]] virtual bool has_resources() const noexcept { return true; }
};

/// A batch's programs, ready to run on one device. They hold no address, so they serve many calls.
class PreparedBatch {
 public:
  virtual ~PreparedBatch() = default;
  /// The arguments' arrays are in that device's memory, and a context of it is open.
  virtual void run(const compiler::BatchArguments& arguments, const CallOptions& options,
                   host::Progress& progress) = 0;
};

/// One device, which is current on the opening thread for as long as this object lives.
class Context {
 public:
  virtual ~Context() = default;

  [[nodiscard]] virtual Device device() const = 0;
  /// Tells the devices of one back end apart.
  [[nodiscard]] virtual int index() const = 0;
  /// Where the memory is that the device computes in.
  [[nodiscard]] Place place() const {
    return device() == Device::Cpu ? Place::Host : Place::Device;
  }

  /// Gives the plan its temporary memory, and runs or queues its passes.
  virtual CallInfo run(plan::Plan plan, const CallOptions& options) const = 0;
  /// Compiles and loads all that `run` would, and writes nothing.
  [[nodiscard]] virtual WarmInfo warm_up(const plan::Plan& plan,
                                         const CallOptions& options) const = 0;
  /// What the plan points into must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<PreparedPlan> prepare(plan::Plan plan,
                                                              const CallOptions& options) const = 0;
  /// The result suits about `rows` rows best, and `entries` must outlive it.
  [[nodiscard]] virtual std::unique_ptr<PreparedBatch> prepare(
      std::span<const compiler::BatchProgram> entries, std::int64_t rows, int threads) const = 0;

  /// Runs or queues them, and adds them to `progress`.
  virtual void run(const ManyFits& fits, const CallOptions& options,
                   host::Progress& progress) const = 0;
  /// Whether that wants the fits side by side in its arrays, and not each one's points.
  [[nodiscard]] virtual bool reads_across_fits(std::int64_t points) const = 0;

  /// Uninitialised memory at `place()`, which is freed in the order of the options' stream.
  [[nodiscard]] virtual std::shared_ptr<void> allocate(std::size_t bytes,
                                                       const CallOptions& options) const = 0;
  /// Copies from such memory to the host, after the work on `stream`, and waits.
  virtual void download(void* target, const void* source, std::size_t bytes,
                        Stream stream) const = 0;
};

/// The work of a batch or a fit, whose host arrays are brought to the device once and whole.
struct Workload {
  struct Runs {
    const compiler::Program* program = nullptr;
    std::int64_t rows = 0;
    double count = 1;
  };

  std::vector<Runs> runs{};
  bool are_independent = false;  ///< Whether threads can each take whole runs.
  double copied_bytes = 0;
  bool compiles = false;  ///< Whether a GPU would first have to compile a kernel for it.
};

/// What a call asks of the device that it is opened for.
struct Demand {
  std::span<const plan::GivenArray> arrays;
  /// Whether the call cannot go to another back end.
  bool is_binding = false;
  /// Names a call that waits for the device even if all its arrays are there, or is null.
  const char* waits = nullptr;
};

class Backend {
 public:
  /// Estimates from fixed rates, for arrays that are all on the host.
  [[nodiscard]] virtual double expected_seconds(const plan::Plan& plan, int threads) const = 0;
  [[nodiscard]] virtual double expected_seconds(const Workload& work, int threads) const = 0;

  /// Opens the device that holds the arrays, or else the current one. If that cannot be used, it
  /// throws for a binding demand, and otherwise gives null.
  [[nodiscard]] virtual std::unique_ptr<Context> open(const Demand& demand,
                                                      const CallOptions& options) const = 0;

 protected:
  ~Backend() = default;  // They are never destroyed, so static objects' destructors can use them.
};

const Backend& cpu_backend() noexcept;
/// Its instruction set and its maths library.
std::string describe_cpu();

/// Chooses one device for a call, and opens it. Throws for options that cannot be met. `waits` is
/// as in a Demand.
std::unique_ptr<Context> open_for(const plan::Plan& plan, const CallOptions& options,
                                  const char* waits = nullptr);
/// The same for a batch or a fit. `describe` is called only if the choice is open.
std::unique_ptr<Context> open_for(std::span<const plan::GivenArray> arrays,
                                  const CallOptions& options,
                                  const std::function<Workload()>& describe);

inline constexpr std::size_t least_working_bytes = std::size_t{1} << 20U;

/// How many threads the option means. Throws if it is negative.
int checked_threads(int threads);

}  // namespace cuexpr::backend
