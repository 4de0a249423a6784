# The slowest to compile come first. Each strategy has a file for each machine.
set(switch_kernels switch/switch_64.cu switch/switch_32.cu)
set(other_kernels batch/batch_64.cu batch/batch_32.cu batch/totals.cu
  virtual/virtual_64.cu virtual/virtual_32.cu pointers/pointers_64.cu pointers/pointers_32.cu
  common/fold.cu common/upload.cu)
target_sources(cuexpr PRIVATE ${switch_kernels} ${other_kernels})

# Exact mode forbids contraction, which would also change CUDA's double log and pow. Without the
# density, nvcc turns the interpreter's switch into a tree of compares.
target_compile_options(cuexpr PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--jump-table-density=20>")

# A spill in the dispatch loop can halve the speed, and no test would notice.
set_source_files_properties(${switch_kernels} TARGET_DIRECTORY cuexpr
  PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)
set_source_files_properties(${other_kernels} TARGET_DIRECTORY cuexpr
  PROPERTIES COMPILE_OPTIONS "${cuexpr_quick_assembly}")
