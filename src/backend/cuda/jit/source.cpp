#include "backend/cuda/jit/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "backend/cuda/jit/statements.hpp"
#include "compiler/types/promotion.hpp"

namespace cuexpr::cuda::jit {
namespace {

using compiler::Argument;
using compiler::Node;

constexpr auto frame = R"(#include <cuexpr/kernels/jit/frame.cuh>
using namespace cuexpr::detail;
{functions}struct Formula {{
  template <int Width>
  static __device__ __forceinline__ void run(const UInt64* values, Int64 row) {{
{before}#pragma unroll
    for (int item = 0; item < Width; ++item) {{
{body}    }}
{after}  }}
}};
struct Parameter {{ Int64 rows; UInt64 aligned; {values}; }};
extern "C" __global__ void __launch_bounds__({block}) {name}(const __grid_constant__ Parameter p) {{
  run_formula<Formula, {width}, {block}>(p.values, p.rows, p.aligned != 0);
}}
)";

constexpr auto mapped_frame = R"(#include <cuexpr/kernels/jit/{header}_frame.cuh>
using namespace cuexpr::detail;
{functions}struct alignas(16) Parameter {{ {values}; }};
extern "C" __global__ void __launch_bounds__({block}) {name}(const __grid_constant__ Parameter p) {{
  constexpr int Width = {width}, Chunks = {chunks};
  const UInt64* values = p.values + {map_words};
  {tile} tile{{*reinterpret_cast<const Tiling*>(p.values), {block}}};
  {loop}{{
{before}#pragma unroll
  for (int chunk = 0; chunk < Chunks; ++chunk) {{
#pragma unroll
    for (int item = 0; item < Width; ++item) {{
{body}    }}
  }}
{after}  }}
}}
)";
// A thread of that kernel finds its place once for all its rows, so it takes more of them, as far
// as its registers and a short compile allow.
constexpr int most_mapped_width = 4;
constexpr int most_mapped_chunks = 4;
constexpr std::int64_t most_cost_of_chunks = 800;
constexpr std::size_t most_arrays_times_chunks = 16;
constexpr int most_held_bytes = 160;
// More would waste a short stretch, such as the one column at an edge.
constexpr int stencil_chunks = 2;

class Generator {
 public:
  explicit Generator(const compiler::Program& program)
      : program_(program),
        is_mapped_(!program.bytecode.mapped.empty()),
        is_stencil_(is_mapped_ && program.signature.is_stencil) {}

  KernelSource run() && {
    body_ = statements_.write(
        program_, [this](const Node& node, std::uint32_t place) { return load(node, place); });
    for (std::uint32_t output = 0; output < program_.typed.results.size(); ++output) store(output);
    if (is_mapped_ && !transposes() && !is_stencil_) {
      load_plain();
      load_pairs();
    }
    load_each();

    int& width = source_.shape.width;
    width = detail::packet_bytes / widest_element_;
    if (is_mapped_) width = std::min(width, most_mapped_width);
    while (width > 1 && width * program_.cost > most_unrolled_cost) width /= 2;
    if (is_mapped_) settle_maps();
    TileShape rows = source_.shape;  // of one thread
    std::string header = "mapped";
    std::string tile = "const MappedTile<Width, Chunks>";
    if (transposes()) {
      rows = {1, transposed_run};
      source_.shape = {1, transposed_run / detail::lanes_in_warp};
      source_.threads = block_size / 2;
      source_.walk = KernelSource::Walk::Transposed;
      header = "transposed";
      tile = "const TransposedTile<Width, Chunks>";
    } else if (is_stencil_) {
      rows = {1, stencil_chunks};
      source_.walk = KernelSource::Walk::Stencil;
      header = "stencil";
      tile = fmt::format("StencilWalk<Chunks, {}>", source_.mapped.size());
    }
    using fmt::arg;
    source_.text = fmt::format(
        fmt::runtime(is_mapped_ ? mapped_frame : frame), arg("functions", statements_.functions()),
        arg("before", before_), arg("body", body_), arg("after", after_),
        arg("values", statements_.declaration_of_values()), arg("block", source_.threads),
        arg("name", kernel_name), arg("width", rows.width), arg("chunks", rows.chunks),
        arg("header", header), arg("tile", tile),
        arg("loop", is_stencil_ ? "while (tile.next()) " : ""),
        arg("map_words", source_.map_words));
    return std::move(source_);
  }

 private:
  struct MappedLoad {
    std::string name;
    std::size_t map;
  };

  /// A thread then holds a long run of each input, as far as registers and a short compile allow.
  [[nodiscard]] bool transposes() const {
    constexpr int most_row_bytes = 24;
    return program_.signature.has_period && program_.bytes_read <= most_row_bytes &&
           transposed_run * program_.cost <= most_unrolled_cost;
  }

  void settle_maps() {
    int& chunks = source_.shape.chunks = most_mapped_chunks;
    // Masks are narrow, and the inputs' registers are free again for the outputs.
    const auto has_registers = [&] {
      const std::size_t arrays = chunks * (source_.mapped.size() - pairs_);
      const int bytes = chunks * source_.shape.width * std::max(program_.bytes_read, output_bytes_);
      return arrays <= most_arrays_times_chunks ||
             (arrays <= 2 * most_arrays_times_chunks && bytes <= most_held_bytes);
    };
    while (chunks > 1 &&
           (!has_registers() ||
            std::int64_t{chunks} * source_.shape.width * program_.cost > most_cost_of_chunks)) {
      chunks /= 2;
    }
    source_.map_words = (sizeof(detail::Tiling) + source_.mapped.size() * sizeof(detail::ArrayMap) +
                         program_.signature.most_digits * sizeof(detail::MapAxis)) /
                        sizeof(compiler::Cell);
  }

  /// A thread's elements of an array, in the chunk at hand.
  [[nodiscard]] std::string elements(const std::string& name) const {
    return is_mapped_ ? name + "[chunk]" : name;
  }

  std::string load(const Node& node, std::uint32_t place) {
    const std::string name = fmt::format("in{}", place);
    declare(name, node.storage);
    const Argument array{Argument::Kind::Input, static_cast<std::uint32_t>(node.payload)};
    if (is_mapped_) {
      mapped_loads_.emplace(std::pair{array.index, node.storage}, MappedLoad{name, map_of(array)});
    } else {
      before_ += fmt::format("    {}.load({}, row);\n", name, statements_.value_of(array));
    }
    return fmt::format("{}.template get<{}>(item)", elements(name), type_name(node.type));
  }

  // These two take the loads that they write out of `mapped_loads_`.

  void load_plain() {
    std::vector<std::string> names;
    std::vector<std::size_t> maps;
    std::erase_if(mapped_loads_, [&](const auto& entry) {
      const auto& [input, load] = entry;
      if (program_.signature.inputs[input.first].mapped) return false;
      names.push_back(load.name);
      maps.push_back(load.map);
      return true;
    });
    if (names.empty()) return;
    before_ +=
        fmt::format("  tile.load_plain<{}>({});\n", fmt::join(maps, ", "), fmt::join(names, ", "));
  }

  /// The two parts of a complex array go together, so that the accesses are wide.
  void load_pairs() {
    for (const auto& [imag, real] : program_.typed.real_parts) {
      const auto second = mapped_loads_.lower_bound({imag, {}});
      if (second == mapped_loads_.end() || second->first.first != imag) continue;
      const auto first = mapped_loads_.find({real, second->first.second});
      if (first == mapped_loads_.end()) continue;
      before_ += fmt::format("  tile.load({}, {}, {}, {});\n", first->second.name,
                             first->second.map, second->second.name, second->second.map);
      note_pair(first->first.second);
      mapped_loads_.erase(first);
      mapped_loads_.erase(second);
    }
  }

  void load_each() {
    std::multimap<std::size_t, std::string> in_order;
    for (const auto& [input, load] : mapped_loads_) {
      const compiler::InputType& type = program_.signature.inputs[input.first];
      const bool is_rolled = type.jumps && !transposes() && !is_stencil_;
      const char* way = is_stencil_ && type.repeats ? "_repeated" : is_rolled ? "_rolled" : "";
      in_order.emplace(load.map, fmt::format("  tile.load{}({}, {});\n", way, load.name, load.map));
    }
    for (const auto& [map, statement] : in_order) before_ += statement;
  }

  void note_pair(detail::Storage storage) {
    widest_element_ = std::max(widest_element_, 2 * compiler::element_bytes(storage));
    ++pairs_;
  }

  void store(std::uint32_t output) {
    const compiler::Result& result = program_.typed.results[output];
    if (result.follows) return;
    const std::vector<compiler::OutputType>& outputs = program_.signature.outputs;
    const std::string name = fmt::format("out{}", output);
    const Argument array{Argument::Kind::Output, output};
    const bool is_narrow = bytes_of(program_.typed.graph.type_of(result.node)) == 4;
    output_bytes_ += is_narrow ? 4 : 8;
    declare(name, result.fold && is_narrow ? detail::Storage::Bits32 : result.storage);
    body_ +=
        fmt::format("      {}.set(item, {});\n", elements(name), statements_.operand(result.node));
    if (result.fold) {
      after_ += fmt::format("  tile.reduce<{}>({}, {});\n", static_cast<int>(*result.fold), name,
                            map_of(array));
      for (int cell = 1; cell < cells_of(*result.fold); ++cell) map_of({array.kind, output + cell});
    } else if (is_mapped_ && !is_stencil_ && outputs[output].is_imaginary) {
      const std::size_t real = map_of({array.kind, output - 1});
      after_ +=
          fmt::format("  tile.store(out{}, {}, {}, {});\n", output - 1, real, name, map_of(array));
      note_pair(result.storage);
    } else if (is_mapped_) {
      if (!is_stencil_ && output + 1 < outputs.size() && outputs[output + 1].is_imaginary) return;
      after_ += fmt::format("  tile.store({}, {});\n", name, map_of(array));
    } else {
      after_ += fmt::format("    {}.store({}, row);\n", name, statements_.value_of(array));
    }
  }

  /// An input that is loaded in two types has one map.
  std::size_t map_of(Argument array) {
    const auto [place, is_new] =
        maps_.try_emplace({array.kind, array.index}, source_.mapped.size());
    if (is_new) source_.mapped.push_back(array);
    return place->second;
  }

  void declare(const std::string& name, detail::Storage storage) {
    widest_element_ = std::max(widest_element_, compiler::element_bytes(storage));
    before_ += fmt::format("    Elements<{}, Width> {}{};\n", static_cast<int>(storage), name,
                           is_mapped_ ? "[Chunks]" : "");
  }

  const compiler::Program& program_;
  bool is_mapped_;
  bool is_stencil_;
  KernelSource source_;
  Statements statements_{source_};
  std::string before_;
  std::string body_;
  std::string after_;
  std::map<std::pair<Argument::Kind, std::uint32_t>, std::size_t> maps_;
  std::multimap<std::pair<std::uint32_t, detail::Storage>, MappedLoad> mapped_loads_;  // by input
  std::size_t pairs_ = 0;
  int widest_element_ = 1;
  int output_bytes_ = 0;  // of a row, in registers
};

}  // namespace

KernelSource generate_source(const compiler::Program& program) { return Generator{program}.run(); }

}  // namespace cuexpr::cuda::jit
