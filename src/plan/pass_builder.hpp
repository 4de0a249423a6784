// Turns the stages and outputs of a call into passes: a program each, with its arrays laid out.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "plan/binding/bound_inputs.hpp"
#include "plan/iteration_space.hpp"
#include "plan/line_groups.hpp"
#include "plan/plan.hpp"
#include "plan/stages.hpp"

namespace cuexpr::plan {

/// Adds passes to a plan, and keeps track of what the earlier ones leave for the later.
class PassBuilder {
 public:
  struct Target {
    syntax::TermId term = 0;
    const ArrayView* array = nullptr;
    bool is_deferred = false;  ///< Written to a temporary, and copied when all passes are done.
    bool is_imaginary = false;
  };

  /// `shapes` is null for a formula without reductions.
  PassBuilder(Plan& plan, const detail::FormulaState& formula, const BoundInputs& inputs,
              const TermShapes* shapes, bool groups_lines)
      : plan_(plan),
        formula_(formula),
        inputs_(inputs),
        shapes_(shapes),
        groups_lines_(groups_lines),
        grouper_(plan) {}

  /// Before any other pass: copies the tables among `names` whose elements don't lie side by side,
  /// and for a GPU, the bytes that the flags of edges are views of.
  void prepare_inputs(std::span<const std::uint32_t> names);
  void add_stage(const Stage& stage, Reads reads);
  /// The targets have one shape.
  void add_outputs(std::span<const Target> targets, Reads reads, bool stores_last);
  /// After the last outputs.
  void close();

 private:
  /// An array in the plan's temporary memory, or else the one value of a reduction over nothing.
  struct Kept {
    std::size_t offset = 0;
    Strides strides{};
    int element_bytes = 0;
    std::optional<compiler::Cell> value{};
  };

  /// A pass in the making.
  struct Draft {
    compiler::Signature signature;
    compiler::Arguments arguments{};
    std::vector<compiler::Cell> cells{};
    std::vector<Strided> layouts{};  ///< Of the inputs that are arrays, which `indices` number.
    std::vector<std::uint32_t> indices{};
    std::vector<Plan::Temporary> temporaries{};
    std::vector<std::uint32_t> tables{};
    std::vector<Strided> output_layouts{};  ///< Only for a pass that may be in a LineGroup.
  };

  Draft begin(Reads reads);
  /// One of the two arrays is `kept`, and the other the view.
  void add_copy(const ArrayView& view, const Kept& kept, compiler::Argument::Kind kept_as);
  void add_tables(Draft& draft, const compiler::Graph& graph) const;
  void read_cut(Draft& draft, compiler::Cut cut);
  void map_inputs(Draft& draft, const IterationSpace& space) const;
  Kept allocate(const Shape& shape, Strides strides, int element_bytes);
  void note_temporary(Draft& draft, compiler::Argument argument, const Kept& kept) const;
  static std::shared_ptr<const SharedProgram> compile(const detail::FormulaState& formula,
                                                      Draft& draft);
  void finish(Draft draft, std::shared_ptr<const SharedProgram> shared, const IterationSpace& space,
              AxisSet reduced = {});

  Plan& plan_;
  const detail::FormulaState& formula_;
  const BoundInputs& inputs_;
  const TermShapes* shapes_;
  bool groups_lines_;
  LineGrouper grouper_;
  std::map<compiler::Cut, Kept> kept_;
  std::map<std::uint32_t, Kept> packed_tables_;
  std::optional<Kept> flag_bytes_;
  std::vector<std::pair<Kept, const ArrayView*>> deferred_;
};

}  // namespace cuexpr::plan
