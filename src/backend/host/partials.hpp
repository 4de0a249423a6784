// The partial results of a reduction that threads or staged pieces share out.
#pragma once

#include <cstdint>
#include <memory>

#include "compiler/program.hpp"
#include "plan/pieces.hpp"

namespace cuexpr::host {

/// Holds what the pieces of a reduction give, in host memory, until all can be joined.
class Partials {
 public:
  /// The three must outlive it, and the outputs must be on the host if they are reductions.
  Partials(const compiler::Program& program, const compiler::Arguments& arguments,
           const plan::Pieces& pieces);

  /// Where a piece writes an output. That is the output itself unless the folded index is cut.
  [[nodiscard]] compiler::Array target(std::size_t output, std::int64_t piece) const;

  /// Writes the outputs, once every piece is done.
  void join(int threads);

 private:
  const compiler::Program& program_;
  const compiler::Arguments& arguments_;
  const plan::Pieces& pieces_;
  std::unique_ptr<compiler::Cell[]> cells_;
};

}  // namespace cuexpr::host
