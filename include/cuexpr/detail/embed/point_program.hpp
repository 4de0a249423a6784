// Bytecode for one point at a time, called from a user's kernel or on the host. A call has a frame
// of slots, and writes its first arguments and parameters straight into them.
#pragma once

#include <cuexpr/detail/embed/function_table.hpp>
#include <cuexpr/detail/vm/bytecode.hpp>
#include <cuexpr/device_array.hpp>
#include <cuexpr/formula.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cuexpr::compiler {
struct PointFunctions;
}

namespace cuexpr::detail {

/// Further arguments are loaded from the caller's array when they are needed.
inline constexpr int frame_arguments = 12;
/// Further parameters lie before the frame, in reverse, and are loaded by a negative index.
inline constexpr int frame_parameters = 12;
inline constexpr int frame_slots = frame_arguments + frame_parameters;

/// In cells from the frame's first slot.
CUEXPR_INLINE int place_of_parameter(int index) {
  return index < frame_parameters ? frame_arguments + index : frame_parameters - 1 - index;
}

using Tables = std::vector<std::pair<std::string, ArrayView>>;

inline constexpr int most_point_parameters = 2048;
inline constexpr int most_point_values = 8192;

struct PointSignature {
  enum class Caller : std::uint8_t { Host, Kernel, KernelByIndex };

  DType dtype{};
  std::vector<std::string> arguments;
  std::vector<std::string> parameters;
  std::vector<std::string> outputs;
  std::uint64_t fingerprint = 0;
  const UserFunction* functions = nullptr;  ///< That a kernel's interpreter has.
  Caller caller = Caller::Host;
  int most_parameters = most_point_parameters;
  int most_values = most_point_values;  ///< The frame's slots, and then its spill cells.
  Tables tables{};                      ///< Only read while the functions are made.
};

/// Formulas with one signature. The code opens with an entry for each, whose `value` is the index
/// of its first instruction. With one output, the result is left in the accumulator.
class PointPrograms {
 public:
  /// For the host, or without a GPU, there is only the host's copy.
  PointPrograms(const std::vector<Formula>& formulas, PointSignature signature, Stream stream);

  [[nodiscard]] const PointSignature& signature() const { return signature_; }
  [[nodiscard]] const compiler::PointFunctions& functions() const { return *functions_; }
  [[nodiscard]] const Instruction* on_host() const { return code_.data(); }
  [[nodiscard]] const Instruction* on_device() const { return device_code_.data(); }
  /// By which a launch knows these formulas among a kernel's arguments.
  [[nodiscard]] std::uint64_t id() const { return id_; }

  /// Throws if there is no such parameter.
  [[nodiscard]] std::size_t find_parameter(std::string_view name) const;

 private:
  PointSignature signature_;
  std::shared_ptr<const void> tables_;  ///< The copies that the code points to.
  std::shared_ptr<const compiler::PointFunctions> functions_;
  std::vector<Instruction> code_;
  DeviceArray<Instruction> device_code_;
  std::uint64_t id_ = 0;
};

struct CallCounts {
  int arguments = 0;
  int outputs = 0;
};

/// Throws: a function was called with other numbers of arguments or outputs than it has.
[[noreturn]] void refuse_call(CallCounts given, CallCounts own);

}  // namespace cuexpr::detail
