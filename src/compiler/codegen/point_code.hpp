// Generates the bytecode of a formula that is called a point at a time.
#pragma once

#include <cuexpr/dtype.hpp>

#include <optional>
#include <span>
#include <vector>

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// Where a call has the value of a free name.
struct PointInput {
  bool is_parameter = false;
  int index = 0;  ///< Among the arguments, or among the parameters.
};

struct PointCode {
  /// One for each free name, and empty for a table, or where the built-in constant is meant.
  std::vector<std::optional<PointInput>> inputs;
  Program program;
  std::vector<Cell> uniforms;
  std::vector<detail::Instruction> code;  ///< Linked, for embed/point_program.hpp.
  int values = 0;                         ///< The cells of the frame that it needs.
};

/// The formulas of one DeviceFunction, DeviceFunctionArray or HostFunction.
struct PointFunctions {
  DType dtype{};
  int arguments = 0;
  int outputs = 0;
  /// An array's last is the one that an index beyond the end selects.
  std::vector<PointCode> members{};
  std::vector<std::size_t> starts{};  ///< Of each one's instructions, among all of theirs.
};

/// `types` and `cells` have the tables among the other inputs. Throws if the formula doesn't fit
/// the machine of that type.
PointCode compile_for_points(const Source& source, DType dtype,
                             std::vector<std::optional<PointInput>> inputs,
                             std::vector<InputType> types, std::span<const Cell> cells,
                             std::span<const syntax::TermId> outputs);

}  // namespace cuexpr::compiler
