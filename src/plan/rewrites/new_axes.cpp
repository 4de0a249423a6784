#include "plan/rewrites/new_axes.hpp"

#include <fmt/format.h>

#include <bit>
#include <ranges>

#include "syntax/limits.hpp"

namespace cuexpr::plan {
namespace {

using syntax::Term;
using syntax::TermId;

/// Moves each of `axes` to where it is once the `inserted` ones are among them.
std::uint32_t moved(std::uint32_t axes, std::uint32_t inserted) {
  std::uint32_t result = 0;
  for (std::uint32_t bit = 1; bit != 0 && axes != 0; bit <<= 1U) {
    if ((inserted & bit) != 0) continue;
    if ((axes & 1U) != 0) result |= bit;
    axes >>= 1U;
  }
  return result;
}

/// A term as it is with further axes, and those that its first operand needs for that.
struct Widened {
  syntax::Along along;
  std::uint32_t of_operand;
};

Widened widened(const Term& term, std::uint32_t axes) {
  const std::uint32_t reduced = term.along.from_last;
  const bool reduces = !term.is_shift() && term.kind != Term::Kind::Operation;
  if (reduced == 0) return {term.along, reduces && term.kind != Term::Kind::Alias ? 0 : axes};
  if (!reduces || term.along.keepdims)
    return {{.from_last = moved(reduced, axes), .keepdims = term.along.keepdims}, axes};
  if (axes == reduced) return {term.along.aligned(), 0};

  Widened result{{}, 0};
  std::uint32_t left = reduced;
  for (std::uint32_t bit = 1; bit != 0; bit <<= 1U) {
    if ((left & 1U) != 0) {
      result.along.from_last |= bit;
      left >>= 1U;
      continue;
    }
    if ((axes & 1U) != 0) result.of_operand |= bit;
    if ((axes & 1U) == 0) left >>= 1U;
    axes >>= 1U;
  }
  return result;
}

}  // namespace

TermId NewAxes::add_input(std::string name, std::size_t rank) {
  ranks_[expression_.names.size()] = rank;
  return expression_.add_name(std::move(name));
}

TermId NewAxes::insert(TermId root, std::uint32_t axes) {
  // An Outcome has the shape of its Reduction and of its count.
  const auto needed_by = [](const Term& term, std::uint32_t own) {
    return term.kind == Term::Kind::Outcome ? own : widened(term, own).of_operand;
  };
  std::map<std::pair<TermId, std::uint32_t>, TermId> copies{{{root, axes}, root}};
  for (auto at = copies.end(); at != copies.begin();) {
    const auto [id, own] = (--at)->first;
    const Term& term = expression_.terms[id];
    if (own == 0) continue;
    for (const TermId operand : term.inputs())
      copies.try_emplace({operand, needed_by(term, own)}, operand);
  }
  for (auto& [key, copy] : copies) {
    const auto [id, own] = key;
    const Term term = expression_.terms[id];
    if (own == 0 || term.kind == Term::Kind::Literal) continue;
    if (term.kind == Term::Kind::Name) {
      copy = view(id, own);
      continue;
    }
    Term changed = term;
    changed.along = widened(term, own).along;
    for (TermId& operand : std::span{changed.operands}.first(term.inputs().size()))
      operand = copies.at({operand, needed_by(term, own)});
    copy = expression_.add(changed);
  }
  return copies.at({root, axes});
}

TermId NewAxes::view(TermId id, std::uint32_t axes) {
  const std::uint32_t name = expression_.terms[id].operands[0];
  const std::size_t rank = ranks_[name];
  // Leading axes of 1 make no difference.
  const int new_rank = std::bit_width(moved(rank == 0 ? 0 : 1U << (rank - 1), axes));
  if (std::cmp_less_equal(new_rank, rank)) return id;
  axes &= ~0U >> (limits::dimensions - new_rank);
  const auto [place, is_new] = viewed_.try_emplace({id, axes});
  if (!is_new) return place->second;

  detail::ViewedInput& input = views_.emplace_back();
  input.name = fmt::format("`view {}`", expression_.names.size());
  input.source = expression_.names[name].name;
  for (int back = new_rank; back-- > 0;) input.is_new.push_back((axes >> back & 1U) != 0);
  return place->second = add_input(input.name, new_rank);
}

}  // namespace cuexpr::plan
