// A call as programs with their arguments.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/cuda/executable.hpp"

namespace cuexpr::plan {

/// One of the caller's arrays.
struct GivenArray {
  std::string_view name;
  const ArrayView* view = nullptr;
  bool is_output = false;
  const char* role = "output";  ///< Of one without a name.

  /// Such as "the input 'x'".
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool is_on_device() const { return view->place() == Place::Device; }
};

void check_alignment(const GivenArray& array);
/// Throws unless each element of `output` can be written.
void check_writable(const GivenArray& output);

/// Throws if any two share memory.
void check_disjoint(std::span<const GivenArray> arrays);

std::vector<const ArrayView*> views_of(std::span<const GivenArray> arrays);

/// One walk over some rows.
struct Pass {
  std::shared_ptr<const cuda::Executable> executable;
  compiler::Arguments arguments;

  [[nodiscard]] const compiler::Program& program() const { return executable->program; }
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
