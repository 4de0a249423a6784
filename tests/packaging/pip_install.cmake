# Installs the Python package in a new environment outside the checkout, in the way that WAY names,
# and runs a job there. After a failure its folder is kept.
cmake_minimum_required(VERSION 3.25...4.1)
include(${SETTINGS})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} COMMAND_ECHO STDOUT
                  COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Runs the manual's line that begins with `start`, without sudo, and `rest` in place of its comment.
function(follow_manual start rest)
  file(READ ${examples_dir}/installing.sh lines) # as a list, its semicolons would be escaped
  if(NOT "\n${lines}" MATCHES "\n(sudo )?(${start}[^#\n]*)")
    message(FATAL_ERROR "no line of the manual begins with '${start}'")
  endif()
  set(line "${CMAKE_MATCH_2}")
  execute_process(COMMAND sh -c ". '${work}/venv/bin/activate' && ${line} ${rest}"
                  WORKING_DIRECTORY ${source_dir} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(define --config-settings=cmake.define) # Debian 12's pip has no -C

# With this build's flags, ccache already has the library's objects.
set(cached "${define}.CUEXPR_CUDA=${has_cuda} ${define}.CUEXPR_WARNINGS_AS_ERRORS=${warnings_as_errors}")
string(APPEND cached " ${define}.CUEXPR_QUICK_BUILD=${quick_build}")

# `pip install .` would build the same wheel again, so it is only rehearsed.
function(install_wheel)
  find_program(apt_get apt-get)
  if(apt_get AND has_sleef) # apt knows installed packages even without its lists
    follow_manual("apt-get install" --simulate)
  endif()
  follow_manual("pip install [.]" "--dry-run ${options} ${cached}")
  follow_manual("pip wheel" "-w '${work}/dist' ${options} ${cached}")
  file(GLOB wheel ${work}/dist/*.whl)
  if(has_cuda)
    run(${pip} install "${wheel}[jit]")
  else()
    run(${pip} install ${wheel})
  endif()
endfunction()

# This sees the last commit, not the working tree. It saves time by leaving out CUDA and the optimiser.
function(install_git)
  run(${pip} install git+file://${source_dir} ${options} ${define}.CUEXPR_CUDA=OFF
      --config-settings=cmake.build-type=None)
endfunction()

if(WAY STREQUAL "git" AND NOT (git AND EXISTS ${source_dir}/.git))
  message("Skipped for want of a git checkout")
  return()
endif()

unset(ENV{PYTHONPATH})
unset(ENV{CUEXPR_NVRTC})
set(ENV{CXX} "${cxx_compiler}")
if(has_cuda)
  set(ENV{CUDACXX} "${cuda_compiler}")
  set(ENV{CUDAHOSTCXX} "${cuda_host_compiler}")
  set(ENV{CUDAARCHS} "${cuda_architectures}")
endif()
if(NOT has_sleef)
  set(options ${define}.CUEXPR_SLEEF=OFF)
endif()

execute_process(COMMAND mktemp -d -t cuexpr-pip.XXXXXX OUTPUT_VARIABLE work
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
run(${python} -m venv venv)
set(pip ${work}/venv/bin/pip --disable-pip-version-check)
cmake_language(CALL install_${WAY})

file(COPY ${CMAKE_CURRENT_LIST_DIR}/wheel_job.py DESTINATION ${work})
run(${work}/venv/bin/python wheel_job.py ${version} ${has_sleef})
file(REMOVE_RECURSE ${work})
