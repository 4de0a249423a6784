#include "plan/merging.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <utility>

namespace cuexpr::plan {
namespace {

/// `Folder::join`, in the formula language.
std::string joined(detail::Fold fold, const std::string& a) {
  switch (fold) {
    using enum detail::Fold;
    case AddIntegers:
    case AddReals: return fmt::format("{0} + later_{0}", a);
    case MultiplyIntegers:
    case MultiplyReals: return fmt::format("{0} * later_{0}", a);
    case MaxOfNumbers: return fmt::format("fmax({0}, later_{0})", a);
    default: return fmt::format("max({0}, later_{0})", a);
  }
}

/// `Moments::join` of the first three arrays, in the formula language.
constexpr auto joined_moments =
    "total = part0 + later_part0; share = later_part0/total; gap = later_part1 - part1;"
    "pick(own, later, both) = later_part0 == 0 ? own : part0 == 0 ? later : both;"
    "part2 = pick(part2, later_part2, part2 + later_part2 + gap*gap*(part0*share));"
    "part1 = pick(part1, later_part1, part1 + gap*share); part0 = total;";

/// Calls `join(left, right)` with the offsets of each two runs, in the order of the tree.
template <class Join>
void for_each_merge(std::int64_t parts, std::int64_t pitch, const Join& join) {
  for (std::int64_t gap = 1; gap < parts; gap *= 2) {
    for (std::int64_t part = 0; part + gap < parts; part += 2 * gap)
      join(part * pitch, (part + gap) * pitch);
  }
}

template <class Record>
void merge_records(compiler::Cell* cells, std::int64_t plane, std::int64_t parts,
                   std::int64_t pitch, std::int64_t count) {
  const auto read = [=](std::int64_t at) {
    return Record::from_cells([=](int member) { return cells[at + member * plane]; });
  };
  for_each_merge(parts, pitch, [=](std::int64_t left, std::int64_t right) {
    for (std::int64_t at = 0; at < count; ++at) {
      const Record both = Record::join(read(left + at), read(right + at));
      for (int member = 0; member < Record::cells; ++member)
        cells[left + at + member * plane] = both.cell(member);
    }
  });
}

}  // namespace

void merge_cells(detail::Fold fold, compiler::Cell* cells, std::int64_t plane, std::int64_t parts,
                 std::int64_t pitch, std::int64_t count) {
  if (gives_record(fold)) {
    return detail::visit_record(fold, [=]<class Record>(Record) {
      merge_records<Record>(cells, plane, parts, pitch, count);
    });
  }
  detail::visit_fold(fold, [=](auto folder) {
    for_each_merge(parts, pitch, [=](std::int64_t left, std::int64_t right) {
      for (std::int64_t at = 0; at < count; ++at)
        cells[left + at] = folder.join(cells[left + at], cells[right + at]);
    });
  });
}

std::size_t split_for_merging(std::span<const std::int64_t> lengths) {
  // The tree's branches part at the roundest index. Among equals, the middle keeps it shallow.
  std::pair<int, std::int64_t> best{-1, 0};
  std::size_t split = 1;
  std::uint64_t edge = 0;
  for (std::size_t count = 1; count < lengths.size(); ++count) {
    edge += lengths[count - 1];
    const std::pair<int, std::int64_t> rank{
        std::countr_zero(edge),
        -std::abs(2 * static_cast<std::int64_t>(count) - std::ssize(lengths))};
    if (rank <= best) continue;
    best = rank;
    split = count;
  }
  return split;
}

DType cell_type(detail::Fold fold) { return folds_reals(fold) ? DType::Float64 : DType::Int64; }

std::string partial_name(std::size_t index) { return fmt::format("part{}", index); }

std::string merging_folds(std::span<const detail::Fold> folds) {
  std::string text = gives_moments(folds.front()) ? joined_moments : "";
  for (std::size_t index = 0; index < folds.size(); ++index) {
    if (gives_moments(folds[index])) continue;
    text += fmt::format("{} = {};", partial_name(index), joined(folds[index], partial_name(index)));
  }
  return text;
}

std::string merging_positions(std::size_t keys) {
  std::string wins = "false";
  std::string loses = "false";
  std::string greatest;
  for (std::size_t index = 1; index <= keys; ++index) {
    const std::string key = partial_name(index);
    wins += fmt::format(" or beats({0}, later_{0})", key);
    loses += fmt::format(" or beats(later_{0}, {0})", key);
    greatest += fmt::format("{} = {};", key, joined(detail::Fold::MaxOfReals, key));
  }
  return fmt::format(
      "beats(a, b) = a > b or (isnan(a) and not isnan(b));"
      "{0} = ({1}) ? {0} : ({2}) ? later_{0} + shift : min({0}, later_{0} + shift); {3}",
      partial_name(0), wins, loses, greatest);
}

}  // namespace cuexpr::plan
