// What the planner gives a back end: a call as a list of passes, each a program with its arguments.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "plan/binding/given_arrays.hpp"
#include "plan/lowered_call.hpp"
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

/// Passes in a row that need nothing but one line at a time. A back end may run them all on each
/// line while it has that line at hand, in place of one pass after another.
struct LineGroup {
  struct Array {
    compiler::Array layout;                ///< Its columns are the axes that are reduced.
    std::optional<std::size_t> temporary;  ///< Its offset, if it is one.
    bool is_written = false;               ///< If the group reads it too, it has one value a line.
    bool is_stored = false;                ///< Whether it is written and needed after the group.
  };
  /// For each input and output of one pass, an index into `arrays`. Scalars have no meaningful one.
  struct Member {
    bool is_per_line = false;  ///< Whether the pass has one row for each line.
    std::vector<std::uint32_t> inputs{};
    std::vector<std::uint32_t> outputs{};

    bool operator==(const Member&) const = default;
  };

  std::size_t first_pass = 0;
  compiler::Window window;
  std::vector<Member> members{};
  std::vector<Array> arrays{};

  [[nodiscard]] std::size_t end_pass() const { return first_pass + members.size(); }
};

struct Plan {
  /// An array that one pass writes and later ones read. A table is given by its uniform.
  struct Temporary {
    std::size_t pass;
    compiler::Argument argument;
    std::size_t offset;
  };

  /// What `join_passes` needs of a call whose reductions can be spread.
  struct Joinable {
    std::vector<compiler::InputType> types;
    std::vector<compiler::Cell> cells;
  };

  std::optional<LoweredCall> call;
  std::shared_ptr<const std::vector<ArrayView>> output_parts;  ///< Of the complex outputs.
  std::vector<Pass> passes;                                    ///< In order. None is empty.
  std::vector<GivenArray> arrays;
  std::vector<Temporary> temporaries;  ///< Each use of one.
  std::size_t temporary_bytes = 0;
  std::vector<LineGroup> line_groups;  ///< In order. A plan with host arrays may go without.
  std::optional<Joinable> joinable;
  /// Whether a look-up may leave a table of integers, so that the positions must be checked first.
  bool has_doubtful_positions = false;

  /// Gives the temporaries their addresses, in `temporary_bytes` at `memory`.
  void place_temporaries(void* memory, Place place);
  [[nodiscard]] bool is_all_on_device() const;
  /// If not, no pass reads host memory, unless the temporaries are placed there.
  [[nodiscard]] bool has_host_inputs() const;
  /// Over all passes.
  [[nodiscard]] double rows() const;
  /// The pass that has most to do, or null.
  [[nodiscard]] const Pass* main_pass() const;
};

}  // namespace cuexpr::plan
