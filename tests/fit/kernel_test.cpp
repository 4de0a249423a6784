// The kernel of many fits, as far as it can be tested without a GPU.
#include <doctest/doctest.h>

#include "backend/cuda/jit/fits.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "fit/model.hpp"
#include "fit/solving.hpp"

namespace cuexpr::testing {
namespace {

std::string source_for(const Formula& formula, const std::vector<std::string>& parameters,
                       std::int64_t points, FitLoss loss = FitLoss::Linear, bool has_gaps = false) {
  const std::vector<std::uint16_t> counts(2 * points);
  const std::vector<std::uint8_t> gaps(2 * points);
  const std::vector<float> coordinates(points);
  const ArrayView plain{counts.data(), {points, 2}, Place::Host};
  const ArrayView target =
      has_gaps ? plain.with_mask({gaps.data(), {points, 2}, Place::Host}) : plain;
  const ArrayView x{coordinates.data(), {points, 1}, Place::Host};
  const std::optional<ArrayView> weights = has_gaps ? std::optional{x} : std::nullopt;
  fitting::Model model{
      formula, {{"x", x}, {"y", x}, {"secret", 0.123}}, {target, weights}, parameters, {loss},
      true};
  backend::ManyFits fits{model.formula(),
                         model.outputs().terms,
                         model.outputs().line_sums,
                         model.from_solver(),
                         {},
                         static_cast<int>(parameters.size()),
                         points,
                         2,
                         model.inputs()};
  fits.starts.resize(3 * parameters.size());
  return cuda::jit::write_fit_kernel(fits).source;
}

TEST_CASE("the kernel of many fits compiles, and has nothing that the user wrote") {
  const Formula peak{"a*exp(-((x - x0)^2 + (y - y0)^2)/(2*s^2)) + c", {DType::Float32}};
  const Formula decay{"secret*height*exp(-x/tau) + 4321"};
  const Formula many{"a + x*(b + x*(c + x*(d + x*(f + x*(g + x*(h + x*(i + x*j)))))))"};
  for (const std::string& source :
       {source_for(peak, {"a", "x0", "y0", "s", "c"}, 25),
        source_for(decay, {"height", "tau"}, 5'000, FitLoss::Cauchy, true),
        source_for(Formula{"a", {DType::Float32}}, {"a"}, 5'000, FitLoss::Poisson),
        source_for(many, {"a", "b", "c", "d", "f", "g", "h", "i", "j"}, 20)}) {
    INFO(source);
    for (const char* word : {"secret", "height", "4321", "0.123"})
      CHECK(source.find(word) == std::string::npos);
    CHECK_FALSE(cuda::jit::compile_to_cubin(source, 75).empty());
  }
}

}  // namespace
}  // namespace cuexpr::testing
