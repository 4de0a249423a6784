// Other people's formulas, unchanged. Every back end is held to the reference's range for a row, so
// any two agree within it, and bit for bit where a formula calls no maths function.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "conformance/harness/check.hpp"
#include "conformance/harness/lines.hpp"
#include "conformance/harness/random.hpp"
#include "support/corpus.hpp"

namespace cuexpr::conformance {
namespace {

constexpr std::size_t rows = 97;

/// A variable without a range may be a reflectance near 1 or a length near a micrometre.
double unranged_value(Random& random, std::size_t row) {
  const double value = random.between(0.01, 1);
  if (row % 2 == 0) return value;
  const double small = std::ldexp(value, -static_cast<int>(random.below(48)));
  return random.chance(0.5) ? small : -small;
}

/// From `name`, `name=[low,high]` or `name=value`.
Argument make_input(const std::string& variable, DType type, Random& random) {
  const std::vector<std::string> parts = split(variable, "=[,]");
  if (parts.size() == 2) return Argument::scalar(parts[0], read_scalar(parts[1]));
  std::vector<Number> values;
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = parts.size() == 1
                             ? unranged_value(random, row)
                             : random.between(std::stod(parts.at(2)), std::stod(parts.at(3)));
    values.push_back(convert(type, value));
  }
  return Argument::array(parts[0], type, values);
}

/// The fields are id, formula, variables and, in one file, statements that go first.
Job make_job(const std::vector<std::string>& fields, DType type) {
  Job job{.formula = fields.at(1), .origin = fmt::format("{}, seed {}", fields[0], base_seed())};
  if (fields.size() > 3 && !fields[3].empty()) job.formula = fields[3] + "; " + job.formula;
  Random random{base_seed()};
  for (const std::string& variable : split(fields.at(2), " ")) {
    if (!variable.empty()) job.inputs.push_back(make_input(variable, type, random));
  }
  return job;
}

void check_table(const char* file, std::size_t formula_count) {
  const auto corpus = testing::corpus_or_skip();
  if (!corpus) return;
  std::vector<std::string> lines = read_lines(*corpus / file);
  REQUIRE(lines.size() == formula_count + 1);
  lines.erase(lines.begin());

  for_each_backend([&](const Backend& backend) {
    for (std::size_t index = 0; index < lines.size(); ++index) {
      if (!backend.takes(index)) continue;
      const std::vector<std::string> fields = split(lines[index], "\t");
      Job narrowed = make_job(fields, DType::Float64);
      narrowed.options.dtype = DType::Float32;
      for (const Job& job :
           {make_job(fields, DType::Float32), make_job(fields, DType::Float64), narrowed}) {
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
