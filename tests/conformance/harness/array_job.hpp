// One call of a formula on arrays of any shape and layout, which may share memory.
#pragma once

#include <cuexpr/device_array.hpp>
#include <cuexpr/formula.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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

  /// Told of each call that has returned.
  using Observer = std::function<void(CallInfo)>;
  /// The same on the CPU and with the first of `strategies`, whose bits the others must give. All
  /// the GPU's arrays are in `arena`, which grows as needed, and its work is on that one's stream.
  Tally check_everywhere(std::span<const Dispatch> strategies, DeviceArray<std::byte>& arena,
                         const Observer& ran);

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

  using Contents = std::vector<std::vector<std::byte>>;  // by block

  Place next_place();
  [[nodiscard]] bool may_be_unaligned(Place place) const {
    return place == Place::Host && !backend_.compiles_source;
  }
  [[nodiscard]] Evaluator evaluate(MathsLibrary library) const;
  void lay_out_outputs(const Evaluator& reference);
  [[nodiscard]] Job description(const CallOptions& call) const;
  [[nodiscard]] CallInfo run(const Job& job, const Formula& compiled, const CallOptions& call,
                             const Evaluator& reference, std::span<void* const> addresses) const;
  /// With an allocation for each block, so that a sanitizer sees their ends.
  [[nodiscard]] Tally check_apart(const Job& job, const Formula& compiled, const CallOptions& call,
                                  const Evaluator& reference, const Observer& ran) const;
  /// With one upload and one download for all strategies.
  std::vector<Contents> run_together(const Job& job, const Formula& compiled,
                                     const Evaluator& reference,
                                     std::span<const Dispatch> strategies,
                                     DeviceArray<std::byte>& arena, const Observer& ran) const;
  Tally compare(const Job& job, Contents after, std::string_view authority,
                const std::function<std::vector<Range>(const Array&)>& expected) const;
  [[nodiscard]] Tally compare(const Job& job, Contents after, std::string_view authority,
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
