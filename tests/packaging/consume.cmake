# Builds and runs a consumer of cuexpr outside the checkout, in the way that WAY names. After a
# failure its folder is kept.
cmake_minimum_required(VERSION 3.25...4.1)
include(${SETTINGS})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Has the consumer get the library by the manual's paragraph that calls `command`, and link it.
function(follow_manual command)
  file(READ ${examples_dir}/getting.cmake text)
  string(REPLACE my_program consumer text "${text}")
  string(REPLACE "find_package(cuexpr" "find_package(cuexpr ${version}" text "${text}")
  string(REPLACE <url> file://${source_dir} text "${text}")
  string(REPLACE <commit> "${commit}" text "${text}")
  string(REPLACE "\n\n" "\n;" paragraphs "${text}")
  list(FILTER paragraphs INCLUDE REGEX "(${command}|target_link_libraries)\\(")
  file(WRITE ${work}/consumer/from_manual.cmake ${paragraphs})
endfunction()

# Builds `project` in the folder `name`, with any further CMake arguments, and runs it. There is no
# build type, because the library compiles fastest unoptimised.
function(consume name project)
  run(${CMAKE_COMMAND} -S ${work}/${project} -B ${work}/${name} -G ${generator} --no-warn-unused-cli
      -DCMAKE_CXX_COMPILER=${cxx_compiler} -DCMAKE_BUILD_TYPE= -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
      -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON -DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON ${ARGN})
  check_commands(${name})
  run(${CMAKE_COMMAND} --build ${work}/${name})
  execute_process(COMMAND ${work}/${name}/consumer OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
                  COMMAND_ERROR_IS_FATAL ANY)
  if(has_cuda AND "$ENV{CUEXPR_REQUIRE_GPU}" STREQUAL "1" AND NOT output MATCHES "^Right on the GPU")
    message(FATAL_ERROR "CUEXPR_REQUIRE_GPU=1, but the consumer found no GPU")
  endif()
endfunction()

# Only the library may be built for a consumer, and only one of its flags may reach it.
function(check_commands name)
  file(READ ${work}/${name}/compile_commands.json entries)
  string(JSON count LENGTH "${entries}")
  math(EXPR last "${count} - 1")
  foreach(index RANGE ${last})
    string(JSON command GET "${entries}" ${index} command)
    if(command MATCHES "CMakeFiles/cuexpr\\.dir/")
      continue()
    elseif(NOT command MATCHES "CMakeFiles/(consumer|cuexpr_ptx_[^/]+)\\.dir/")
      message(FATAL_ERROR "more than the library is built: ${command}")
    elseif(command MATCHES "-ffp-contract| --fmad|-Wno-|-DFMT_|-std=[a-z]+\\+\\+2|cmake_pch")
      message(FATAL_ERROR "${CMAKE_MATCH_0} reached the consumer: ${command}")
    elseif(command MATCHES "headers\\.cu" AND NOT command MATCHES "--jump-table-density=20")
      message(FATAL_ERROR "the consumer's kernels lack --jump-table-density=20: ${command}")
    endif()
  endforeach()
endfunction()

# Builds the sample in that language, with warnings as errors and any further CMake code, and checks
# what it prints.
function(run_sample language further)
  set(sample ${work}/${language})
  file(COPY ${source_dir}/samples/${language} DESTINATION ${work})
  file(APPEND ${sample}/CMakeLists.txt "${further}")
  run(${CMAKE_COMMAND} -S ${sample} -B ${sample}/build -G ${generator} --no-warn-unused-cli ${from_prefix}
      -DCMAKE_CXX_COMPILER=${cxx_compiler} -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON
      "-DCMAKE_C_FLAGS=-std=c99 -pedantic -Wall -Wextra -Werror"
      "-DCMAKE_Fortran_FLAGS=-std=f2018 -fcheck=bounds -Wall -Wextra -Werror")
  run(${CMAKE_COMMAND} --build ${sample}/build)
  execute_process(COMMAND ${sample}/build/from_${language} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES "column 5\nIt needs t\nIt needs y\nOver an array: 9 8 7\nAt a point: -2\n$")
    message(FATAL_ERROR "the sample printed:\n${output}")
  endif()
endfunction()

# Installs `build`, and then moves it to `prefix`, which breaks any absolute path.
function(install_and_move build)
  run(${CMAKE_COMMAND} --install ${build} --prefix ${work}/before_moving ${ARGN})
  file(RENAME ${work}/before_moving ${prefix})
endfunction()

function(test_find_package)
  if(CONFIG)
    set(config --config ${CONFIG})
  endif()
  install_and_move(${build_dir} ${config})

  file(GLOB_RECURSE headers RELATIVE ${source_dir}/include ${source_dir}/include/*)
  foreach(header IN LISTS headers)
    if(NOT EXISTS ${prefix}/${include_dir}/${header})
      message(FATAL_ERROR "${header} was not installed")
    endif()
  endforeach()
  if(has_cli)
    run(${prefix}/${bin_dir}/cuexpr --version)
  endif()

  # A library built with a sanitiser links only with the same flags.
  set(ENV{CXXFLAGS} "${cxx_flags}")
  follow_manual(find_package)
  consume(installed consumer ${from_prefix})
  if(has_cuda)
    consume(installed_cuda cuda_consumer ${from_prefix} -DWANTED_VERSION=${version})
  endif()
  run_sample(c "")
  run_sample(fortran "add_executable(module_test ${CMAKE_CURRENT_LIST_DIR}/module_test.f90)
                      target_link_libraries(module_test PRIVATE cuexpr::fortran)")
  run(${work}/fortran/build/module_test)
endfunction()

function(test_add_subdirectory)
  foreach(part CMakeLists.txt cmake include kernels src)
    file(COPY ${source_dir}/${part} DESTINATION ${work}/consumer/cuexpr)
  endforeach()
  follow_manual(add_subdirectory)
  set(ENV{CUDAARCHS} "${other_architectures}")
  consume(embedded consumer -Dfmt_DIR=${fmt_dir} -DCUEXPR_CUDA=${has_cuda})
endfunction()

# This sees the last commit, not the working tree. It covers the shared library too, without CUDA
# to save time.
function(test_fetch_content)
  set(has_cuda OFF)
  execute_process(COMMAND ${git} -C ${source_dir} rev-parse HEAD OUTPUT_VARIABLE commit
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  follow_manual(FetchContent_Declare)
  consume(fetched consumer -Dfmt_DIR=${fmt_dir}
          -DCUEXPR_CUDA=OFF -DBUILD_SHARED_LIBS=ON -DCUEXPR_INSTALL=ON -DCMAKE_INSTALL_LIBDIR=lib)

  install_and_move(${work}/fetched)
  file(REMOVE_RECURSE ${work}/fetched)
  file(GLOB versioned ${prefix}/lib/libcuexpr.so.*)
  if(NOT versioned)
    message(FATAL_ERROR "no versioned shared library was installed")
  endif()
  follow_manual(find_package)
  consume(installed consumer ${from_prefix}
          -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DCMAKE_DISABLE_FIND_PACKAGE_Threads=ON)
endfunction()

if(WAY STREQUAL "fetch_content" AND NOT (git AND EXISTS ${source_dir}/.git))
  message("Skipped for want of a git checkout")
  return()
endif()

# Consumers use the same toolkit as this build, and none of its flags. Their kernels are unoptimised.
unset(ENV{CXXFLAGS})
set(ENV{CUDAFLAGS} -Ofc=max)
if(has_cuda)
  set(ENV{CUDACXX} "${cuda_compiler}")
  set(ENV{CUDAHOSTCXX} "${cuda_host_compiler}")
  set(ENV{CUDAARCHS} "${cuda_architectures}")
  set(ENV{PATH} "${cuda_bin_dir}:$ENV{PATH}")
endif()
if(NOT DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(ENV{CMAKE_BUILD_PARALLEL_LEVEL} ${cores})
endif()

execute_process(COMMAND mktemp -d -t cuexpr-consumer.XXXXXX OUTPUT_VARIABLE work
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer ${CMAKE_CURRENT_LIST_DIR}/cuda_consumer DESTINATION ${work})
set(prefix ${work}/moved)
set(from_prefix -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON)

cmake_language(CALL test_${WAY})
file(REMOVE_RECURSE ${work})
