#include "derived.hpp"

#include <cuexpr/detail/backward_formula.hpp>
#include <cuexpr/detail/cut_formula.hpp>
#include <cuexpr/detail/unshifted_formula.hpp>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"

namespace cuexpr::python {
namespace {

using detail::CutFormula;

nb::list describe_reductions(const CutFormula& cut) {
  nb::list all;
  for (const detail::CutReduction& reduction : cut.reductions()) {
    nb::dict fields;
    fields["function"] = reduction.function;
    fields["axes"] = reduction.axes;
    fields["keepdims"] = reduction.keepdims;
    fields["needs_elements"] = reduction.needs_elements;
    fields["gives_position"] = reduction.gives_position;
    fields["parts"] = reduction.parts;
    all.append(fields);
  }
  return all;
}

nb::tuple remove_shifts(const Formula& formula, const nb::dict& stand_ins,
                        const std::vector<std::string>& outputs) {
  const detail::UnshiftedFormula unshifted{formula, read_inputs(stand_ins), outputs};
  nb::list rolled;
  for (const auto& [name, source, offsets] : unshifted.rolled)
    rolled.append(nb::make_tuple(name, source, offsets));
  nb::list edges;
  for (const auto& [name, shape, first, change] : unshifted.edges)
    edges.append(nb::make_tuple(name, shape, first, change));
  return nb::make_tuple(unshifted.formula, rolled, edges);
}

nb::tuple backward(const Formula& formula, const nb::dict& stand_ins,
                   const std::vector<std::string>& outputs,
                   const std::vector<std::string>& wanted) {
  const detail::BackwardFormula made{formula, read_inputs(stand_ins), outputs, wanted};
  nb::list views;
  for (const auto& [name, source, is_new] : made.views)
    views.append(nb::make_tuple(name, source, is_new));
  return nb::make_tuple(made.formula, made.weights, views);
}

}  // namespace

void bind_derived_formulas(nb::module_& module) {
  nb::class_<CutFormula>(module, "CutFormula")
      .def(nb::new_([](const Formula& formula, const nb::dict& samples,
                       const std::vector<std::string>& outputs) {
        return CutFormula{formula, read_inputs(samples), outputs};
      }))
      .def("reductions", &describe_reductions)
      .def("fold", &CutFormula::fold)
      .def("merge", &CutFormula::merge)
      .def("finish", &CutFormula::finish);
  module.def("backward", &backward);
  module.def("remove_shifts", &remove_shifts);
  module.def("split_for_merging", &CutFormula::split_for_merging);
}

}  // namespace cuexpr::python
