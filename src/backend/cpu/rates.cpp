// The time that a call takes, from rates that were measured with AVX2.
#include "backend/cpu/rates.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/loops.hpp"
#include "backend/cpu/maths/vector_maths.hpp"

namespace cuexpr::cpu {
namespace {

constexpr double seconds_for_call = 1e-6;
constexpr double seconds_to_share = 10e-6;
constexpr double least_seconds_for_thread = 20e-6;

// For each unit of an operation's cost, in float32. Vectors hold half as many 64-bit cells.
constexpr double inline_seconds = 0.03e-9;
constexpr double sleef_seconds = 0.07e-9;
constexpr double libm_seconds = 0.3e-9;
constexpr int least_cost_of_call = 15;

// Bytes a second, for one core. Cores share the memory, so n of them reach n^0.7 times its rate.
constexpr double cache_rate = 60e9;
constexpr double memory_rate = 20e9;
constexpr double memory_scaling = 0.7;
constexpr double cached_bytes = 16 << 20;

struct Work {
  Work(const compiler::Program& program, std::int64_t rows)
      : bytes(static_cast<double>(rows) * (program.bytes_read + program.bytes_written)) {
    const int cell_bytes = program.bytecode.cell_bytes;
    for (const compiler::NodeId id : program.order) {
      const compiler::Node& node = program.typed.graph[id];
      if (node.kind != compiler::Node::Kind::Operation) continue;
      const int cost = detail::operation(node.op).cost;
      if (is_inline(node.op)) {
        arithmetic += inline_seconds * cost * cell_bytes / 4;
      } else {
        const bool has_vectors = vector_maths(node.op, node.type, cell_bytes) != nullptr;
        arithmetic += std::max(cost, least_cost_of_call) *
                      (has_vectors ? sleef_seconds * bytes_of(node.type) / 4 : libm_seconds);
      }
    }
    arithmetic *= static_cast<double>(rows);
  }

  [[nodiscard]] double seconds(int threads) const {
    if (bytes <= cached_bytes) return (arithmetic + bytes / cache_rate) / threads;
    return arithmetic / threads + bytes / (memory_rate * std::pow(threads, memory_scaling));
  }

  [[nodiscard]] int threads(int most) const {
    return static_cast<int>(std::clamp<double>(seconds(1) / least_seconds_for_thread, 1, most));
  }

  double bytes;
  double arithmetic = 0;  ///< In seconds on one core.
};

}  // namespace

int worthwhile_threads(const compiler::Program& program, std::int64_t rows, int most) {
  return Work{program, rows}.threads(most);
}

double expected_seconds(const compiler::Program& program, std::int64_t rows, int threads) {
  const Work work{program, rows};
  const int used = work.threads(threads);
  return seconds_for_call + (used > 1 ? seconds_to_share : 0) + work.seconds(used);
}

}  // namespace cuexpr::cpu
