// A call's inputs, matched to a batch's columns.
#pragma once

#include <cuexpr/batch.hpp>

#include <optional>
#include <span>
#include <vector>

#include "api/batch/parsed.hpp"
#include "compiler/batch_arguments.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "backend/copying.hpp"
#include "plan/plan.hpp"

namespace cuexpr::batch {

/// It points into the arguments of its constructor.
class Columns {
 public:
  /// Throws for inputs that no formula could use. A missing one is a fault of single formulas.
  Columns(const Parsed& parsed, const Inputs& inputs, const ArrayView* target = nullptr,
          const std::optional<ArrayView>& weights = {});

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t rows() const { return element_count(shape_); }
  /// Float32 or Float64.
  [[nodiscard]] DType result_type() const { return result_type_; }
  [[nodiscard]] std::span<const plan::GivenArray> arrays() const { return arrays_; }

  /// The inputs whose names differ only in case from a built-in constant's.
  [[nodiscard]] std::vector<std::string> lookalikes() const;

  /// These two have one for each column.
  [[nodiscard]] std::vector<compiler::InputType> types() const;
  [[nodiscard]] std::vector<compiler::Cell> cells() const;

  /// The arrays at `place`, with their rows side by side. `copies` gets those that were not so.
  [[nodiscard]] std::vector<compiler::Column> bring_to(
      Place place, const CallOptions& options, std::vector<backend::OwnedArray>& copies) const;

 private:
  void find_shape(const ArrayView* target, const std::optional<ArrayView>& weights);
  void share_slots(const Parsed& parsed);

  const Inputs& inputs_;
  std::vector<plan::BoundInput> bound_;
  std::vector<plan::GivenArray> arrays_;
  Shape shape_;
  DType result_type_;
};

/// A line of doubles for each formula. Throws unless there are values just if there are parameters.
std::vector<double> read_values(const Parsed& parsed, const ParameterValues& values,
                                const CallOptions& options);

}  // namespace cuexpr::batch
