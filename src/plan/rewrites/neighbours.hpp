// Lowers `shift` and `roll`. The roll of an expression is that expression of rolled inputs, and a
// rolled input is a view with a jump in it. Where a shift has passed the edge is such a view too.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/shapes.hpp"

namespace cuexpr::plan {

/// How far something is rolled along each axis, from the last. It doesn't end in a zero.
using Offsets = std::vector<std::int64_t>;

/// What a call makes of a Roll or an IsInside term.
struct Shift {
  std::size_t axis = 0;  ///< From the last.
  std::int64_t amount = 0;
  /// The same for terms whose operands have the same length along the axis, and 0 if that is 1.
  std::size_t length_class = 0;

  auto operator<=>(const Shift&) const = default;
};

/// Everything about a call that the rewriting depends on. The lengths themselves are no part of it.
struct Shifts {
  std::vector<syntax::TermId> outputs;
  std::map<syntax::TermId, Shift> of_terms{};
  /// For each array that is needed, its rank, and which of its axes have the length 1.
  std::vector<std::uint64_t> shapes{};

  bool operator==(const Shifts&) const = default;
};

/// An input that the rewriting adds: a rolled one, or else flags for the edge of a shift.
struct MovedInput {
  std::string name;  ///< The same in any formula with the same inputs.
  Offsets offsets;
  std::optional<std::uint32_t> source{};  ///< The free name that is rolled.
  syntax::TermId edge = 0;                ///< The IsInside term, before the rewriting.
  /// Flags change once along their axis. A rolled edge takes two such inputs, which differ beyond
  /// it.
  bool is_second = false;
};

struct Unshifted {
  syntax::Expression expression;  ///< It assigns only the outputs.
  std::vector<MovedInput> inputs;
};

/// `amounts` has the value of the second operand of each term that `is_shift`. Throws for an axis
/// that is not there.
Shifts find_shifts(const compiler::Source& source, const TermShapes& shapes,
                   std::span<const compiler::OutputType> outputs,
                   const std::map<syntax::TermId, std::int64_t>& amounts);

/// A distance is settled before anything is computed. Throws if one that the outputs need depends
/// on a name that `is_refused`; `since` ends the message.
void refuse_distances_from(const compiler::Source& source,
                           std::span<const compiler::OutputType> outputs,
                           const std::function<bool(const std::string&)>& is_refused,
                           const char* since);
/// The same for the result, and for parameters, which differ between formulas or between fits.
void refuse_distances_from(const compiler::Source& source, std::span<const std::string> parameters);

/// Throws if the terms or the inputs become too many.
Unshifted remove_shifts(const compiler::Source& source, const TermShapes& shapes,
                        const Shifts& shifts);

/// With its mask. A bitmap is left as it is.
ArrayView rolled(const ArrayView& array, const Offsets& offsets);
/// A view of the same elements as a rolled one, in their own order.
ArrayView without_jumps(const ArrayView& view);

/// The bools of an input without a source. They are a view of `flag_bytes`, on the host.
ArrayView edge_flags(const MovedInput& input, const TermShapes& shapes, const Shifts& shifts);
inline constexpr bool flag_bytes[] = {false, true};

inline bool are_edge_flags(const ArrayView& view) {
  return view.data() == &flag_bytes[0] || view.data() == &flag_bytes[1];
}

}  // namespace cuexpr::plan
