#include "backend/cuda/jit/fits.hpp"

#include <cuexpr/error.hpp>
#include <cuexpr/kernels/jit/fit_job.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/jit/kernel_cache.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/statements.hpp"
#include "plan/binding/bound_inputs.hpp"

namespace cuexpr::cuda::jit {
namespace {

using backend::SolverInput;
using compiler::Node;

constexpr std::size_t most_fitted_operations = 4'000;

std::string call_for(SolverInput input) {
  if (input.kind == SolverInput::Kind::Caution) return "solver.caution()";
  if (input.kind == SolverInput::Kind::Trial) return fmt::format("solver.trial({})", input.i);
  return fmt::format("solver.basis({}, {})", input.i, input.k);
}

/// The program for one point, whose inputs from the solver are typed as arrays are.
class PointTerms {
 public:
  PointTerms(const backend::ManyFits& fits, const PlaceTable& place_table)
      : inputs_(fits.with_tables(fits.inputs)),
        call_(fits.formula, inputs_, fits.terms),
        formula_(&call_.formula()),
        outputs_(formula_->find_outputs(fits.terms)),
        bound_(*formula_, call_.inputs(), outputs_),
        from_solver_(bound_.types().size()) {
    for (std::uint32_t place = 0; place < from_solver_.size(); ++place) {
      if (const ArrayView* table = bound_.table(place))
        bound_.declare(place, bound_.types()[place],
                       std::bit_cast<compiler::Cell>(place_table(*table)));
    }
    compiler::Signature signature{bound_.types(), outputs_};
    for (std::size_t index = 0; index < fits.solver_inputs.size(); ++index) {
      const std::uint32_t place = formula_->find_name(fits.inputs[index].name).value();
      signature.inputs[place] = {compiler::InputType::Kind::Array, *formula_->options().dtype};
      from_solver_[place] = fits.solver_inputs[index];
    }
    shared_ = formula_->program(signature);
  }

  [[nodiscard]] const compiler::Program& program() const { return shared_->program(); }
  [[nodiscard]] std::vector<compiler::Cell> uniforms() const {
    const compiler::TypedFormula& typed = program().typed;
    return compiler::compute_uniforms(typed.graph, bound_.cells(), typed.checks, formula_->text());
  }
  [[nodiscard]] const std::optional<SolverInput>& from_solver(const Node& load) const {
    return from_solver_[load.payload];
  }
  [[nodiscard]] const ArrayView& array(const Node& load) const {
    return *bound_.array(load.payload);
  }

 private:
  Inputs inputs_;
  plan::LoweredCall call_;
  const detail::FormulaState* formula_;
  std::vector<compiler::OutputType> outputs_;
  plan::BoundInputs bound_;
  std::vector<std::optional<SolverInput>> from_solver_;
  std::shared_ptr<const plan::SharedProgram> shared_;
};

void check_can_compile(const compiler::Program& program) {
  if (program.user_function != nullptr) {
    throw Error{
        ErrorKind::Argument,
        fmt::format("many fits on a GPU cannot call the C++ function '{}'", program.user_function),
        "fit on the CPU"};
  }
  if (program.order.size() > most_fitted_operations) {
    throw Error{ErrorKind::Limit,
                fmt::format("with its derivatives the formula has {} operations, and the limit for "
                            "many fits on a GPU is {}",
                            program.order.size(), most_fitted_operations),
                "fit on the CPU"};
  }
}

template <class T>
void append_bytes(std::vector<std::byte>& bytes, const T& value) {
  std::ranges::copy(bytes_of(value), std::back_inserter(bytes));
}

}  // namespace

FitKernel write_fit_kernel(const backend::ManyFits& fits, const PlaceTable& place_table) {
  const PointTerms terms{fits, place_table};
  const compiler::Program& program = terms.program();
  check_can_compile(program);
  const bool is_by_thread = has_thread_for_each_fit(fits.points);
  const int lanes = is_by_thread ? 1 : detail::lanes_in_warp;

  KernelSource source;
  Statements statements{source};
  // Addresses and strides go among the uniform values, after the formula's own.
  compiler::Arguments arguments;
  arguments.uniforms = terms.uniforms();
  const auto word = [&](std::uint64_t value) {
    arguments.uniforms.push_back(value);
    return statements.value_of({compiler::Argument::Kind::Uniform,
                                static_cast<std::uint32_t>(arguments.uniforms.size() - 1)});
  };
  std::string members;
  std::string starts;
  std::string loads;
  int arrays = 0;
  std::string body = statements.write(program, [&](const Node& node, std::uint32_t place) {
    if (const auto& input = terms.from_solver(node)) return call_for(*input);
    const ArrayView& array = terms.array(node);
    const auto stride = [&](int axis) {
      return word(array.shape()[axis] > 1 ? array.strides()[axis] : 0);
    };
    const std::string address = word(std::bit_cast<std::uint64_t>(array.data()));
    const std::string by_fit = stride(1);
    const std::string by_point = stride(0);
    members += fmt::format(" Elements<{}, 1> in{};", static_cast<int>(node.storage), place);
    starts += fmt::format("      at[{}] = {} + fit * {} + point * {};\n", arrays, address, by_fit,
                          by_point);
    loads += fmt::format("      in{0}.load(at[{1}], 0); at[{1}] += {2} * {3};\n", place, arrays++,
                         lanes, by_point);
    return fmt::format("in{}.get<{}>(0)", place, type_name(node.type));
  });
  int sum = 0;
  for (const compiler::Result& result : program.typed.results) {
    const Node& node = program.typed.graph[result.node];
    const bool is_product = (node.is(detail::Op::Multiply) || node.is(detail::Op::Square)) &&
                            !program.typed.graph.is_uniform(result.node);
    const std::string first = statements.operand(is_product ? node.inputs().front() : result.node);
    body += fmt::format("      sums[{0}] = math::fma(Real({1}), Real({2}), sums[{0}]);\n", sum++,
                        first, is_product ? statements.operand(node.inputs().back()) : "1");
  }

  // A warp's long sums need float64. Floats leave room for more blocks at once.
  const bool is_narrow = fits.formula.options().dtype == DType::Float32;
  const char* stored = is_narrow ? "float" : "double";
  FitKernel kernel{.threads = fits.count * lanes};
  kernel.source = fmt::format(
      R"(#include <cuexpr/kernels/jit/fit_frame.cuh>
using namespace cuexpr::detail;
using namespace cuexpr::detail::fit;
{functions}struct Point {{
 {members}
  static constexpr int arrays = {arrays};
  static __device__ __forceinline__ void seek(const UInt64* values, UInt64* at, Int64 fit, int point) {{
{seeks}  }}
  __device__ __forceinline__ void load(const UInt64* values, UInt64* at) {{
{loads}  }}
  template <class Solver, class Real>
  __device__ __forceinline__ void add(const UInt64* values, const Solver& solver, Real* sums) const {{
{body}  }}
}};
struct Parameter {{ Job job; Start starts[{starts}]; UInt64 values[{values}]; }};
extern "C" __global__ void __launch_bounds__(job_block_size, {blocks}) {name}(const __grid_constant__ Parameter p) {{
  run_fits<Point, {real}, {stored}, {parameters}, {sums}, {lanes}>(p.job, p.starts, p.values);
}}
)",
      fmt::arg("functions", statements.functions()), fmt::arg("body", body),
      fmt::arg("members", members), fmt::arg("loads", loads), fmt::arg("seeks", starts),
      fmt::arg("arrays", arrays), fmt::arg("starts", fits.starts.size()),
      fmt::arg("values", source.values.size()), fmt::arg("name", kernel_name),
      fmt::arg("real", is_by_thread ? stored : "double"), fmt::arg("stored", stored),
      fmt::arg("parameters", fits.parameters), fmt::arg("sums", fits.terms.size()),
      fmt::arg("lanes", lanes), fmt::arg("blocks", is_narrow && is_by_thread ? 3 : 2));

  append_bytes(kernel.parameter,
               detail::fit::Job{fits.settings, fits.count, fits.points, fits.records});
  for (const auto& start : fits.starts) {
    const auto* each = std::get_if<const double*>(&start);
    append_bytes(kernel.parameter, each != nullptr
                                       ? detail::fit::Start{*each}
                                       : detail::fit::Start{nullptr, std::get<double>(start)});
  }
  for (const KernelSource::Word& value : source.values)
    append_bytes(kernel.parameter, value.in(arguments));
  return kernel;
}

double seconds_to_compile_fits(const backend::Workload& work) {
  const bool is_refused = std::ranges::any_of(work.runs, [](const backend::Workload::Runs& runs) {
    return runs.program->user_function != nullptr ||
           runs.program->order.size() > most_fitted_operations / 2;
  });
  return is_refused || !may_compile_unasked() ? std::numeric_limits<double>::infinity() : 1;
}

void run_fits(const backend::ManyFits& fits, const PlaceTable& place_table, Stream stream) {
  FitKernel written = write_fit_kernel(fits, place_table);
  const std::shared_ptr<Kernel> kernel = shared_kernels().get(written.source);
  constexpr int threads = detail::fit::job_block_size;
  launch({.entry = kernel->entry(),
          .blocks = static_cast<unsigned>((written.threads + threads - 1) / threads),
          .threads_across = threads,
          .parameter = std::move(written.parameter)},
         stream);
  kernel->note_launch(stream);
}

}  // namespace cuexpr::cuda::jit
