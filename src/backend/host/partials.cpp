#include "backend/host/partials.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backend/host/strided_runs.hpp"
#include "backend/host/threads.hpp"
#include "plan/merging.hpp"

namespace cuexpr::host {
namespace {

/// The index that a reduction keeps. The cells are ordered by output, then part, then this.
struct KeptIndex {
  explicit KeptIndex(const compiler::Arguments& arguments)
      : is_line(arguments.folding == compiler::Folding::Columns),
        first(is_line ? arguments.window.first_line : arguments.window.first_column),
        count(is_line ? arguments.window.lines : arguments.window.columns) {}

  bool is_line;
  std::int64_t first;
  std::int64_t count;
};

}  // namespace

Partials::Partials(const compiler::Program& program, const compiler::Arguments& arguments,
                   const plan::Pieces& pieces)
    : program_(program), arguments_(arguments), pieces_(pieces) {
  if (arguments.folding == compiler::Folding::None || pieces.parts() == 1) return;
  cells_ = std::make_unique_for_overwrite<compiler::Cell[]>(
      arguments.outputs.size() * pieces.parts() * KeptIndex{arguments}.count);
}

compiler::Array Partials::target(std::size_t output, std::int64_t piece) const {
  if (!cells_) return arguments_.outputs[output];
  constexpr int cell_bytes = sizeof(compiler::Cell);
  const KeptIndex kept{arguments_};
  const compiler::Cell* const part =
      &cells_[(output * pieces_.parts() + pieces_.part_of(piece)) * kept.count];
  compiler::Array array{.address = reinterpret_cast<std::uint64_t>(part) - kept.first * cell_bytes,
                        .element_bytes = cell_bytes,
                        .on_host = true};
  (kept.is_line ? array.lines : array.columns) = {{kept.first + kept.count, cell_bytes}};
  return array;
}

void Partials::join(int threads) {
  if (!cells_) return;
  constexpr std::int64_t strip = 512;
  constexpr std::int64_t cells_for_a_thread = 1 << 16;
  const KeptIndex kept{arguments_};
  const std::int64_t parts = pieces_.parts();
  const std::int64_t outputs = std::ssize(arguments_.outputs);
  const std::int64_t strips = (kept.count - 1) / strip + 1;

  std::atomic<std::int64_t> next_task = 0;
  const auto work = [&](int /*thread*/) {
    for (std::int64_t task = 0; (task = next_task++) < outputs * strips;) {
      const std::int64_t output = task / strips;
      const compiler::Result& result = program_.typed.results[output];
      if (result.follows) continue;
      const std::int64_t first = task % strips * strip;
      const std::int64_t count = std::min(strip, kept.count - first);
      const std::int64_t plane = parts * kept.count;
      compiler::Cell* const cells = &cells_[output * plane + first];
      plan::merge_cells(*result.fold, cells, plane, parts, kept.count, count);

      for (int member = 0; member < cells_of(*result.fold); ++member) {
        const compiler::Array& array = arguments_.outputs[output + member];
        const compiler::Axes& axes = kept.is_line ? array.lines : array.columns;
        for (std::int64_t at = 0; at < count; ++at) {
          std::memcpy(memory_at(array.address + offset_along(axes, kept.first + first + at)),
                      &cells[member * plane + at], sizeof *cells);
        }
      }
    }
  };
  const std::int64_t worthwhile =
      std::min(outputs * strips, outputs * parts * kept.count / cells_for_a_thread);
  run_on_threads(static_cast<int>(std::clamp<std::int64_t>(worthwhile, 1, threads)), work);
}

}  // namespace cuexpr::host
