target_sources(cuexpr PRIVATE
  about.cpp array_view.cpp bound_call.cpp bound_inputs.cpp copying.cpp device_choice.cpp execution.cpp
  explanation.cpp formula.cpp formula_state.cpp input_names.cpp outline.cpp overlap.cpp pass_builder.cpp plan.cpp
  planning.cpp point_programs.cpp shapes.cpp stages.cpp table.cpp)
target_compile_definitions(cuexpr PRIVATE $<$<COMPILE_LANGUAGE:CXX>:CUEXPR_VERSION_TEXT="${PROJECT_VERSION}">)
