cuexpr_add_sources(calls
  bands.cpp batches.cpp cpu_backend.cpp instruction_set.cpp partition.cpp passes.cpp rates.cpp
  tile_machine.cpp)
cuexpr_add_sources(fits fits/many_fits.cpp)

set(loops loops.cpp peaks.cpp reducer.cpp tile_folds.cpp transfers.cpp
  maths/elementary.cpp maths/vector_maths.cpp)
target_sources(cuexpr PRIVATE ${loops})

# No flag here changes a value. Setting errno, or keeping the order of floating-point exceptions,
# would keep sqrt and every choice out of vector registers. Loops read the user's arrays as cells.
set(options -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fopenmp-simd)
# -O2 vectorises these loops as well as -O3, and builds them much sooner.
list(APPEND options $<$<CONFIG:Release>:-O2>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND options -ftree-vectorize --param=vect-epilogues-nomask=0 -falign-loops=32)
endif()
set_source_files_properties(${loops} TARGET_DIRECTORY cuexpr PROPERTIES COMPILE_OPTIONS "${options}")

target_sources(cuexpr PRIVATE points.cpp)
set_source_files_properties(points.cpp TARGET_DIRECTORY cuexpr PROPERTIES COMPILE_OPTIONS
  "-fno-math-errno;$<$<CONFIG:Release>:-O2>")

if(TARGET cuexpr::sleef)
  target_link_libraries(cuexpr PRIVATE cuexpr::sleef)
  target_compile_definitions(cuexpr PRIVATE CUEXPR_HAS_SLEEF)
endif()
