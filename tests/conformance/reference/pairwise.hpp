#pragma once

#include <bit>
#include <cstddef>
#include <functional>

namespace cuexpr::conformance {

/// Joins `term(first)` and the terms after it, `count` in all and at least one, in the order that
/// the language fixes: the largest power of two that leaves something over, then the rest.
template <class Term, class Join>
double pairwise(std::size_t first, std::size_t count, const Term& term, const Join& join) {
  if (count == 1) return term(first);
  const std::size_t front = std::bit_floor(count - 1);
  return join(pairwise(first, front, term, join),
              pairwise(first + front, count - front, term, join));
}

template <class Term>
double pairwise_sum(std::size_t count, const Term& term) {
  return count == 0 ? 0.0 : pairwise(0, count, term, std::plus{}) + 0.0;
}

}  // namespace cuexpr::conformance
