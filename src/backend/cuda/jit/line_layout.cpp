#include "backend/cuda/jit/line_layout.hpp"

#include <cuexpr/detail/vm/mapping.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "backend/cuda/jit/statements.hpp"

namespace cuexpr::cuda::jit {
namespace {

using detail::Access;
using detail::lanes_in_warp;

constexpr int usual_threads = 128;
constexpr int bytes_in_run = 64;
/// The shared memory that every GPU gives a block, less the room for its folds.
constexpr int most_static_bytes = 46 << 10;
/// What every GPU with clusters gives a block that asks.
constexpr int most_dynamic_bytes = 96 << 10;
/// A walk's counter has 24 levels.
constexpr std::int64_t longest_line = std::int64_t{1} << 24U;

std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }
int round_up(std::int64_t count, int size) {
  return static_cast<int>(divide_up(count, size) * size);
}
int power_of_two_from(std::int64_t count) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(count));
}

/// Whether it has an element of its own for each row.
bool is_full(const compiler::Array& array) {
  return !array.lines.empty() && !array.columns.empty();
}

bool has_adjacent_columns(const compiler::Array& array) {
  return array.columns.size() == 1 && array.columns[0].stride == array.element_bytes;
}

class LayoutChooser {
 public:
  LayoutChooser(const plan::LineGroup& group, std::span<const plan::Pass> passes,
                bool (*has_clusters)())
      : group_(group), length_(group.window.columns), has_clusters_(has_clusters) {
    for (std::size_t index = 0; index < passes.size(); ++index) {
      cost_ += passes[index].program().cost;
      folds_moments_ |= passes[index].program().folds_moments;
      sweeps_ += group.members[index].is_per_line ? 0 : 1;
      folds_ |= passes[index].arguments.folding != compiler::Folding::None;
    }
    for (const plan::LineGroup::Array& array : group.arrays) {
      const bool is_wider =
          widest_ == nullptr || array.layout.element_bytes > widest_->element_bytes;
      if (is_full(array.layout) && is_wider) widest_ = &array.layout;
    }
  }

  std::optional<LineLayout> run() && {
    if (group_.window.lines > detail::most_mapped_rows || length_ > longest_line ||
        2 * cost_ > most_unrolled_cost || (!folds_ && has_long_aligned_runs())) {
      return std::nullopt;
    }
    layout_.across = widest_ == nullptr ||
                     std::abs(widest_->lines[0].stride) < std::abs(widest_->columns[0].stride);
    layout_.run = usual_run();
    if (length_ <= 2 * layout_.run) {
      layout_.thread_lines = std::max(layout_.run / static_cast<int>(length_), 1);
      layout_.run = static_cast<int>(length_);
      layout_.block_lines = usual_threads;
    } else if (!(layout_.across ? share_across() : share_along())) {
      return std::nullopt;
    }
    layout_.tail = static_cast<int>(length_ % layout_.run);
    for (const plan::LineGroup::Array& array : group_.arrays) {
      layout_.arrays.push_back({access_to(array.layout), array.layout.element_bytes,
                                static_cast<int>(compiler::inner_digits_of(array.layout.lines)),
                                static_cast<int>(compiler::inner_digits_of(array.layout.columns)),
                                array.is_written, array.is_stored});
    }
    if (layout_.block_dealing_room() >
        (layout_.cluster > 1 ? most_dynamic_bytes : most_static_bytes))
      return std::nullopt;
    return std::move(layout_);
  }

 private:
  /// Then the kernel of a single pass moves whole packets, with no need to deal them out.
  [[nodiscard]] bool has_long_aligned_runs() const {
    return length_ % 512 == 0 &&
           std::ranges::all_of(group_.arrays, [](const plan::LineGroup::Array& array) {
             const compiler::Array& layout = array.layout;
             return !is_full(layout) || (layout.address | layout.lines[0].stride) % 16 == 0;
           });
  }

  /// As many rows as a thread's registers and a short compile allow.
  [[nodiscard]] int usual_run() const {
    int read = 0;
    int written = 0;
    for (const plan::LineGroup::Array& array : group_.arrays) {
      if (array.layout.columns.empty()) continue;
      // What all lines share is soon loaded again, and need not be held.
      (array.is_written ? written : read) +=
          std::max(array.layout.element_bytes, 4) / (is_full(array.layout) ? 1 : 4);
    }
    int run = 16;
    while (run > 4 && 2 * run * std::max(read, written) > 3 * bytes_in_run) run /= 2;
    // Longer runs need fewer joins between threads, which counts where those are most of the work.
    if (!layout_.across && (written == 0 || folds_moments_) && length_ > run) run *= 2;
    while (run > 2 && run * cost_ > most_unrolled_cost) run /= 2;
    return run;
  }

  [[nodiscard]] bool share_along() {
    constexpr int most_threads = 640;
    // Dealing leaves a gap after every eight packets.
    constexpr int most_line_bytes = most_static_bytes / 9 * 8;
    if (folds_ && length_ > std::int64_t{most_threads} * layout_.run && layout_.run < 16)
      layout_.run *= 2;
    std::int64_t runs = divide_up(length_, layout_.run);
    if (!folds_ && runs > usual_threads) {
      layout_.cuts_lines = true;
      runs = divide_up(runs, divide_up(runs, usual_threads));
    }
    if (runs > most_threads || (folds_ && length_ * widest_->element_bytes > most_line_bytes))
      return share_in_cluster();
    layout_.members =
        runs <= lanes_in_warp ? power_of_two_from(runs) : round_up(runs, lanes_in_warp);
    layout_.block_lines = std::max(usual_threads / layout_.members, 1);
    return true;
  }

  /// It pays only if the passes would otherwise read the line again.
  [[nodiscard]] bool share_in_cluster() {
    constexpr int most_blocks = 8;  // that every such GPU allows
    constexpr int most_threads = 512;
    if (sweeps_ == 1 || !has_clusters_()) return false;
    if (layout_.run == 16 && widest_->element_bytes <= 4 && 32 * cost_ <= most_unrolled_cost)
      layout_.run = 32;
    const std::int64_t runs = divide_up(length_, layout_.run);
    if (runs > std::int64_t{most_blocks} * most_threads) return false;
    layout_.members =
        std::max(round_up(divide_up(runs, most_blocks), lanes_in_warp), usual_threads);
    layout_.cluster = static_cast<int>(divide_up(runs, layout_.members));
    layout_.cuts_lines = true;
    // Left to itself, the compiler gives 64-bit rows so many registers that few blocks would run.
    if (widest_->element_bytes == 8) layout_.resident_blocks = most_threads / layout_.members;
    return true;
  }

  [[nodiscard]] bool share_across() {
    constexpr int most_members = 64;  // a block then has 8 lines, which fill a sector of memory
    constexpr int most_threads = 512;
    constexpr std::int64_t enough_threads = 1 << 17;
    std::int64_t members = divide_up(length_, layout_.run);
    layout_.walks = members > most_members || sweeps_ == 1 || widest_ == nullptr;
    if (layout_.walks) {
      const std::int64_t wanted = power_of_two_from(divide_up(enough_threads, group_.window.lines));
      if (wanted > 4 * most_members && members > most_members) return false;
      const std::int64_t range =
          power_of_two_from(divide_up(length_, std::min<std::int64_t>(wanted, most_members)));
      members = divide_up(length_, std::max<std::int64_t>(range, layout_.run));
    }
    const int rounded = power_of_two_from(members);
    layout_.block_lines =
        std::clamp(lanes_in_warp, usual_threads / rounded, most_threads / rounded);
    layout_.members = round_up(members, std::max(lanes_in_warp / layout_.block_lines, 1));
    return true;
  }

  [[nodiscard]] Access access_to(const compiler::Array& array) const {
    if (array.columns.empty()) return Access::PerLine;
    const Access own = has_adjacent_columns(array) ? Access::OwnAdjacent : Access::Own;
    if (layout_.across) return own;
    const bool has_no_gaps =
        array.lines.size() == 1 && array.lines[0].stride == length_ * array.element_bytes;
    if (own == Access::OwnAdjacent && (has_no_gaps || layout_.members >= lanes_in_warp)) {
      std::uint64_t edges = array.address | (length_ | layout_.run) * array.element_bytes;
      for (const compiler::Axis& axis : array.lines) edges |= axis.stride;
      return edges % detail::packet_bytes == 0 ? Access::Aligned : Access::Packed;
    }
    return layout_.members >= 4 ? Access::InTurn : own;
  }

  const plan::LineGroup& group_;
  std::int64_t length_;
  bool (*has_clusters_)();
  std::int64_t cost_ = 0;
  int sweeps_ = 0;  // passes that have every row
  bool folds_ = false;
  bool folds_moments_ = false;
  const compiler::Array* widest_ = nullptr;  // of the full arrays, if there is any
  LineLayout layout_;
};

}  // namespace

int LineLayout::dealing_room() const {
  int widest = 0;
  for (const Array& array : arrays) {
    if (array.access >= Access::InTurn) widest = std::max(widest, array.element_bytes);
  }
  return detail::dealing_room(thread_lines * run * widest);
}

int LineLayout::block_dealing_room() const {
  return members * block_lines / lanes_in_warp * dealing_room();
}

int LineLayout::block_columns(std::int64_t length) const {
  return members * (walks ? std::max(power_of_two_from(divide_up(length, members)), run) : run);
}

std::optional<LineLayout> choose_line_layout(const plan::LineGroup& group,
                                             std::span<const plan::Pass> passes,
                                             bool (*has_clusters)()) {
  return LayoutChooser{group, passes, has_clusters}.run();
}

}  // namespace cuexpr::cuda::jit
