// One call of a formula on arrays of any shape and layout, which may share memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/harness/check.hpp"
#include "conformance/harness/layout.hpp"

namespace cuexpr::conformance {

/// Where a GPU back end's arrays are. The CPU's are always on the host.
enum class Placement : std::uint8_t {
  Device,
  Mixed,  ///< Most are on the host, and pass through the least device memory that is allowed.
};

class ArrayJob {
 public:
  ArrayJob(const Backend& backend, std::uint64_t seed, Placement placement = Placement::Device);

  Random& random() { return random_; }

  /// Memory for arrays to share. `values` are repeated to fill `count` elements.
  std::size_t add_block(DType dtype, std::size_t count, const std::vector<Number>& values);
  void add_input(std::string name, std::size_t block, Layout layout);
  void add_output(std::string name, std::size_t block, Layout layout);

  /// In a block of its own, laid out at random. `values` are repeated to fill it.
  void add_input(std::string name, DType dtype, Shape shape, const std::vector<Number>& values);
  /// The same, by default with the result's type and shape.
  void add_output(std::string name, std::optional<DType> dtype = {},
                  std::optional<Shape> shape = {});

  /// Compares each output's type, shape and values with the reference, which sees the inputs as
  /// they were before the call, and checks that no other byte of any block has changed.
  Tally check();

  std::string formula;
  FormulaOptions options;
  std::vector<Argument> scalars;

 private:
  struct Block {
    Place place;
    std::vector<std::byte> bytes;
  };
  struct Array {
    std::string name;
    std::size_t block;
    Layout layout;
  };
  struct FreeOutput {
    std::string name;
    std::optional<DType> dtype;
    std::optional<Shape> shape;
  };

  Place next_place();
  [[nodiscard]] Evaluator evaluate() const;
  void lay_out(const FreeOutput& output, const Column& column);
  [[nodiscard]] Job description(const CallOptions& call) const;
  [[nodiscard]] std::vector<Block> run(const Job& job, const CallOptions& call,
                                       const Evaluator& reference) const;

  const Backend& backend_;
  std::uint64_t seed_;
  Placement placement_;
  Random random_;
  std::vector<Block> blocks_;
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
  std::vector<FreeOutput> free_outputs_;
};

/// On every back end, checks its share of `count` jobs, each of which `fill` makes from its index.
void check_jobs(std::size_t count, Placement placement,
                const std::function<void(ArrayJob&, std::size_t index)>& fill);

}  // namespace cuexpr::conformance
