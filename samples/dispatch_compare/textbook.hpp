// The interpreter that one would write first: a stack machine with one row a thread, its values in
// local memory and its program in global memory.
#pragma once

#include <cuexpr/cuexpr.hpp>
#include <cuexpr/detail/ops/operations.hpp>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace compare::textbook {

inline constexpr int stack_size = 32;
inline constexpr int shared_size = 32;  ///< Values that wait to be used again.

struct alignas(16) Instruction {
  enum class Kind : std::uint8_t { Operation, Constant, Load32, Load64, Keep, Recall };

  Kind kind{};
  cuexpr::detail::Op op{};
  cuexpr::detail::Type type{};
  std::uint64_t value = 0;  ///< A constant's cell, an array's address or a shared value's index.
};

struct Program {
  std::vector<Instruction> code;
  int cell_bytes = 0;
  int result_bytes = 0;
};

struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Postfix code for a formula whose inputs are all arrays of float32 or float64. Throws TooLarge if
/// the machine has no room for its values.
Program compile(std::string_view text, const cuexpr::Inputs& inputs);

/// A program in device memory.
class Machine {
 public:
  explicit Machine(const Program& program)
      : code_(program.code), cell_bytes_(program.cell_bytes), result_bytes_(program.result_bytes) {}

  /// Queues the first `rows` rows on the default stream.
  void run(void* output, std::size_t rows) const;
  [[nodiscard]] int registers() const;

 private:
  cuexpr::DeviceArray<Instruction> code_;
  int cell_bytes_;
  int result_bytes_;
};

}  // namespace compare::textbook
