// Shows Python a formula's terms, so that it can cut the formula at its reductions.
#include "splitting.hpp"

#include <cuexpr/detail/outline.hpp>
#include <cuexpr/formula.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <cstddef>

namespace cuexpr::python {
namespace {

nanobind::tuple outline_as_tuples(const Formula& formula) {
  constexpr std::array kinds{"unused", "literal", "input", "operation", "reduction"};
  const detail::Outline outline = detail::outline_of(formula);
  nanobind::list terms;
  for (const detail::OutlineTerm& term : outline.terms) {
    const nanobind::object value =
        term.value ? nanobind::cast(term.value->value()) : nanobind::none();
    terms.append(nanobind::make_tuple(kinds[static_cast<std::size_t>(term.kind)], term.text,
                                      term.operands, value, term.axis, term.keepdims));
  }
  return nanobind::make_tuple(terms, outline.outputs);
}

}  // namespace

void bind_splitting(nanobind::module_& module) { module.def("outline", &outline_as_tuples); }

}  // namespace cuexpr::python
