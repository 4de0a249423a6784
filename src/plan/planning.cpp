#include "plan/planning.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <optional>

#include "compiler/types/promotion.hpp"
#include "plan/binding/bound_inputs.hpp"
#include "plan/binding/overlap.hpp"
#include "plan/pass_builder.hpp"
#include "plan/rewrites/complex.hpp"
#include "support/per_process.hpp"

namespace cuexpr::plan {
namespace {

using Target = PassBuilder::Target;

class Planner {
 public:
  Planner(LoweredCall call, const Outputs& outputs)
      : formula_(call.formula()),
        terms_(terms_of(formula_, outputs)),
        inputs_(formula_, call.inputs(), terms_),
        names_(formula_.names_needed(terms_)) {
    plan_.call = std::move(call);
    plan_.arrays.reserve(terms_.size() + names_.size());
    add_outputs(outputs);
    for (const GivenArray& array : plan_.arrays) {
      check_writable(array);
      const compiler::OutputType& own = terms_[targets_.size()];
      targets_.push_back({own.term, array.view, false, own.is_imaginary});
    }
    check_disjoint(plan_.arrays);
    for (const std::uint32_t name : names_) {
      const GivenArray given = inputs_.given(name);
      if (given.view == nullptr) continue;
      if (inputs_.table(name) != nullptr) tables_.push_back(given.view);
      if (are_edge_flags(*given.view)) {
        has_edges_ = true;
      } else {
        plan_.arrays.push_back(given);
      }
    }
    std::ranges::for_each(plan_.arrays, check_alignment);
  }

  Plan run() && {
    check_shapes();
    const auto shape_of = [](const Target& target) -> const Shape& {
      return target.array->shape();
    };
    const bool has_one_shape =
        std::ranges::count(targets_, shape_of(targets_.front()), shape_of) == std::ssize(targets_);
    const bool in_place = settle_overlaps(has_one_shape);
    if (!has_one_shape) std::ranges::stable_sort(targets_, {}, shape_of);

    std::optional<Stages> stages;
    bool can_spread = false;
    if (formula_.expression().reductions > 0) {
      auto types = formula_.types({inputs_.types(), terms_});
      can_spread = types->can_spread;
      stages.emplace(formula_.expression(), *shapes_, std::move(types), terms_);
    }
    PassBuilder builder{plan_, formula_, inputs_, shapes_ ? &*shapes_ : nullptr,
                        can_spread || plan_.is_all_on_device()};
    builder.prepare_inputs(names_);
    if (stages) {
      for (const Stage& stage : stages->all()) builder.add_stage(stage, stages->reads_of(stage));
    }
    std::size_t passes = stages ? stages->all().size() : 0;
    for (auto first = targets_.begin(); first != targets_.end();) {
      const auto last =
          std::ranges::upper_bound(first, targets_.end(), shape_of(*first), {}, shape_of);
      terms_.clear();
      for (const Target& target : std::span{first, last}) terms_.push_back({target.term, {}});
      if (++passes > 1) check_pass_count(formula_.expression(), passes);
      builder.add_outputs({first, last},
                          stages ? stages->reads_of(terms_)
                                 : Reads{has_one_shape ? names_ : formula_.names_needed(terms_)},
                          in_place && targets_.size() > 1);
      first = last;
    }
    builder.close();
    if (can_spread) plan_.joinable = {inputs_.types(), inputs_.cells()};
    return std::move(plan_);
  }

 private:
  void add_outputs(const Outputs& outputs) {
    std::shared_ptr<std::vector<ArrayView>> parts;
    for (const auto& [name, array] : outputs) {
      if (!is_complex(array.dtype())) {
        add_with_mask(plan_.arrays, {name, &array, true});
        continue;
      }
      if (!parts) plan_.output_parts = parts = std::make_shared<std::vector<ArrayView>>();
      parts->reserve(2 * outputs.size());
      plan_.arrays.push_back({name, &parts->emplace_back(array.real().values()), true});
      add_with_mask(plan_.arrays, {name, &parts->emplace_back(array.imag()), true});
    }
  }

  /// An output has a term for its values, or for each of their parts, and one for any mask.
  static std::vector<compiler::OutputType> terms_of(const detail::FormulaState& formula,
                                                    const Outputs& outputs) {
    formula.check_output_count(outputs.size());
    const syntax::Expression& expression = formula.expression();
    std::vector<compiler::OutputType> terms;
    terms.reserve(outputs.size());
    for (const auto& [name, array] : outputs) {
      const syntax::TermId term = formula.find_output(name);
      if (is_complex(array.dtype())) {
        const auto [real, imag] = parts_of(expression, term);
        terms.push_back({real, real_type_of(array.dtype())});
        terms.push_back({.term = imag, .dtype = real_type_of(array.dtype()), .is_imaginary = true});
        if (array.mask() != nullptr)
          terms.push_back({expression.terms[term].operands[1], DType::Bool});
      } else if (array.mask() != nullptr) {
        assert(expression.terms[term].kind == syntax::Term::Kind::Masked);
        terms.push_back({expression.terms[term].operands[0], array.dtype()});
        terms.push_back({expression.terms[term].operands[1], DType::Bool});
      } else if (compiler::is_float(array.dtype()) || !expression.may_be_missing(term)) {
        terms.push_back({term, array.dtype()});
      } else {
        throw Error{ErrorKind::Type,
                    fmt::format("{} may have missing values, which {} cannot hold without a mask",
                                GivenArray{name, &array, true}.label(), name_of(array.dtype())),
                    "fill them with coalesce(..., 0), or take them as NaN in floats"};
      }
    }
    return terms;
  }

  /// The usual call has one shape that every array fits, and then the terms need not be walked.
  void check_shapes() {
    const Shape& first = targets_.front().array->shape();
    const auto fits = [&](const GivenArray& array) {
      if (is_table(array)) return true;
      return array.is_output ? array.view->shape() == first
                             : broadcasts_to(array.view->shape(), first);
    };
    if (formula_.expression().reductions == 0 && !has_edges_ &&
        std::ranges::all_of(plan_.arrays, fits))
      return;

    const TermShapes& shapes = shapes_.emplace(inputs_.shapes_for(terms_));
    for (std::size_t output = 0; output < targets_.size(); ++output) {
      const auto [term, array, is_deferred, is_imaginary] = targets_[output];
      if (broadcasts_to(shapes[term], array->shape())) continue;
      throw Error{
          ErrorKind::Shape,
          fmt::format("{} has the shape {}, but its result has {}{}", plan_.arrays[output].label(),
                      shape_text(array->shape()), shape_text(shapes[term]), shapes.origins(term))};
    }
  }

  /// A row is read before it is written, so an output may be an input, element for element, if one
  /// pass writes them all. Any other that shares memory with an input is deferred. Returns whether
  /// any is written in place.
  bool settle_overlaps(bool has_one_shape) {
    bool in_place = false;
    std::vector<const ArrayView*> views = views_of(plan_.arrays);
    std::vector<ArrayView> unshifted;
    for (const ArrayView*& view : views) {
      if (jumps_of(*view).empty()) continue;
      unshifted.reserve(views.size());
      view = &unshifted.emplace_back(without_jumps(*view));
    }
    for_each_overlap(views, targets_.size(), [&](std::size_t output, std::size_t input) {
      Target& target = targets_[output];
      const GivenArray& read = plan_.arrays[input];
      const bool is_safe = has_one_shape && !is_table(read) && jumps_of(*read.view).empty() &&
                           is_same_elements(*read.view, *target.array);
      (is_safe ? in_place : target.is_deferred) = true;
    });
    return in_place;
  }

  [[nodiscard]] bool is_table(const GivenArray& array) const {
    return std::ranges::count(tables_, array.view) > 0;
  }

  const detail::FormulaState& formula_;
  std::vector<compiler::OutputType> terms_;
  BoundInputs inputs_;
  std::vector<std::uint32_t> names_;
  std::vector<Target> targets_;
  std::vector<const ArrayView*> tables_;
  bool has_edges_ = false;
  std::optional<TermShapes> shapes_;
  Plan plan_;
};

}  // namespace

const detail::FormulaState& copying_formula() {
  return support::once_per_process([] { return detail::FormulaState{"x", {}}; });
}

Plan plan_call(const detail::FormulaState& formula, const Inputs& inputs, const Outputs& outputs) {
  return Planner{LoweredCall{formula, inputs, outputs}, outputs}.run();
}

}  // namespace cuexpr::plan
