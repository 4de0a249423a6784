target_sources(cuexpr PRIVATE
  about.cpp array_view.cpp bound_call.cpp bound_inputs.cpp execution.cpp formula.cpp
  formula_state.cpp passes.cpp point_programs.cpp)
set_source_files_properties(about.cpp TARGET_DIRECTORY cuexpr
  PROPERTIES COMPILE_DEFINITIONS CUEXPR_VERSION_TEXT="${PROJECT_VERSION}")
