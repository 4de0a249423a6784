// What the planner gives a back end: a call as a list of passes, each a program with its arguments.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "plan/binding/given_arrays.hpp"
#include "plan/shared_program.hpp"

namespace cuexpr::plan {

/// One walk over some rows.
struct Pass {
  std::shared_ptr<const SharedProgram> shared;
  compiler::Arguments arguments;

  [[nodiscard]] const compiler::Program& program() const { return shared->program(); }
  [[nodiscard]] std::int64_t rows() const { return arguments.window.rows(); }
  /// Whether any array is on the host.
  [[nodiscard]] bool touches_host() const;
};

struct Plan {
  /// An array that one pass writes and later ones read.
  struct Temporary {
    std::size_t pass;
    compiler::Argument argument;
    std::size_t offset;
  };

  std::vector<Pass> passes;  ///< In order. None is empty.
  std::vector<GivenArray> arrays;
  std::vector<Temporary> temporaries;  ///< Each use of one.
  std::size_t temporary_bytes = 0;

  /// Gives the temporaries their addresses, in `temporary_bytes` at `memory`.
  void place_temporaries(void* memory, Place place);
  /// Over all passes.
  [[nodiscard]] double rows() const;
  /// The pass that has most to do, or null.
  [[nodiscard]] const Pass* main_pass() const;
};

}  // namespace cuexpr::plan
