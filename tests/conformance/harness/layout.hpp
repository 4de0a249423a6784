// How an array's elements lie in a block of bytes.
#pragma once

#include <cuexpr/array_view.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "conformance/harness/random.hpp"
#include "conformance/reference/number.hpp"

namespace cuexpr::conformance {

struct Layout {
  DType dtype;
  Shape shape;
  Strides strides{};
  std::int64_t start = 0;  ///< Bytes from the block's start to the first element.

  /// The size of the smallest block that holds it.
  [[nodiscard]] std::size_t end() const;
  [[nodiscard]] std::vector<Number> read(std::span<const std::byte> block) const;
  void write(const std::vector<Number>& values, std::span<std::byte> block) const;
  /// Copies the elements' bytes, and none between them, from one block to another.
  void copy(std::span<const std::byte> from, std::span<std::byte> to) const;
};

std::string to_text(const Layout& layout);

/// With `start` and `strides` counted in elements.
Layout layout_in_elements(DType dtype, Shape shape, Strides strides, std::int64_t start = 0);

Layout c_layout(DType dtype, Shape shape);

struct Liberties {
  bool zero_strides = false;
  bool unaligned = false;
};

/// C or Fortran order, or axes that are shuffled, sliced, padded and reversed.
Layout random_layout(Random& random, DType dtype, Shape shape, Liberties liberties);

}  // namespace cuexpr::conformance
