#include "backend/cuda/jit/line_source.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "backend/cuda/jit/statements.hpp"

namespace cuexpr::cuda::jit {
namespace {

constexpr auto line_frame = R"(#include <cuexpr/kernels/jit/line_frame.cuh>
using namespace cuexpr::detail;
{functions}struct Shape {{
  static constexpr int members = {members}, run = {run}, tail = {tail}, dealing_room = {dealing_room};
  static constexpr int block_lines = {block_lines}, thread_lines = {thread_lines}, cluster = {cluster};
  static constexpr bool across = {across}, walks = {walks}, cuts_lines = {cuts_lines};
}};
struct alignas(16) Parameter {{ {values}; }};
extern "C" __global__ void {attributes} {name}(const __grid_constant__ Parameter p) {{
  const UInt64* values = p.values + {map_words};
  const LineSeat<Shape> seat{{*reinterpret_cast<const Tiling*>(p.values)}};
{before}#pragma unroll
  for (int nth = 0; nth < Shape::thread_lines; ++nth) {{
{passes}  }}
{after}}}
)";

constexpr auto pass_over_rows = R"(  {{
{before}  for (int step = 0, steps = seat.steps(); step < steps; ++step) {{
{before_step}#pragma unroll
    for (int item = 0; item < Shape::run; ++item) {{
{body}    }}
{after_step}  }}
{after}  }}
)";

constexpr auto pass_over_line = R"(  {{
      constexpr int item = 0;
{body}  }}
)";

/// Numbers the uniform values of several programs, so that those which are always equal are one.
class UniformNumbers {
 public:
  /// For each of the program's, an index into the uniforms of all that were added.
  std::vector<std::uint32_t> add(const compiler::Program& program) {
    const compiler::Graph& graph = program.typed.graph;
    const std::size_t names = program.signature.inputs.size() - program.signature.cuts.size();
    std::vector<std::uint32_t> numbers;
    numbers.reserve(graph.uniforms().size());
    for (const compiler::NodeId id : graph.uniforms()) {
      compiler::Node node = graph[id];
      for (std::size_t place = 0; place < node.inputs().size(); ++place) {
        node.operands[place] = numbers[graph.uniform_index(node.operands[place])];
      }
      // A cut's place among the inputs differs from pass to pass.
      const bool is_cut = node.kind == compiler::Node::Kind::Scalar && node.payload >= names;
      const Key key{node.kind, node.op, node.type, node.operands, node.payload};
      numbers.push_back(is_cut ? count_ : known_.try_emplace(key, count_).first->second);
      ++count_;
    }
    return numbers;
  }

 private:
  using Key = std::tuple<compiler::Node::Kind, detail::Op, detail::Type, compiler::Operands,
                         compiler::Cell>;

  std::map<Key, std::uint32_t> known_;
  std::uint32_t count_ = 0;
};

class LineGenerator {
 public:
  explicit LineGenerator(const LineLayout& layout) : layout_(layout) {}

  void add_pass(const compiler::Program& program, const plan::LineGroup::Member& member) {
    PassText text;
    std::set<std::uint32_t> walked;
    const auto load = [&](const compiler::Node& node, std::uint32_t /*place*/) {
      const std::uint32_t array = member.inputs[node.payload];
      if (!layout_.arrays[array].is_written) (is_walked(array) ? walked : held_).insert(array);
      return fmt::format("a{}.get<{}, {}>(nth, item)", array, static_cast<int>(node.storage),
                         type_name(node.type));
    };
    const std::vector<std::uint32_t> uniforms = uniform_numbers_.add(program);
    text.body = statements_.write(program, load, uniforms);
    for (const std::uint32_t array : walked)
      text.before_step += fmt::format("    a{}.fetch(step);\n", array);
    for (std::size_t output = 0; output < member.outputs.size(); ++output) {
      const compiler::Result& result = program.typed.results[output];
      if (result.follows) continue;
      const std::uint32_t array = member.outputs[output];
      result.fold ? add_fold(text, program, result, array) : add_store(text, result, array);
    }
    using fmt::arg;
    passes_ += fmt::format(fmt::runtime(member.is_per_line ? pass_over_line : pass_over_rows),
                           arg("before", text.before), arg("before_step", text.before_step),
                           arg("body", text.body), arg("after_step", text.after_step),
                           arg("after", text.after));
  }

  KernelSource finish() && {
    std::string before;
    std::string after;
    std::size_t map_bytes = sizeof(detail::Tiling);
    for (std::uint32_t index = 0; index < layout_.arrays.size(); ++index) {
      const LineLayout::Array& array = layout_.arrays[index];
      source_.mapped.push_back({compiler::Argument::Kind::Input, index});
      map_bytes += sizeof(detail::ArrayMap) +
                   (array.line_digits + array.column_digits) * sizeof(detail::MapAxis);
      before += fmt::format("  LineArray<Shape, {0}, {1}, {2}, {3}, {4}> a{0}{{seat}};\n", index,
                            static_cast<int>(array.access), array.element_bytes, array.line_digits,
                            array.column_digits);
      if (array.is_stored && !is_walked(index)) after += fmt::format("  a{}.store(0);\n", index);
    }
    for (const std::uint32_t array : held_) before += fmt::format("  a{}.fetch(0);\n", array);
    for (const std::uint32_t array : held_) before += fmt::format("  a{}.deal();\n", array);

    source_.map_words = map_bytes / sizeof(compiler::Cell);
    source_.threads = layout_.members * layout_.block_lines;
    if (layout_.cluster > 1) source_.shared_bytes = layout_.block_dealing_room();
    using fmt::arg;
    source_.text = fmt::format(
        fmt::runtime(line_frame), arg("functions", statements_.functions()),
        arg("members", layout_.members), arg("run", layout_.run), arg("tail", layout_.tail),
        arg("dealing_room", layout_.dealing_room()), arg("block_lines", layout_.block_lines),
        arg("thread_lines", layout_.thread_lines), arg("across", layout_.across),
        arg("cluster", layout_.cluster), arg("walks", layout_.walks),
        arg("cuts_lines", layout_.cuts_lines), arg("values", statements_.declaration_of_values()),
        arg("attributes", attributes()), arg("name", kernel_name),
        arg("map_words", source_.map_words), arg("before", before), arg("passes", passes_),
        arg("after", after));
    return std::move(source_);
  }

 private:
  struct PassText {
    std::string before;
    std::string before_step;
    std::string body;
    std::string after_step;
    std::string after;
  };

  [[nodiscard]] std::string attributes() const {
    std::string text = fmt::format("__launch_bounds__({}", source_.threads);
    text += layout_.resident_blocks ? fmt::format(", {})", *layout_.resident_blocks) : ")";
    if (layout_.cluster > 1) text += fmt::format(" __cluster_dims__({}, 1, 1)", layout_.cluster);
    return text;
  }

  [[nodiscard]] bool is_walked(std::uint32_t array) const {
    return layout_.walks && layout_.arrays[array].access != detail::Access::PerLine;
  }

  void add_store(PassText& text, const compiler::Result& result, std::uint32_t array) {
    text.body += fmt::format("      a{}.set<{}>(nth, item, {});\n", array,
                             static_cast<int>(result.storage), statements_.operand(result.node));
    if (is_walked(array)) text.after_step += fmt::format("    a{}.store(step);\n", array);
  }

  void add_fold(PassText& text, const compiler::Program& program, const compiler::Result& result,
                std::uint32_t array) {
    const bool is_narrow = bytes_of(program.typed.graph.type_of(result.node)) == 4;
    text.before += fmt::format(
        "  using Fold{0} = LineFold<Shape, {1}, {2}>;\n  Fold{0}::Counter c{0};\n  Fold{0} "
        "f{0}{{c{0}}};\n",
        array, static_cast<int>(*result.fold), is_narrow ? "UInt32" : "UInt64");
    text.body += fmt::format("      f{}.set(item, {});\n", array, statements_.operand(result.node));
    text.after_step += fmt::format("    f{}.end_step(seat, step);\n", array);
    text.after += fmt::format("  f{}.finish(seat);\n", array);
    for (int cell = 0; cell < cells_of(*result.fold); ++cell) {
      text.after += fmt::format("  a{}.set<{}>(nth, 0, f{}.cell({}));\n", array + cell,
                                static_cast<int>(result.storage), array, cell);
    }
  }

  const LineLayout& layout_;
  KernelSource source_;
  Statements statements_{source_};
  UniformNumbers uniform_numbers_;
  std::set<std::uint32_t> held_;  // the inputs that are loaded once
  std::string passes_;
};

}  // namespace

KernelSource generate_line_source(const Programs& programs,
                                  std::span<const plan::LineGroup::Member> members,
                                  const LineLayout& layout) {
  LineGenerator generator{layout};
  for (std::size_t index = 0; index < programs.size(); ++index)
    generator.add_pass(programs[index]->program(), members[index]);
  return std::move(generator).finish();
}

compiler::Arguments line_arguments(const plan::LineGroup& group,
                                   std::span<const plan::Pass> passes) {
  compiler::Arguments arguments{{}, {}, {}, group.window};
  arguments.inputs.reserve(group.arrays.size());
  for (const plan::LineGroup::Array& array : group.arrays) arguments.inputs.push_back(array.layout);
  for (const plan::Pass& pass : passes) {
    arguments.uniforms.insert(arguments.uniforms.end(), pass.arguments.uniforms.begin(),
                              pass.arguments.uniforms.end());
  }
  return arguments;
}

}  // namespace cuexpr::cuda::jit
