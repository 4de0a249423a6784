// Writes a program's graph as the C++ statements for one row. Every generated kernel is built round
// them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/jit/source.hpp"

namespace cuexpr::cuda::jit {

/// Each further row is another copy of the formula's code, for NVRTC and for the instruction cache.
inline constexpr std::int64_t most_unrolled_cost = 4'000;

const char* type_name(detail::Type type);

/// Values are named by their place in the order, so the text depends on the structure alone.
class Statements {
 public:
  /// Gives the expression for a Load node, which is at `place` in the order.
  using Load = std::function<std::string(const compiler::Node& node, std::uint32_t place)>;

  /// Gives any statements that follow a node's own.
  using After = std::function<std::string(compiler::NodeId id)>;

  /// The values that the statements read are added to `source`. Each operation's result goes
  /// through the function `seal`, if one is named.
  explicit Statements(KernelSource& source, const char* seal = nullptr)
      : source_(source), seal_(seal) {}

  /// A kernel with several programs gives `uniforms`, the index of each of this one's among all of
  /// theirs. One index is then one value, so the compiler sees what the programs have in common.
  std::string write(const compiler::Program& program, const Load& load,
                    std::span<const std::uint32_t> uniforms = {}, const After& after = {});
  /// A node of the program that was written last.
  std::string operand(compiler::NodeId id);
  std::string value_of(compiler::Argument argument);

  /// What must stand before the kernel.
  [[nodiscard]] std::string functions() const;
  /// The member `values` of the kernel's parameter.
  [[nodiscard]] std::string declaration_of_values() const;

 private:
  std::string call(const compiler::Node& node);
  std::string half_for(compiler::Argument argument);

  KernelSource& source_;
  const char* seal_;
  const compiler::Program* program_ = nullptr;
  std::span<const std::uint32_t> uniforms_;
  std::vector<std::uint32_t> places_;
  std::map<std::uint32_t, std::string> shared_uniforms_;
  std::set<std::string> functions_;
  std::optional<std::size_t> half_full_;
};

}  // namespace cuexpr::cuda::jit
