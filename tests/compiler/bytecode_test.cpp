#include <doctest/doctest.h>
#include <fmt/format.h>
#include <cuexpr/detail/vm/tree_code.hpp>

#include <bit>

#include "compiled.hpp"
#include "compiler/codegen/tree_builder.hpp"

namespace cuexpr::testing {
namespace {

using detail::Action;

std::string balanced_tree(int depth, int& leaves) {  // NOLINT(misc-no-recursion)
  if (depth == 0) return fmt::format("x*{}", ++leaves + 1);
  const std::string left = balanced_tree(depth - 1, leaves);
  return fmt::format("({})/({})", left, balanced_tree(depth - 1, leaves));
}

/// Every one of `count` values is needed both before and after their sum.
std::string all_live(int count, const char* value = "x*{}") {
  std::string text;
  std::string sum = "s = 0";
  std::string product = "; s";
  for (int index = 0; index < count; ++index) {
    text += fmt::format("v{} = {};", index, fmt::format(fmt::runtime(value), index + 2));
    sum += fmt::format("+v{}", index);
    product += fmt::format("*v{}", index);
  }
  return text + sum + product;
}

TEST_CASE("32-bit cells serve when no value is wider") {
  CHECK(compiled("where(x>0, x, 2.5*x)").bytecode.cell_bytes == 4);
  CHECK(compiled("x+1", DType::Int32).bytecode.cell_bytes == 4);
  CHECK(compiled("x > 7", DType::Int32).bytecode.cell_bytes == 4);
  CHECK(compiled("x+1 > 7", DType::Int32).bytecode.cell_bytes == 8);  // the sum must not wrap
  CHECK(compiled("x > 7", DType::UInt8).bytecode.cell_bytes == 4);
  CHECK(compiled("x*x", DType::Float16).bytecode.cell_bytes == 4);
  CHECK(compiled("x*x", DType::Float64, {.dtype = DType::Float32}).bytecode.cell_bytes == 4);
  CHECK(compiled("x*x", DType::Float64).bytecode.cell_bytes == 8);
  CHECK(compiled("x+1", DType::UInt8).bytecode.cell_bytes == 8);
  CHECK(compiled("0.5*(x>0)").bytecode.cell_bytes == 8);
}

TEST_CASE("a chain needs no slot but its input's") {
  CHECK(compiled("exp(sin(x*2+1)*3)-4").bytecode.slots == 1);
}

TEST_CASE("a tree needs slots for its depth, not its size") {
  int leaves = 0;
  CHECK(compiled(balanced_tree(8, leaves)).bytecode.slots <= 9);
}

TEST_CASE("the deeper operand goes first") {
  std::string text = "x";
  for (int level = 2; level < 200; ++level) text = fmt::format("x*{} - ({})", level, text);
  CHECK(compiled(text).bytecode.slots == 2);
}

TEST_CASE("statements that interleave two running values keep their order") {
  std::string text = "p = x; q = y";
  for (int step = 2; step < 200; ++step) text += fmt::format("; t = x*{}; p = p+t; q = q*t", step);
  CHECK(compiled(text + "; p/q").bytecode.slots <= 5);
}

TEST_CASE("values spill only when the slots run out") {
  const compiler::Bytecode fitting = compiled(all_live(compiler::most_slots - 2)).bytecode;
  CHECK(fitting.spills == 0);
  const compiler::Bytecode spilling = compiled(all_live(100, "sin(x*{})")).bytecode;
  CHECK(spilling.slots < compiler::most_slots);
  CHECK(spilling.spills >= 100 - spilling.slots);
  CHECK(count_of(Action::Spill, spilling) <= 100);
  CHECK(count_of(Action::Reload, spilling) <= 100);
}

TEST_CASE("cheap values are computed again rather than spilled") {
  const compiler::Bytecode cheap = compiled(all_live(200, "(x + {})^2")).bytecode;
  const compiler::Bytecode dear = compiled(all_live(200, "sin(x + {})")).bytecode;
  CHECK(cheap.spills < dear.spills / 4);
}

TEST_CASE("a product and a sum share a dispatch") {
  const compiler::Bytecode bytecode = compiled("((2*x+3)*x-4)*x+5").bytecode;
  CHECK(count_of(Action::Pair, bytecode) == 3);
}

TEST_CASE("rare operations share the cold handler") {
  CHECK(count_of(Action::Cold, compiled("sin(x)/sqrt(y)").bytecode) == 0);
  CHECK(count_of(Action::Cold, compiled("gamma(x)+j0(x)").bytecode) == 2);
}

TEST_CASE("trees are cut where a value is shared, and where they grow too deep") {
  const auto records = [](const std::string& text, detail::TreeKind kind) {
    const compiler::Bytecode trees = compiler::build_trees(compiled(text));
    return std::count_if(trees.code.begin() + trees.fetches, trees.code.end(),
                         [&](const detail::Instruction& record) {
                           return std::bit_cast<detail::TreeTag>(record.opcode).kind == kind;
                         });
  };
  CHECK(records("sin(x)*cos(y) + exp(x)/y", detail::TreeKind::ToSlot) == 0);
  CHECK(records("s = sin(x); s/(s+1)", detail::TreeKind::ToSlot) == 1);
  CHECK(records("s = sin(x); s/(s+1)", detail::TreeKind::Compute) == 3);
  std::string chain = "x";
  for (int link = 0; link < 100 * detail::most_tree_depth; ++link) chain += "+1";
  CHECK(records(chain, detail::TreeKind::ToSlot) == 100);
  CHECK(records(all_live(100), detail::TreeKind::ToSpill) >= 100 - compiler::most_slots);
}

TEST_CASE("a program knows the bytes it moves") {
  const compiler::Program program = compiled("x*x + y + k", DType::Float16);
  CHECK(program.bytes_read == 4);
  CHECK(program.bytes_written == 4);
}

}  // namespace
}  // namespace cuexpr::testing
