// A call's inputs, matched to a batch's columns.
#pragma once

#include <cuexpr/batch.hpp>

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "api/batch/parsed.hpp"
#include "backend/copying.hpp"
#include "compiler/batch_arguments.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/binding/given_arrays.hpp"

namespace cuexpr::batch {

/// It points into the arguments of its constructor.
class Columns {
 public:
  /// Throws for inputs that no formula could use. A missing one is a fault of single formulas.
  Columns(const Parsed& parsed, const Inputs& inputs, const plan::Comparison* comparison = nullptr);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t rows() const { return element_count(shape_); }
  /// Float32 or Float64.
  [[nodiscard]] DType result_type() const { return result_type_; }
  /// Whether any formula may have missing values.
  [[nodiscard]] bool may_miss() const { return may_miss_; }
  /// Whether any value may be, be it only on the way to a real result.
  [[nodiscard]] bool may_be_complex() const { return may_be_complex_; }
  [[nodiscard]] std::span<const plan::GivenArray> arrays() const { return arrays_; }

  /// A place for each column.
  [[nodiscard]] const plan::InputTable& table() const { return table_; }

  /// The arrays in a device's memory, with their rows side by side. `copies` gets those that were
  /// not so, and `cells` the tables' addresses.
  [[nodiscard]] std::vector<compiler::Column> bring_to(const backend::Context& context,
                                                       const CallOptions& options,
                                                       std::deque<backend::OwnedArray>& copies,
                                                       std::vector<compiler::Cell>& cells) const;

 private:
  void bind_mask(const Parsed& parsed, std::uint32_t column, const ArrayView& array);
  void bind_parts(const Parsed& parsed, std::uint32_t column, Input input);
  void add_array(const Input& input, bool has_rows);
  void share_slots(const Parsed& parsed);

  const Inputs& inputs_;
  plan::InputTable table_;
  std::deque<ArrayView> views_;  // that are not the caller's own
  std::vector<plan::GivenArray> arrays_;
  Shape shape_;
  DType result_type_;
  bool may_miss_ = false;
  bool may_be_complex_ = false;
};

/// A line of doubles for each formula. Throws unless there are values just if there are parameters.
std::vector<double> read_values(const Parsed& parsed, const ParameterValues& values,
                                const CallOptions& options);

}  // namespace cuexpr::batch
