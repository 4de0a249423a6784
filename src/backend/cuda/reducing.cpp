#include "backend/cuda/reducing.hpp"

#include <cuexpr/error.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

#include <cuexpr/kernels/launch.hpp>
#include "backend/cuda/device/launching.hpp"
#include "plan/pieces.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Array;
using compiler::Folding;
using compiler::Window;
using kernels::FoldJob;

constexpr std::int64_t cell_bytes = sizeof(compiler::Cell);
constexpr TileShape joining_shape{FoldJob::width, FoldJob::chunks};

std::int64_t parts_in(const Window& window, Folding folding) {
  return folding == Folding::Lines ? window.lines : window.columns;
}

Window folded_once(const Window& window, Folding folding, TileShape shape) {
  const Tiles tiles = choose_tiles(window, folding, shape);
  return window.folded(folding, folding == Folding::Lines ? tiles.down : tiles.across);
}

/// The cells that hold `parts` and all that joining them goes through.
std::int64_t cells_for(Window parts, Folding folding) {
  std::int64_t cells = 0;
  for (; parts_in(parts, folding) > 1; parts = folded_once(parts, folding, joining_shape)) {
    cells += parts.rows();
  }
  return cells;
}

Array cells_at(std::uint64_t address, const Window& window) {
  const std::int64_t line_bytes = window.columns * cell_bytes;
  return {address - window.first_line * line_bytes - window.first_column * cell_bytes,
          cell_bytes,
          false,
          {{window.lines, line_bytes}},
          {{window.columns, cell_bytes}}};
}

/// Partial results, laid out one output after another, on their way to `targets`.
class Joiner {
 public:
  Joiner(const compiler::Program& program, const Window& parts, Folding folding,
         std::vector<Array> targets)
      : program_(program),
        parts_(parts),
        folding_(folding),
        cells_(cells_for(parts, folding)),
        targets_(std::move(targets)) {}

  [[nodiscard]] std::size_t bytes() const { return cells_ * cell_bytes * targets_.size(); }
  void use(void* memory) { memory_ = std::bit_cast<std::uint64_t>(memory); }

  /// Where the parts are to be written, from the given one on.
  [[nodiscard]] std::vector<Array> sources(std::int64_t part = 0) const {
    std::vector<Array> arrays = targets_;
    for (std::size_t output = 0; cells_ > 0 && output < arrays.size(); ++output) {
      Array& array = arrays[output] = cells_at(memory_ + output * cells_ * cell_bytes, parts_);
      array.address =
          folding_ == Folding::Lines ? array.address_at(part, 0) : array.address_at(0, part);
    }
    return arrays;
  }

  void add_launches(Prepared& prepared) const {
    for (std::size_t output = 0; output < targets_.size(); ++output) {
      const compiler::Result& result = program_.typed.results[output];
      if (result.follows) continue;
      std::int64_t done = 0;  // cells of each output that earlier launches have joined
      for (Window parts = parts_; parts_in(parts, folding_) > 1;) {
        const Tiles tiles = choose_tiles(parts, folding_, joining_shape);
        const Window fewer = folded_once(parts, folding_, joining_shape);
        FoldJob job{tiles.tiling, {}, {}, result.fold.value()};
        for (int cell = 0; cell < cells_of(job.fold); ++cell) {
          const std::uint64_t address = memory_ + ((output + cell) * cells_ + done) * cell_bytes;
          const Array target = parts_in(fewer, folding_) > 1
                                   ? cells_at(address + parts.rows() * cell_bytes, fewer)
                                   : targets_[output + cell];
          job.sources[cell] = map_for(cells_at(address, parts), parts);
          job.targets[cell] = map_for(target, fewer);
        }
        done += parts.rows();
        parts = fewer;
        constexpr unsigned warps = 4;
        prepared.launches.push_back({kernels::fold_kernel(job.fold),
                                     static_cast<unsigned>((tiles.count() + warps - 1) / warps),
                                     detail::lanes_in_warp, warps, 0, bytes_of(job)});
      }
    }
  }

 private:
  const compiler::Program& program_;
  Window parts_;
  Folding folding_;
  std::int64_t cells_;
  std::vector<Array> targets_;
  std::uint64_t memory_ = 0;
};

}  // namespace

void add_reduction(Prepared& prepared, const compiler::Program& program,
                   const compiler::Arguments& arguments, const CallOptions& options,
                   TileShape shape,
                   const std::function<void(const compiler::Arguments&)>& add_program) {
  const Folding folding = arguments.folding;
  const auto joiner_for = [&](const Window& window, std::vector<Array> targets) {
    return Joiner{program, folded_once(window, folding, shape), folding, std::move(targets)};
  };
  // A window whose partial results would not fit is cut.
  std::int64_t rows = std::min<std::int64_t>(arguments.window.rows(), detail::most_mapped_rows);
  const auto cut = [&] { return plan::Pieces{arguments.window, folding, rows}; };
  while (joiner_for(cut()[0], arguments.outputs).bytes() > options.working_bytes / 2 &&
         rows > shape.rows()) {
    rows /= 2;
  }
  const plan::Pieces pieces = cut();
  if (arguments.window.folded(folding, pieces.parts()).rows() > detail::most_mapped_rows &&
      pieces.parts() > 1) {
    throw Error{ErrorKind::OutOfMemory, "the reduction's partial results need more working_bytes"};
  }
  Joiner of_pieces{program, arguments.window.folded(folding, pieces.parts()), folding,
                   arguments.outputs};
  of_pieces.use(allocate_for(prepared, of_pieces.bytes(), options));

  compiler::Arguments piece = arguments;
  for (std::int64_t index = 0; index < pieces.size(); ++index) {
    piece.window = pieces[index];
    Joiner of_tiles = joiner_for(piece.window, of_pieces.sources(pieces.part_of(index)));
    of_tiles.use(reuse_for(prepared, prepared.partials, of_tiles.bytes(), options));
    piece.outputs = of_tiles.sources();
    add_program(piece);
    of_tiles.add_launches(prepared);
  }
  of_pieces.add_launches(prepared);
}

}  // namespace cuexpr::cuda
