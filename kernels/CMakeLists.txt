target_sources(cuexpr PRIVATE switch_64.cu switch_32.cu fold.cu upload.cu)
if(CUEXPR_BATCH)
  target_sources(cuexpr PRIVATE batch_64.cu batch_32.cu batch_totals.cu)
endif()
if(CUEXPR_COMPARISON_STRATEGIES)
  target_sources(cuexpr PRIVATE pointers_64.cu pointers_32.cu virtual_64.cu virtual_32.cu)
endif()

# Exact mode forbids contraction, which would also change CUDA's double log and pow. Without the
# density, nvcc turns the interpreter's switch into a tree of compares.
target_compile_options(cuexpr PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--jump-table-density=20>")

# A spill in the dispatch loop can halve the speed, and no test would notice.
set_source_files_properties(switch_32.cu switch_64.cu TARGET_DIRECTORY cuexpr
  PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)
