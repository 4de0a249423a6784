// The generated source, the estimates and the background thread, none of which needs a GPU.
#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/payoff.hpp"
#include "backend/cuda/jit/source.hpp"
#include "backend/cuda/jit/worker.hpp"
#include "compiler/compiled.hpp"
#include "plan/planning.hpp"

namespace cuexpr::testing {
namespace {

using namespace cuda::jit;

std::string source_of(const std::string& text, const FormulaOptions& options = {}) {
  return generate_source(compiled(text, DType::Float32, options)).text;
}

std::vector<std::string> strided_and_reducing_sources() {
  std::vector<float> values(300);
  std::vector<float> result(values.size());
  const detail::FormulaState formula{"x / max(x, axis=0)", {}};
  const plan::Plan plan =
      plan::plan_call(formula, {{"x", {values.data(), {10, 30}, Place::Host, {4, 40}}}},
                      {{"", {result.data(), {10, 30}, Place::Host}}});
  std::vector<std::string> sources;
  sources.reserve(plan.passes.size());
  for (const plan::Pass& pass : plan.passes) {
    sources.push_back(generate_source(pass.program()).text);
  }
  REQUIRE(sources.size() >= 2);
  return sources;
}

TEST_CASE("the source depends on no name and no number") {
  CHECK(source_of("`*/ #include \"x\" //` * 12345 + sin(secret) + k") ==
        source_of("a*2.5 + sin(b) + 2.5"));
  CHECK(source_of("a*2.5 + sin(b)") != source_of("a*2.5 + cos(b)"));
}

TEST_CASE("a thread takes 16 bytes of the widest array") {
  CHECK(generate_source(compiled("x+y")).shape.width == 4);
  CHECK(generate_source(compiled("x+y", DType::Float64)).shape.width == 2);
  CHECK(generate_source(compiled("x<y", DType::UInt8)).shape.width == 16);
}

TEST_CASE("fast mode's source compiles") {
  const std::string text = "sin(x)*cos(y) + (exp(x)*y - log(x)) / (sqrt(x) - x*y)";
  CHECK_FALSE(compile_to_cubin(source_of(text, {.fast = true}), 90).empty());
}

TEST_CASE("the source compiles for every supported generation") {
  const std::string text = "max(x, y) * sin(x) / sqrt(min(x, k))";
  for (const int capability : {75, 80, 89, 90, 120}) {
    CAPTURE(capability);
    for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Int16}) {
      CHECK_FALSE(
          compile_to_cubin(generate_source(compiled(text, dtype)).text, capability).empty());
    }
    CHECK_FALSE(compile_to_cubin(source_of(text, {.fast = true}), capability).empty());
    for (const std::string& source : strided_and_reducing_sources()) {
      CHECK_FALSE(compile_to_cubin(source, capability).empty());
    }
  }
}

TEST_CASE("a compile can be stopped, and a failure is an error") {
  std::stop_source stop;
  stop.request_stop();
  CHECK_THROWS_AS(compile_to_cubin(source_of("x+1"), 90, stop.get_token()), Error);
  CHECK_THROWS_AS(compile_to_cubin("not CUDA", 90), Error);
  CHECK_FALSE(compile_to_cubin(source_of("x+1"), 90).empty());
}

TEST_CASE("only a formula that is limited by arithmetic is worth compiling") {
  constexpr std::int64_t rows = std::int64_t{1} << 27;
  CHECK(seconds_saved(compiled("2*x+3*y"), rows) == 0);
  const compiler::Program heavy = compiled("sin(x)*exp(x)/sqrt(x) + log(x)*cos(x)");
  CHECK(seconds_saved(heavy, rows) > 0);
  CHECK(seconds_saved(heavy, rows) < seconds_to_compile(heavy));
}

TEST_CASE("background tasks run in order, and the caller doesn't wait") {
  std::promise<void> go;
  const auto order = std::make_shared<std::string>();
  const auto done = std::make_shared<std::promise<void>>();
  run_in_background([order, started = go.get_future().share()](const std::stop_token&) {
    started.wait();
    *order += "first ";
  });
  run_in_background([order, done](const std::stop_token&) {
    *order += "second";
    done->set_value();
  });
  go.set_value();
  done->get_future().wait();
  CHECK(*order == "first second");
}

}  // namespace
}  // namespace cuexpr::testing
