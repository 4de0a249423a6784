// cuexpr._core. Its values are numbers, NumPy arrays and DLPack capsules; the package does the
// rest.
#include <cuexpr/cuexpr.hpp>
#include <cuexpr/detail/labelled_formula.hpp>
#include <cuexpr/detail/nvrtc_folders.hpp>
#include <cuexpr/detail/stream_event.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "batches.hpp"
#include "calls.hpp"
#include "derived.hpp"
#include "errors.hpp"
#include "fitting.hpp"
#include "gil.hpp"
#include "holds.hpp"
#include "shortcut.hpp"

namespace cuexpr::python {
namespace {

using Names = std::vector<std::string>;

Outputs read_outputs(const nb::dict& arrays) {
  Outputs outputs;
  for (const auto [key, array] : arrays) {
    const auto name = nb::cast<std::string>(key);
    outputs.emplace_back(name, read_array(array, "the output", name));
  }
  return outputs;
}

void construct_formula(Formula* self, const nb::bytes& text, const nb::dict& constants,
                       std::optional<std::string_view> dtype, bool fast) {
  new (self) Formula{{text.c_str(), text.size()}, formula_options(constants, dtype, fast)};
}

nb::list describe_results(const Formula& formula, const nb::dict& values, const Names& outputs) {
  const Inputs inputs = read_inputs(values);
  const bool in_fortran_order = prefers_fortran_order(inputs);
  nb::list layouts;
  for (const ResultInfo& result : formula.results(inputs, outputs)) {
    layouts.append(layout_of(result, in_fortran_order));
  }
  return layouts;
}

void evaluate(const Formula& formula, const nb::dict& values, const nb::dict& targets,
              CallOptions options, std::uintptr_t stream) {
  options.stream = stream_at(stream);
  run(formula, read_inputs(values), read_outputs(targets), std::move(options));
}

Tier warm_up(const Formula& formula, const nb::dict& values, const nb::dict& targets,
             const CallOptions& options) {
  const Inputs inputs = read_inputs(values);
  const Outputs outputs = read_outputs(targets);
  const WithoutGil released;
  const WarmInfo info = formula.warm_up(inputs, outputs, options);
  return tier_of({info.device, info.dispatch});
}

nb::list list_gpus() {
  std::vector<GpuInfo> found;
  {
    const WithoutGil released;
    found = gpus();
  }
  nb::list rows;
  for (const GpuInfo& gpu : found) {
    rows.append(nb::make_tuple(gpu.index, gpu.name, gpu.compute_capability, gpu.multiprocessors,
                               gpu.memory_bytes));
  }
  return rows;
}

void bind_formula(nb::module_& module) {
  nb::class_<CallOptions>(module, "CallOptions").def(nb::new_(&call_options));

  nb::class_<Formula>(module, "Formula")
      .def("__init__", &construct_formula, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("variables", [](const Formula& self) { return self.variables(); })
      .def("variables_for",
           [](const Formula& self, const Names& outputs) { return self.variables(outputs); })
      .def("constants_used", &Formula::constants_used)
      .def("assigned_names", &Formula::assigned_names)
      .def("inputs_among", &Formula::inputs_among)
      .def("dependencies",
           [](const Formula& self, const Names& outputs) {
             return tuple_of(self.dependencies(outputs));
           })
      .def("labelled",
           [](const Formula& self, Names order, std::map<std::string, Names> of_inputs,
              Names reordered, const Names& outputs) {
             const detail::LabelledFormula labelled{
                 self, {std::move(order), std::move(of_inputs), std::move(reordered)}, outputs};
             return std::pair{labelled.formula, labelled.of_outputs};
           })
      .def("results", &describe_results)
      .def("evaluate", &evaluate)
      .def("fit", &fit_formula)
      .def("fit_along", &fit_many)
      .def("warm_up", &warm_up)
      .def("explain", [](const Formula& self, const nb::dict& values, const Names& outputs) {
        return self.explain(read_inputs(values), outputs);
      });

  nb::class_<Shortcut>(module, "Shortcut")
      .def(nb::init<const Formula&>())
      .def(
          "evaluate",
          [](Shortcut& self, nb::handle inputs, nb::handle out, std::string_view device,
             std::string_view dispatch, int threads, std::int64_t working_bytes) {
            return self.evaluate(inputs, out,
                                 call_options(device, dispatch, threads, working_bytes));
          },
          nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("enable_cupy_shortcut", &enable_cupy_shortcut);
  module.def("last_tier", &last_tier);
}

void bind_devices(nb::module_& module) {
  using Event = detail::StreamEvent;
  nb::class_<Event>(module, "Event").def("precede", [](const Event& self, std::uintptr_t stream) {
    self.precede(stream_at(stream));
  });
  nb::class_<Hold>(module, "Hold")
      .def(nb::init<const nb::list&, int, std::uintptr_t>())
      .def_static("renew", &Hold::renew)
      .def("make_renewable", &Hold::make_renewable)
      .def("done", &Hold::done)
      .def("wait", &Hold::wait);
  module.def("record_event", [](int gpu, std::uintptr_t stream) {
    return detail::record_event(gpu, stream_at(stream));
  });
  module.def("select_gpu", &detail::select_gpu);
  module.def("gpus", &list_gpus);
  module.def("cpu_threads", &cpu_threads);
  module.def("describe_devices", &describe_devices, nb::call_guard<WithoutGil>{});
  module.def("set_nvrtc_folders", &detail::set_nvrtc_folders);
}

}  // namespace
}  // namespace cuexpr::python

NB_MODULE(_core, module) {
  namespace nb = nanobind;
  using namespace cuexpr::python;
  // A daemon thread's formulas rightly outlive Python, and the library never prints.
  nb::set_leak_warnings(false);
  translate_errors();
  module.attr("version") = cuexpr::version();
  module.attr("default_working_bytes") = cuexpr::CallOptions{}.working_bytes;
  module.attr("edge_input") = cuexpr::detail::edge_input;
  module.def("table_input", &cuexpr::detail::table_input);
  bind_formula(module);
  bind_fit_options(module);
  bind_batches(module);
  bind_devices(module);
  bind_derived_formulas(module);
}
