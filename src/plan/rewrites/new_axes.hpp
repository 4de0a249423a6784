// Gives a term further axes of length 1. The language has no such operation, so the term is copied
// down to its inputs, which are then viewed with those axes.
#pragma once

#include <cuexpr/detail/backward_formula.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "syntax/expression.hpp"

namespace cuexpr::plan {

/// The terms must count their axes from the last. In a set of axes, bit n stands for the axis -1-n.
class NewAxes {
 public:
  explicit NewAxes(syntax::Expression& expression) : expression_(expression) {}

  /// A name without one is a scalar.
  void set_rank(std::uint32_t name, std::size_t rank) { ranks_[name] = rank; }
  syntax::TermId add_input(std::string name, std::size_t rank);

  /// `axes` are those of the result that are new.
  syntax::TermId insert(syntax::TermId root, std::uint32_t axes);

  /// Each comes after its source, if that is a view too.
  std::vector<detail::ViewedInput> views() && { return std::move(views_); }

 private:
  syntax::TermId view(syntax::TermId id, std::uint32_t axes);

  syntax::Expression& expression_;
  std::map<std::uint32_t, std::size_t> ranks_;
  std::map<std::pair<syntax::TermId, std::uint32_t>, syntax::TermId> viewed_;
  std::vector<detail::ViewedInput> views_;
};

}  // namespace cuexpr::plan
