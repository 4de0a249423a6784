// Lowers complex numbers: each complex term becomes two real ones, and each complex input two
// views. Later stages see an ordinary formula, in which a complex result is a Complex term.
//
// An operation that takes no complex numbers gets such a term for its operand, which the compiler
// refuses if an output needs it.
#pragma once

#include <span>
#include <vector>

#include "compiler/lowering.hpp"

namespace cuexpr::plan {

/// `is_complex` has a place for each free name. Such a name comes to stand for the real part, and
/// gets a second for the imaginary one. Each of `others` must be real, and is set to the term that
/// now has its value. Throws if the terms become too many.
syntax::Expression split_complex(const compiler::Source& source,
                                 const std::vector<bool>& is_complex,
                                 std::span<syntax::TermId> others = {});

/// The terms of the two parts of an output of a split expression, whether it is complex or not.
std::array<syntax::TermId, 2> parts_of(const syntax::Expression& expression, syntax::TermId output);

}  // namespace cuexpr::plan
