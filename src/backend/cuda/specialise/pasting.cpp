#include "backend/cuda/specialise/pasting.hpp"

#include <cuexpr/detail/embed/point_program.hpp>
#include <cuexpr/detail/ops/math.hpp>
#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/specialise/function_source.hpp"
#include "backend/cuda/specialise/ptx.hpp"
#include "backend/points.hpp"

namespace cuexpr::cuda {
namespace {

using detail::SiteForm;
using Words = std::vector<std::string_view>;

[[noreturn]] void refuse_kernel(const std::string& cause, const std::string& hint = {}) {
  throw Error{ErrorKind::Argument, cause, hint};
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

int number_in(std::string_view word) { return std::stoi(std::string{word}); }

/// Whether the user's flags let the compiler fuse a product into a sum.
bool allows_contraction(const ptx::Module& module) {
  const auto probe = std::ranges::find_if(module.items, [](const ptx::Item& item) {
    return has_text(item.name, "5sites11flags_probe");
  });
  if (probe == module.items.end() || !has_text(probe->text, "div.rn.f32") ||
      !has_text(probe->text, "sqrt.rn.f32")) {
    refuse_kernel("the file is compiled with flags under which its bits could differ",
                  "leave out --use_fast_math, --ftz, --prec-div, --prec-sqrt and --Ofast-compile; "
                  "a formula has an option 'fast' of its own");
  }
  return !has_text(probe->text, "add.rn.f32");
}

/// A copy of the kernel would have its own variables, and its own addresses for functions.
void check_can_be_copied(const ptx::Item& item) {
  if (has_text(item.text, ".callprototype"))
    refuse_kernel("the kernel calls a virtual function, or one by its address");
  const Words words = ptx::words_of(item.head());
  const bool is_variable =
      std::ranges::count(words, ".global") + std::ranges::count(words, ".const") > 0;
  const bool is_compilers = item.name.starts_with('$') || item.name.starts_with("__");
  if (is_variable && (!is_compilers || !has_text(item.text, "="))) {
    refuse_kernel(
        fmt::format("the kernel uses the __device__ or __constant__ variable {}", item.name),
        "pass its value or its address as an argument");
  }
}

/// One call of a view, from its mark.
struct CallSite {
  explicit CallSite(const Words& words)
      : is_done(words[2]),
        id(words[3]),
        bytes(number_in(words[4])),
        form(static_cast<SiteForm>(number_in(words[5]))),
        arguments(number_in(words[6])),
        outputs(number_in(words[7])),
        stride(number_in(words[8])) {}

  [[nodiscard]] bool fits(const compiler::PointFunctions& functions) const {
    if (form == SiteForm::Exact)
      return functions.arguments == arguments && functions.outputs == outputs;
    return form == SiteForm::Memory ||
           (functions.arguments <= arguments && functions.outputs <= outputs);
  }

  std::string_view is_done;
  std::string_view id;
  int bytes;
  SiteForm form;
  int arguments;
  int outputs;
  int stride;
};

class Paster {
 public:
  Paster(std::string_view kept_ptx, const std::string& kernel, std::span<const KnownView> views)
      : module_(ptx::parse(kept_ptx)), kernel_(kernel), views_(views) {
    for (const ptx::Item& item : module_.items) {
      const ptx::Item*& known = by_name_[item.name];
      if (known == nullptr || item.is_definition()) known = &item;
    }
    if (!by_name_.contains(kernel))
      refuse_kernel("the kernel is not defined in the file that launches it");
  }

  std::string run(std::string_view target, const std::stop_token& stop) && {
    std::string text = compile_functions(target, stop);
    copy_from(kernel_);
    if (sites_ == 0) refuse_kernel("the kernel calls no view");
    for (const std::string_view name : interpreters_) {
      // Only dead code calls it, but the assembler would still spend seconds and registers on it.
      if (!needs_interpreter_) {
        copies_[name] = fmt::format("{}{{\ntrap;\n}}\n", by_name_[name]->head());
      } else {
        copy_from(name);
      }
    }
    for (const ptx::Item& item : module_.items) {
      const auto copy = copies_.find(item.name);
      if (copy != copies_.end()) text += item.is_definition() ? copy->second : item.text;
    }
    return text;
  }

 private:
  /// Keeps each function's body, and returns what they call, under names that are not the user's.
  std::string compile_functions(std::string_view target, const std::stop_token& stop) {
    std::vector<const compiler::PointFunctions*> functions;
    std::map<std::string, std::uint64_t> ids;
    for (const KnownView& view : views_) {
      if (!bodies_.try_emplace(view.id).second) continue;
      ids.emplace(fmt::format("function{}", functions.size()), view.id);
      functions.push_back(view.functions.get());
    }
    const ptx::Module own = ptx::parse(
        jit::compile_to_ptx(function_source(functions), target, allows_contraction(module_), stop));
    if (own.version != module_.version)
      refuse_kernel(
          "NVRTC's version is not that of the nvcc that built the kernel, so its bits could "
          "differ");
    std::set<std::string_view> names;
    for (const ptx::Item& item : own.items) names.insert(item.name);
    const auto rename = [&](std::string_view word) {
      return fmt::format("{}{}", names.contains(word) ? "cuexpr_own_" : "", word);
    };
    std::string helpers;
    for (const ptx::Item& item : own.items) {
      if (const auto id = ids.find(item.name); id != ids.end()) {
        bodies_[id->second] = ptx::replace_words(item.body(), rename);
      } else {
        helpers += ptx::replace_words(item.text, rename);
      }
    }
    return helpers;
  }

  /// Copies an item and all that it uses, but for interpreters.
  void copy_from(std::string_view first) {
    Words pending{first};
    copies_.try_emplace(first);
    while (!pending.empty()) {
      const ptx::Item& item = *by_name_[pending.back()];
      pending.pop_back();
      check_can_be_copied(item);
      copies_[item.name] = has_text(item.text, "//cuexpr call") ? with_formulas(item) : item.text;
      for (const std::string_view word : ptx::words_of(item.text)) {
        if (!by_name_.contains(word)) continue;
        if (has_text(word, "6cuexpr6detail10run_points")) {
          if (word != first) interpreters_.insert(word);
        } else if (copies_.try_emplace(word).second) {
          pending.push_back(word);
        }
      }
    }
  }

  std::string with_formulas(const ptx::Item& function) {
    std::string text = fmt::format(
        "{0}{{\n.reg .b64 cuexpr_argument<{1}>, cuexpr_output<{1}>, cuexpr_parameter<{2}>, "
        "cuexpr_operand<3>, cuexpr_start, cuexpr_arguments, cuexpr_outputs;\n",
        function.head(), detail::most_site_registers, detail::most_point_parameters);
    const Words lines = ptx::lines_of(function.body());
    std::map<std::string_view, ptx::Origin> origins;
    const auto origin_of = [&](std::string_view name) {
      const auto [place, is_new] = origins.try_emplace(name);
      return is_new ? place->second = ptx::origin_of(name, lines) : place->second;
    };
    for (const std::string_view line : lines) {
      const Words words = line.starts_with(ptx::mark) ? ptx::words_of(line) : Words{};
      if (words.empty()) {
        (text += line) += '\n';
      } else if (words[1] == "offers") {
        offered_[{number_in(words[2]), number_in(words[3])}] = origin_of(words[4]).symbol;
      } else if (words[1] == "call") {
        const CallSite site{words};
        text += formulas_at(site, origin_of(site.id));
        offered_.clear();
      } else {
        (text += line.substr(ptx::mark.size())) += '\n';
      }
    }
    return text + "}\n";
  }

  /// A site whose view comes straight from the kernel's arguments gets that formula alone. Any
  /// other tests for each of the launch's, and otherwise interprets.
  std::string formulas_at(const CallSite& site, ptx::Origin id) {
    ++sites_;
    for (const KnownView& view : views_) {
      if (id.is_loaded && std::cmp_equal(id.offset, view.offset) &&
          id.symbol == fmt::format("{}_param_{}", kernel_, view.parameter)) {
        if (auto text = formula_at(site, view)) return *std::move(text);
      }
    }
    needs_interpreter_ = true;
    std::string text;
    std::set<std::uint64_t> seen;
    for (const KnownView& view : views_) {
      const auto formula = seen.insert(view.id).second ? formula_at(site, view) : std::nullopt;
      if (!formula) continue;
      text += fmt::format(
          "{{\n.reg .pred cuexpr_is_other;\nsetp.ne.u64 cuexpr_is_other, {0}, {1:#x};\n"
          "@cuexpr_is_other bra $cuexpr{2}_other;\n}}\n{3}$cuexpr{2}_other:\n",
          site.id, view.id, ++scopes_, *formula);
    }
    return text;
  }

  /// Nothing if the site is of another type of view.
  std::optional<std::string> formula_at(const CallSite& site, const KnownView& view) {
    if (static_cast<int>(size_of(view.functions->dtype)) != site.bytes) return std::nullopt;
    std::string text;
    if (!site.fits(*view.functions)) {
      const compiler::Cell nan =
          site.bytes == 4 ? std::bit_cast<std::uint32_t>(detail::math::not_a_number<float>())
                          : std::bit_cast<std::uint64_t>(detail::math::not_a_number<double>());
      for (int output = 0; output < site.outputs; ++output)
        text += fmt::format("mov.b64 cuexpr_output{}, {:#x};\n", output, nan);
    } else {
      const std::string body = in_own_scope(bodies_[view.id]);
      for (const std::string_view line : ptx::lines_of(body)) {
        if (!line.starts_with(ptx::mark)) {
          (text += site.form == SiteForm::Memory ? through_memory(line, site) : line) += '\n';
          continue;
        }
        const Words words = ptx::words_of(line);
        const auto offer = offered_.find({number_in(words[2]), number_in(words[3])});
        if (offer == offered_.end() || !by_name_.contains(offer->second)) return std::nullopt;
        text += operation_in(*by_name_[offer->second]);
      }
    }
    return text + fmt::format("mov.u32 {}, 1;\n", site.is_done);
  }

  std::string operation_in(const ptx::Item& function) {
    std::string text;
    for (const std::string_view line : ptx::lines_of(function.body()))
      (text += line.substr(line.starts_with(ptx::mark) ? ptx::mark.size() : 0)) += '\n';
    return in_own_scope(text);
  }

  /// Turns a move from an argument's register into a load, and one to an output's into a store.
  static std::string through_memory(std::string_view line, const CallSite& site) {
    constexpr std::string_view argument = "cuexpr_argument";
    constexpr std::string_view output = "cuexpr_output";
    const Words words = ptx::words_of(line);
    if (words.size() == 3 && words[2].starts_with(argument)) {
      return fmt::format("ld.u{} {}, [cuexpr_arguments+{}];", 8 * site.bytes, words[1],
                         site.stride * number_in(words[2].substr(argument.size())));
    }
    if (words.size() == 3 && words[1].starts_with(output)) {
      return fmt::format("st.u{} [cuexpr_outputs+{}], {};", 8 * site.bytes,
                         site.stride * number_in(words[1].substr(output.size())), words[2]);
    }
    return std::string{line};
  }

  /// A function's body as a block. Braces make its registers its own, and its labels get new names.
  std::string in_own_scope(std::string_view body) {
    const std::string prefix = fmt::format("$cuexpr{}", ++scopes_);
    const std::string text = ptx::replace_words(body, [&](std::string_view word) {
      if (word == "ret") return fmt::format("bra {}_end", prefix);
      return word.starts_with("$L_") ? prefix + std::string{word.substr(2)} : std::string{word};
    });
    return fmt::format("{{\n{}\n}}\n{}_end:\n", text, prefix);
  }

  ptx::Module module_;
  const std::string& kernel_;
  std::span<const KnownView> views_;
  std::map<std::string_view, const ptx::Item*> by_name_;
  std::map<std::uint64_t, std::string> bodies_;
  std::map<std::string_view, std::string> copies_;
  std::set<std::string_view> interpreters_;
  std::map<std::pair<int, int>, std::string_view> offered_;  // by functor and bytes of its type
  bool needs_interpreter_ = false;
  int sites_ = 0;
  int scopes_ = 0;
};

}  // namespace

std::vector<PassedView> views_in(const detail::KernelCall& call) {
  std::vector<PassedView> views;
  for (std::size_t index = 0; index < call.count; ++index) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at + sizeof word <= call.sizes[index]; at += sizeof word) {
      std::memcpy(&word, static_cast<const char*>(call.arguments[index]) + at, sizeof word);
      if (backend::may_be_function_id(word)) views.push_back({index, at, word});
    }
  }
  return views;
}

std::vector<KnownView> known_views_in(const detail::KernelCall& call) {
  std::vector<KnownView> views;
  for (const PassedView& view : views_in(call)) {
    if (auto functions = backend::find_functions(view.id))
      views.push_back({view, std::move(functions)});
  }
  return views;
}

std::string paste_formulas(std::string_view kept_ptx, const std::string& kernel,
                           std::span<const KnownView> views, const std::stop_token& stop) {
  const std::string_view target = ptx::target_of(kept_ptx);
  if (has_text(target, "debug")) refuse_kernel("the file is compiled for debugging, with -G");
  return Paster{kept_ptx, kernel, views}.run(target, stop);
}

}  // namespace cuexpr::cuda
