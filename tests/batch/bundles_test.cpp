// The joined programs that a GPU would run, checked without one.
#include "backend/cuda/batch/bundles.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "api/batch/programs.hpp"
#include "compiler/codegen/opcodes.hpp"
#include "random_trees.hpp"

namespace cuexpr::testing {
namespace {

constexpr int shared_slots = 5;

struct Walk {
  std::set<int> written;
  std::vector<std::uint32_t> sums;
};

Walk walk(const cuda::Bundles& bundles, const kernels::Bundle& bundle) {
  Walk walk;
  const auto* at = reinterpret_cast<const detail::Instruction*>(&bundles.code[bundle.code_offset]);
  for (;; ++at) {
    const detail::Action action = compiler::handler_of(at->opcode, 4).action;
    if (action == detail::Action::End) return walk;
    if (at->save != detail::no_slot) walk.written.insert(at->save);
    for (const int slot : {at->load, at->operand, at->second}) {
      REQUIRE((slot <= shared_slots || walk.written.contains(slot)));
    }
    if (action == detail::Action::Cold) {
      walk.written.insert(
          std::bit_cast<detail::ColdCall>(static_cast<std::uint32_t>(at->value)).result);
    }
    if (action == detail::Action::Transfer) {
      walk.sums.push_back(std::bit_cast<detail::TransferCall>(at->value).array);
    }
  }
}

TEST_CASE("each entry is in one bundle, and no two warps write one slot, in any room") {
  std::vector<std::string> texts = suite::RandomTrees{3}.make(500);
  texts.emplace_back("erf(x0*x1) + tan(x2)*erf(x3)");
  const batch::Parsed parsed{texts, {}};
  const std::vector<float> x(8);
  const ArrayView target{x};
  const Inputs inputs{{"x0", x}, {"x1", x}, {"x2", x}, {"x3", x}};
  const std::optional<ArrayView> no_weights;
  const plan::Comparison comparison{target, no_weights};
  const batch::Columns columns{parsed, inputs, &comparison};
  const batch::Programs programs{
      parsed, {batch::Goal::SquaredErrors, DType::Float32, columns.table().types()}, inputs, 2};

  for (const std::size_t count : {1, 7, 501}) {
    std::vector<std::uint32_t> chosen(count);
    std::iota(chosen.begin(), chosen.end(), texts.size() - count);
    const batch::BatchLaunch launch = programs.launch_of(chosen, columns.table().cells(), {}, 2);
    std::vector<const compiler::BatchProgram*> entries;
    entries.reserve(launch.entries.size());
    for (const compiler::BatchProgram& entry : launch.entries) entries.push_back(&entry);

    for (const cuda::BundleRoom room : {cuda::BundleRoom{1, 24}, {1'000, 24}, {1'000, 113}}) {
      const cuda::Bundles bundles = cuda::make_bundles(entries, room, 2);
      CHECK(bundles.slots <= room.most_slots);
      std::multiset<std::uint32_t> outputs;
      for (int group = 0; group < bundles.groups; ++group) {
        std::set<int> taken;
        for (int warp = 0; warp < bundles.warps; ++warp) {
          const kernels::Bundle* bundle = &bundles.starts[(group * bundles.warps) + warp];
          const Walk found = walk(bundles, *bundle);
          for (const int slot : found.written) {
            REQUIRE((slot > shared_slots && slot <= bundles.slots && taken.insert(slot).second));
          }
          for (const std::uint32_t sum : found.sums) {
            REQUIRE((sum >= bundle[0].first_sum && sum < bundle[1].first_sum));
            outputs.insert(bundles.sum_places[sum]);
          }
        }
      }
      std::vector<std::uint32_t> expected(count);
      std::iota(expected.begin(), expected.end(), 0U);
      CHECK(std::ranges::equal(outputs, expected));
    }
  }
}

}  // namespace
}  // namespace cuexpr::testing
