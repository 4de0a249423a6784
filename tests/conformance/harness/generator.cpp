#include "conformance/harness/generator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "conformance/harness/values.hpp"

namespace cuexpr::conformance {
namespace {

using Names = std::vector<std::string>;

/// Primes, so that repeated rows never line up with a block or a vector.
constexpr std::size_t small_period = 101;
constexpr std::size_t large_period = 13;
/// The rows on which a statement is tried before it is kept.
constexpr std::size_t trial_rows = large_period;

struct Palette {
  std::vector<DType> types;
  std::optional<DType> dtype_option{};
  bool narrow = false;  ///< Keeps to what 32-bit cells hold.
};

const Palette& palette_for(std::uint64_t seed) {
  using enum DType;
  const std::vector<DType> all(all_types.begin(), all_types.end());
  static const std::vector<Palette> palettes{
      {.types = all},
      {.types = {Float32}, .narrow = true},
      {.types = {Float32, Float16, BFloat16, Int32, Bool}, .narrow = true},
      {.types = {Float64, Float32}},
      {.types = {Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64}},
      {.types = all, .dtype_option = Float32},
      {.types = all, .dtype_option = Float64},
  };
  return palettes[seed % palettes.size()];
}

bool varies(const Column& column) {
  return std::ranges::any_of(column.rows,
                             [&](const Range& row) { return !same(row.low, column.at(0).low); });
}

/// Whether a value would show a fault: it has not sunk into a constant, NaN or infinity.
bool informative(const Column& column) {
  const auto useful = std::ranges::count_if(
      column.rows, [](const Range& row) { return row.sharp() && std::isfinite(row.low); });
  return varies(column) && std::cmp_greater(useful, trial_rows / 2);
}

/// Whether a value can join a sum of hundreds without hiding the others. Each round leaves the next
/// some room for error.
bool tame(const Column& column, std::size_t round) {
  const Number size = std::ldexp(1e3L, static_cast<int>(round));
  const Number error = std::ldexp(2e-6L, 3 * static_cast<int>(round));
  return varies(column) &&
         std::ranges::all_of(convert(DType::Float64, column).rows, [&](const Range& row) {
           return row.known && std::abs(row.low) < size &&
                  row.high - row.low < error * (1 + std::abs(row.low));
         });
}

class Generator {
 public:
  Generator(std::uint64_t seed, Family family)
      : random_(seed), family_(family), palette_(palette_for(seed)) {
    job_.outputs.clear();
    job_.options.dtype = palette_.dtype_option;
    job_.origin = fmt::format("seed {0}; CUEXPR_SEED={0} makes it the first formula", seed);
  }

  Job small() {
    add_inputs(1 + random_.below(5), small_period, 0.2);
    for (std::size_t count = random_.below(3); count > 0; --count) add_function();
    Names assigned;
    for (std::size_t count = 1 + random_.below(8); count > 0; --count) {
      const bool again = !assigned.empty() && random_.chance(0.15);
      const std::string name = again ? random_.pick(assigned) : fmt::format("t{}", count);
      assign(name, informative, [&] { return operation(3); });
      if (!again) assigned.push_back(name);
      arrays_.insert(arrays_.end(), 2, name);
    }
    for (const std::string& name : assigned) {
      if (name == assigned.back() || random_.chance(0.5)) job_.outputs.push_back({.name = name});
    }
    job_.rows = small_period + random_.below(1200);
    return job_;
  }

  Job large(std::size_t live_values, std::size_t input_count) {
    add_inputs(input_count, large_period, 0);
    add_function();
    Names live;
    for (std::size_t round = 0; round < 3; ++round) {
      const auto wanted = [&](const Column& column) {
        // The total uses it as a float, and a computed integer would then need 64-bit cells.
        return tame(column, round) && (!palette_.narrow || column.true_rows.empty());
      };
      Names next;
      for (std::size_t index = 0; index < live_values; ++index) {
        assign(next.emplace_back(fmt::format("v{}_{}", round, index)), wanted, [&] {
          if (round == 0) return write_call("+", {arrays_[index % input_count], operation(1)});
          // The gate needs the whole of the round before, and every value outlives the gate.
          return fmt::format("({} - gate{}) + {}", live[index], round - 1, operation(2));
        });
      }
      arrays_ = live = next;
      add_total(round, live);
    }
    for (std::size_t index = 0; index < live.size(); index += 1 + (live.size() / 20)) {
      job_.outputs.push_back({.name = live[index]});
    }
    job_.rows = 3000 + random_.below(3000);
    return job_;
  }

 private:
  void add_inputs(std::size_t count, std::size_t rows, double wild_share) {
    for (std::size_t index = 0; index < count; ++index) {
      const DType type = random_.pick(palette_.types);
      const std::string& name = arrays_.emplace_back(fmt::format("x{}", index));
      job_.inputs.push_back(
          Argument::array(name, type, random_values(random_, type, rows, wild_share)));
      if (random_.chance(0.1)) job_.inputs.back().offset = 1;
    }
    job_.inputs.push_back(Argument::scalar("k", random_.between(-2, 4)));
    job_.inputs.push_back(Argument::scalar("n", random_.below(9)));
    const DType type = random_.pick(palette_.types);
    job_.inputs.push_back(Argument::typed_scalar("s", type, random_values(random_, type, 1, 0)[0]));
    job_.options.constants.emplace("c", random_.between(0, 2));

    std::vector<Argument> first_rows = job_.inputs;
    for (Argument& input : first_rows) input.values.resize(input.has_rows ? trial_rows : 1);
    // Every back end gets the same formula, so the trial takes the wider bounds.
    trial_.emplace(first_rows, job_.options, MathsLibrary::Cuda);
  }

  void add_statement(const std::string& text) {
    trial_->run(read_statements(text).front());
    job_.formula += text + '\n';
  }

  /// Its body sees a parameter that hides an input, and an input.
  void add_function() {
    const Names outside = std::exchange(arrays_, {"p", "x0", arrays_.back()});
    const std::string name = fmt::format("f{}", functions_.size());
    add_statement(fmt::format("{}(p, x0) = {}", name, operation(2)));
    functions_.push_back(name);
    arrays_ = outside;
  }

  void add_total(std::size_t round, const Names& live) {
    const char* type = palette_.narrow ? "float32" : "float64";
    add_statement(fmt::format("total{} = {}({})", round, type,
                              fmt::join(live, fmt::format(") + {}(", type))));
    add_statement(fmt::format("gate{0} = total{0} > 1", round));
    job_.outputs.push_back({.name = fmt::format("total{}", round)});
  }

  /// Draws expressions until one is valid and, unless that proves hard, `wanted`.
  void assign(const std::string& name, const std::function<bool(const Column&)>& wanted,
              const std::function<std::string()>& draw) {
    for (int attempt = 0;; ++attempt) {
      const std::string text = fmt::format("{} = {}", name, draw());
      try {
        const Column column = trial_->evaluate(read_statements(text).front().value);
        const bool too_wide = palette_.narrow && column.wide;
        if (attempt < 200 && (too_wide || !wanted(column))) continue;
      } catch (const Refusal&) {
        continue;
      }
      add_statement(text);
      return;
    }
  }

  std::string weak_value() {
    static const Names leaves{"0",   "1",   "2",   "3",   "7",   "255",  "(-1)",  "(-2)",
                              "0.0", "0.5", "1.0", "2.0", "0.1", "1e-3", "pi",    "(-0.0)",
                              "k",   "k",   "n",   "n",   "c",   "true", "(-2.5)"};
    static const Names joins{"+", "-", "*", "/", "max", "<"};
    if (random_.chance(0.75)) return random_.pick(leaves);
    const std::string& join = random_.pick(joins);
    return write_call(join, {random_.pick(leaves), weak_value()});
  }

  /// Something with a value in each row.
  std::string array_value(int depth) {
    return depth > 0 && random_.chance(0.6) ? operation(depth) : random_.pick(arrays_);
  }

  const Operation& pick_operation() {
    static const Names common{"+", "-", "*", "/"};
    if (random_.chance(0.4)) return *find_operation(random_.pick(common), 2);
    const bool maths = family_ == Family::Maths && random_.chance(0.6);
    return random_.pick(maths ? maths_operations() : exact_operations());
  }

  std::string operation(int depth) {
    if (!functions_.empty() && random_.chance(0.08)) {
      const std::string& function = random_.pick(functions_);
      return write_call(function, {array_value(depth - 1), array_value(depth - 1)});
    }
    if (random_.chance(0.05)) {
      static const Names exponents{"2", "3", "4", "(-1)", "(-2)", "(-3)", "0.5", "2.0"};
      return write_call("**", {array_value(depth - 1), random_.pick(exponents)});
    }
    const Operation& chosen = pick_operation();
    Names arguments(chosen.arity);
    for (std::string& argument : arguments) argument = array_value(depth - 1);
    if (chosen.arity > 1 && random_.chance(0.35)) {
      std::string& argument = arguments[random_.below(chosen.arity)];
      argument = random_.chance(0.1) ? "s" : weak_value();
    }
    // A small order keeps the reference's recurrence short.
    if (chosen.name() == "jn" || chosen.name() == "yn") arguments = {"n", array_value(depth - 1)};
    return write_call(chosen.name(), arguments);
  }

  Random random_;
  Family family_;
  const Palette& palette_;
  Job job_;
  std::optional<Evaluator> trial_;
  Names arrays_;
  Names functions_;
};

}  // namespace

Job small_formula(std::uint64_t seed, Family family) { return Generator{seed, family}.small(); }

Job large_formula(std::uint64_t seed, Family family, std::size_t live_values,
                  std::size_t input_count) {
  return Generator{seed, family}.large(live_values, input_count);
}

}  // namespace cuexpr::conformance
