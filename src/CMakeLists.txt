# The library's sources. Each group is compiled as one file, which saves building fmt and the
# standard headers many times, and the groups are of a size to share two cores.
function(cuexpr_add_sources group)
  target_sources(cuexpr PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY cuexpr PROPERTIES UNITY_GROUP ${group})
endfunction()

cuexpr_add_sources(front
  support/exiting.cpp support/per_process.cpp
  syntax/builtins.cpp syntax/characters.cpp syntax/definitions.cpp syntax/diagnostics.cpp
  syntax/error.cpp syntax/expression.cpp syntax/forms.cpp
  syntax/reductions.cpp syntax/suggestion.cpp
  syntax/parse/inliner.cpp syntax/parse/leading_minus.cpp syntax/parse/lexer.cpp
  syntax/parse/mistakes.cpp syntax/parse/numbers.cpp syntax/parse/parser.cpp
  syntax/parse/resolver.cpp
  syntax/derive/derivative.cpp syntax/derive/derivative_rules.cpp syntax/derive/tangents.cpp
  compiler/listing.cpp compiler/lowering.cpp compiler/program.cpp
  compiler/types/dtype.cpp compiler/types/integer_history.cpp compiler/types/literals.cpp
  compiler/types/promotion.cpp compiler/types/reduction_rules.cpp compiler/types/type_rules.cpp
  compiler/types/look_ups.cpp compiler/types/noise.cpp compiler/types/unbounded.cpp
  compiler/graph/approximations.cpp compiler/graph/expansions.cpp compiler/graph/graph.cpp
  compiler/graph/rewrites.cpp compiler/graph/scalars.cpp
  compiler/codegen/assembler.cpp compiler/codegen/opcodes.cpp compiler/codegen/point_code.cpp
  compiler/codegen/schedule.cpp compiler/codegen/selection.cpp compiler/codegen/tree_builder.cpp)

cuexpr_add_sources(calls
  plan/rewrites/complex.cpp plan/rewrites/complex_functions.cpp plan/rewrites/dimensions.cpp
  plan/rewrites/gradients.cpp plan/rewrites/new_axes.cpp
  plan/rewrites/missing.cpp plan/rewrites/neighbours.cpp plan/rewrites/positions.cpp
  plan/cutting.cpp plan/explanation.cpp plan/formula_state.cpp plan/lowered_call.cpp
  plan/iteration_space.cpp plan/joining.cpp plan/line_groups.cpp plan/merging.cpp
  plan/pass_builder.cpp plan/pieces.cpp plan/plan.cpp plan/planning.cpp plan/shapes.cpp plan/stages.cpp
  plan/binding/bound_inputs.cpp plan/binding/given_arrays.cpp plan/binding/input_names.cpp
  plan/binding/overlap.cpp plan/binding/tables.cpp
  backend/bitmaps.cpp backend/choice.cpp backend/copying.cpp backend/points.cpp
  backend/positions.cpp
  backend/host/cpu_quota.cpp backend/host/memory.cpp backend/host/packing.cpp
  backend/host/partials.cpp backend/host/threads.cpp
  api/about.cpp api/array_view.cpp api/backward_formula.cpp
  api/bound_call.cpp api/c_interface.cpp api/cut_formula.cpp
  api/devices.cpp api/formula.cpp api/host_function.cpp api/kernel_calls.cpp
  api/labelled_formula.cpp api/point_programs.cpp api/unshifted_formula.cpp
  api/batch/batch.cpp api/batch/columns.cpp api/batch/parsed.cpp
  api/batch/programs.cpp api/batch/resident_inputs.cpp api/batch/state.cpp)

cuexpr_add_sources(fits
  fit/fit.cpp fit/fit_along.cpp fit/fit_axes.cpp fit/model.cpp fit/problem.cpp fit/solving.cpp
  fit/terms.cpp api/batch/fitting.cpp)

add_subdirectory(backend/cpu)
add_subdirectory(backend/cuda)

# The pool's threads are never joined, so their code must outlive a dlclose.
if(BUILD_SHARED_LIBS)
  target_link_options(cuexpr PRIVATE LINKER:-z,nodelete)
endif()
