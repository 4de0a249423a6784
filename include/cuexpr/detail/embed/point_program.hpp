// Bytecode for one point at a time, called from a user's kernel. A call has a frame of slots in
// local memory, and writes its arguments and parameters straight into the first ones.
#pragma once

#include <cuexpr/detail/embed/function_table.hpp>
#include <cuexpr/detail/vm/bytecode.hpp>
#include <cuexpr/device_array.hpp>
#include <cuexpr/formula.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace cuexpr::detail {

/// Further arguments are loaded from the caller's array when they are needed.
inline constexpr int frame_arguments = 12;
inline constexpr int frame_parameters = 12;
inline constexpr int frame_slots = frame_arguments + frame_parameters;
inline constexpr int frame_size = 48;  ///< The slots, then the spill cells.

struct PointSignature {
  DType dtype{};
  std::vector<std::string> arguments;
  std::vector<std::string> parameters;
  std::vector<std::string> outputs;
  std::uint64_t fingerprint = 0;
  const UserFunction* functions = nullptr;  ///< That the caller's interpreter has.
};

/// Formulas with one signature. The code opens with an entry for each, whose `value` is the index
/// of its first instruction. With one output, the result is left in the accumulator.
class PointPrograms {
 public:
  /// Without a GPU there is only the host's copy.
  PointPrograms(const std::vector<Formula>& formulas, PointSignature signature, Stream stream);

  [[nodiscard]] const PointSignature& signature() const { return signature_; }
  [[nodiscard]] const Instruction* on_host() const { return code_.data(); }
  [[nodiscard]] const Instruction* on_device() const { return device_code_.data(); }

  /// Throws if there is no such parameter.
  [[nodiscard]] std::size_t find_parameter(std::string_view name) const;

 private:
  PointSignature signature_;
  std::vector<Instruction> code_;
  DeviceArray<Instruction> device_code_;
};

/// Throws: a function was asked for in a way that doesn't match its arguments or outputs.
[[noreturn]] void refuse_call(int given, int arguments, int outputs);

}  // namespace cuexpr::detail
