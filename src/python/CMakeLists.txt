find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(cuexpr_python NOMINSIZE NB_SUPPRESS_WARNINGS
  bindings/arrays.cpp bindings/batches.cpp bindings/calls.cpp bindings/derived.cpp
  bindings/errors.cpp bindings/fitting.cpp bindings/holds.cpp bindings/module.cpp
  bindings/repeats.cpp bindings/shortcut.cpp)
set_target_properties(cuexpr_python PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(cuexpr_python PRIVATE cuexpr::cuexpr)
# The process may hold other copies of the CUDA runtime, which must not be mixed with ours.
target_link_options(cuexpr_python PRIVATE LINKER:--exclude-libs,ALL)

# With PYTHONPATH=build/python, the package is imported from the build tree.
set(package ${PROJECT_BINARY_DIR}/python/cuexpr)
set_target_properties(cuexpr_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB package_files CONFIGURE_DEPENDS cuexpr/_* cuexpr/numexpr cuexpr/py.typed)
list(FILTER package_files EXCLUDE REGEX __pycache__)
foreach(source IN LISTS package_files)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS cuexpr_python LIBRARY DESTINATION cuexpr COMPONENT python)
endif()
