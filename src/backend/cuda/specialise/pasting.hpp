// Makes a copy of a user's kernel in which each view's call is the formula itself.
//
// The copy starts from the PTX that the user's kernel was built from, so the user's own arithmetic
// keeps its bits, contraction included. Nothing here needs a GPU.
#pragma once

#include <cuexpr/detail/embed/kernel_call.hpp>

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "compiler/codegen/point_code.hpp"

namespace cuexpr::cuda {

/// Where a launch has the id of some functions.
struct PassedView {
  std::size_t parameter = 0;
  std::size_t offset = 0;
  std::uint64_t id = 0;

  bool operator==(const PassedView&) const = default;
};

struct KnownView : PassedView {
  std::shared_ptr<const compiler::PointFunctions> functions;
};

/// Views may be anywhere in a kernel's arguments, so their ids are looked for in every word.
std::vector<PassedView> views_in(const detail::KernelCall& call);
/// Those of them whose owners are alive.
std::vector<KnownView> known_views_in(const detail::KernelCall& call);

/// The PTX of `kernel` and what it uses, without a module's first lines. It serves any launch that
/// has these views in these places. Throws an Error that says why, if there can be no such copy.
std::string paste_formulas(std::string_view kept_ptx, const std::string& kernel,
                           std::span<const KnownView> views, const std::stop_token& stop = {});

}  // namespace cuexpr::cuda
