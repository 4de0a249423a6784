#pragma once

#include <cuexpr/device_array.hpp>

#include <cstddef>
#include <cstdint>

#include "results.hpp"
#include "row_formulas.hpp"

namespace compare {

/// Arrays on the GPU.
struct Rows {
  const float* variables[variable_count];
  const std::uint8_t* formula;  ///< Which formula each row has.
  float* output;
  std::size_t count;
};

struct Node;

/// A set of formulas on the GPU, both as steps and as trees of objects.
class RowMachines {
 public:
  explicit RowMachines(const RowFormulas& formulas);
  RowMachines(const RowMachines&) = delete;
  RowMachines& operator=(const RowMachines&) = delete;
  ~RowMachines();

  /// Queues Switch, Pointers or Virtual on the default stream.
  void run(Strategy strategy, const Rows& rows) const;
  static int registers(Strategy strategy);

 private:
  cuexpr::DeviceArray<Step> steps_;
  cuexpr::DeviceArray<std::byte> arena_;
  cuexpr::DeviceArray<Node*> roots_;
};

}  // namespace compare
