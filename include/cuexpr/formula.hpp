// Formula, which parses a text once and evaluates it over arrays. Most programs start here.
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/bound_call.hpp>
#include <cuexpr/dtype.hpp>
#include <cuexpr/options.hpp>
#include <cuexpr/scalar.hpp>

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace cuexpr {

/// The value of one of a formula's names: `{"x", array}` or `{"k", 2.0}`.
struct Input {
  Input(std::string name, ArrayView array) : name(std::move(name)), value(std::move(array)) {}
  Input(std::string name, Scalar number) : name(std::move(name)), value(number) {}

  std::string name;
  std::variant<ArrayView, Scalar> value;
};

/// An array that receives the final value of an assigned name. An empty name means the value of
/// the last statement.
struct Output {
  Output(std::string name, ArrayView array) : name(std::move(name)), array(std::move(array)) {}

  std::string name;
  ArrayView array;
};

using Inputs = std::vector<Input>;
using Outputs = std::vector<Output>;

/// The array to allocate for a result.
struct ResultInfo {
  DType dtype = DType::Float64;
  Shape shape;
  /// If so, an array of integers or bools needs a mask for it. One of floats may take NaN instead.
  bool may_be_missing = false;
};

namespace detail {

/// A front end that cuts its arrays into blocks gives a table whole, under this name.
inline std::string table_input(std::string_view name) {
  return "`table " + std::string{name} + "`";
}
// NOLINTNEXTLINE(modernize-use-starts-ends-with): this is C++17
inline bool is_table_input(std::string_view name) { return name.substr(0, 7) == "`table "; }

/// The input that a `shift` takes in place of NaN. A front end for data frames makes it missing.
inline constexpr std::string_view edge_input = "`edge`";

}  // namespace detail

/// Whether a result of these inputs is quicker to write in Fortran order than in C order, because
/// most of their elements lie that way.
bool prefers_fortran_order(const Inputs& inputs);

/// What some outputs depend on. Built-in constants are among the names, since an input overrides
/// one.
struct Dependencies {
  std::set<std::string> names;
  bool reduces = false;  ///< Whether there is a reduction, if only of literals.
  bool shifts = false;   ///< Whether there is a `shift` or a `roll`.
  /// Those of the names that are read as tables, and those of these that are read in no other way.
  std::set<std::string> tables{};
  std::set<std::string> only_tables{};
};

/// What `warm_up` made ready.
struct WarmInfo {
  Device device = Device::Cpu;
  Dispatch dispatch = Dispatch::Auto;  ///< As the next call's CallInfo will have it.
  int registers = 0;                   ///< That each thread of the kernel uses; 0 on the CPU.
};

namespace detail {
struct BackwardFormula;
class CutFormula;
class FormulaState;
struct LabelledFormula;
struct UnshiftedFormula;
}  // namespace detail

/// A parsed formula. It is immutable, cheap to copy, and safe to share between threads.
///
/// Every function that takes inputs ignores those that the formula doesn't use, and throws Error
/// before writing anything if one is missing or unusable.
class Formula {
 public:
  /// Throws Error, with the position, if `text` is not a formula.
  explicit Formula(std::string_view text, FormulaOptions options = {});

  [[nodiscard]] const std::string& text() const noexcept;
  [[nodiscard]] const FormulaOptions& options() const noexcept;

  /// The names that need a value in any statement, in order of first use.
  [[nodiscard]] std::vector<std::string> variables() const;
  /// Those of them that the given outputs need.
  [[nodiscard]] std::vector<std::string> variables(const std::vector<std::string>& outputs) const;
  /// The built-in constants in use, such as `e`. An input of the same name overrides one.
  [[nodiscard]] std::vector<std::string> constants_used() const;
  /// Those of the `available` names that the outputs read, overridden constants included. Throws as
  /// a call with all of them would, if a name is missing or in doubt.
  [[nodiscard]] std::vector<std::string> inputs_among(const std::vector<std::string>& available,
                                                      const std::vector<std::string>& outputs = {
                                                          ""}) const;
  /// The names that statements assign, in order of first assignment. Each can be an output.
  [[nodiscard]] std::vector<std::string> assigned_names() const;
  /// The one of them that holds the last statement's value, if one does.
  [[nodiscard]] std::optional<std::string> result_name() const;
  /// It takes time only for the part of the formula that the outputs need.
  [[nodiscard]] Dependencies dependencies(const std::vector<std::string>& outputs = {""}) const;

  /// The type and shape of the last statement's value, or of the assigned name `output`.
  [[nodiscard]] ResultInfo result(const Inputs& inputs, std::string_view output = {}) const;
  /// The same for several outputs, in the time of one.
  [[nodiscard]] std::vector<ResultInfo> results(const Inputs& inputs,
                                                const std::vector<std::string>& outputs) const;

  /// Writes the last statement's value. The output may overlap the inputs.
  CallInfo evaluate(const Inputs& inputs, const ArrayView& output,
                    const CallOptions& options = {}) const;
  /// Writes several assigned names in one pass.
  CallInfo evaluate(const Inputs& inputs, const Outputs& outputs,
                    const CallOptions& options = {}) const;

  /// Prepares a call to be repeated. With `Dispatch::Auto` it is pinned to the tier that the next
  /// `evaluate` would use, so call `warm_up` first for the compiled one.
  [[nodiscard]] BoundCall bind(const Inputs& inputs, const ArrayView& output,
                               const CallOptions& options = {}) const;
  [[nodiscard]] BoundCall bind(const Inputs& inputs, const Outputs& outputs,
                               const CallOptions& options = {}) const;

  /// Does now, and waits for, all the compiling and loading that calls with these types would do,
  /// and writes nothing. With `Dispatch::Auto` on a GPU, later calls then run the compiled kernel,
  /// if NVRTC is there. It may be called from any thread.
  WarmInfo warm_up(const Inputs& inputs, const ArrayView& output,
                   const CallOptions& options = {}) const;
  WarmInfo warm_up(const Inputs& inputs, const Outputs& outputs,
                   const CallOptions& options = {}) const;

  /// Describes the compiled program: types, bytecode, slots and bytes moved a row. The text is for
  /// people and may change between releases. Of arrays with axes, only the types are looked at.
  [[nodiscard]] std::string explain(const Inputs& inputs,
                                    const std::vector<std::string>& outputs = {}) const;

 private:
  friend struct detail::BackwardFormula;
  friend class detail::CutFormula;
  friend struct detail::LabelledFormula;
  friend struct detail::UnshiftedFormula;
  friend const detail::FormulaState& state_of(const Formula& formula) { return *formula.state_; }

  explicit Formula(std::shared_ptr<const detail::FormulaState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::FormulaState> state_;
};

}  // namespace cuexpr
