// Other people's formulas, unchanged. Every back end is held to the reference's range for a row, so
// any two agree within it, and bit for bit where a formula calls no maths function.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "conformance/harness/check.hpp"
#include "conformance/harness/random.hpp"
#include "support/corpus.hpp"
#include "support/corpus_formulas.hpp"

namespace cuexpr::conformance {
namespace {

constexpr std::size_t corpus_rows = 97;

/// A variable without a range may be a reflectance near 1 or a length near a micrometre.
double unranged_value(Random& random, std::size_t row) {
  const double value = random.between(0.01, 1);
  if (row % 2 == 0) return value;
  const double small = std::ldexp(value, -static_cast<int>(random.below(48)));
  return random.chance(0.5) ? small : -small;
}

Argument make_input(const testing::CorpusVariable& variable, DType type, Random& random) {
  if (!variable.value.empty()) return Argument::scalar(variable.name, read_scalar(variable.value));
  std::vector<Number> values;
  for (std::size_t row = 0; row < corpus_rows; ++row) {
    const double value = variable.range
                             ? random.between(variable.range->first, variable.range->second)
                             : unranged_value(random, row);
    values.push_back(convert(type, value));
  }
  return Argument::array(variable.name, type, values);
}

Job make_job(const testing::CorpusFormula& formula, DType type) {
  Job job{.formula = formula.text, .origin = fmt::format("{}, seed {}", formula.id, base_seed())};
  Random random{base_seed()};
  for (const testing::CorpusVariable& variable : formula.variables) {
    job.inputs.push_back(make_input(variable, type, random));
  }
  return job;
}

void check_table(const char* file, std::size_t formula_count) {
  const auto corpus = testing::corpus_or_skip();
  if (!corpus) return;
  const std::vector<testing::CorpusFormula> formulas = testing::read_formulas(*corpus / file);
  REQUIRE(formulas.size() == formula_count);

  for_each_backend([&](const Backend& backend) {
    for (std::size_t index = 0; index < formulas.size(); ++index) {
      if (!backend.takes(index)) continue;
      const testing::CorpusFormula& formula = formulas[index];
      Job narrowed = make_job(formula, DType::Float64);
      narrowed.options.dtype = DType::Float32;
      for (const Job& job :
           {make_job(formula, DType::Float32), make_job(formula, DType::Float64), narrowed}) {
        // Ill-conditioned rows allow any value, so enough others must remain.
        CHECK_MESSAGE(check(backend, job).sharp_part() > 0.3, job.origin);
      }
    }
  });
}

TEST_SUITE("corpus") {
  TEST_CASE("Feynman's formulas") { check_table("feynman.tsv", 120); }
  TEST_CASE("spectral indices") { check_table("spectral.tsv", 280); }
  TEST_CASE("WarpX's input files") { check_table("warpx.tsv", 153); }
}

}  // namespace
}  // namespace cuexpr::conformance
