// What each operation makes of complex numbers, as formulas of their parts.
#pragma once

#include <cstdint>

#include "syntax/definitions.hpp"

namespace cuexpr::plan {

/// Its parameters are the operands, which are all complex and of one type. Null if the operation
/// takes no complex numbers.
const syntax::Definition* complex_meaning_of(detail::Op op);

/// A product of complex numbers is made of three reductions: the product of their moduli, and the
/// sums of their angles' quarter turns and of what is left. So factors on the axes stay exact.
enum class ProductStep : std::uint8_t { Modulus, Turns, Rest, Finish };

/// The first three take a factor. `Finish` takes the three reductions.
const syntax::Definition& meaning_of(ProductStep step);

}  // namespace cuexpr::plan
