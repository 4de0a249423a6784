# cuexpr_specialise(TARGET [SOURCE...])
#
# Lets cuexpr::launch compile formulas into the kernels of these files, or of all the target's .cu
# files. Each is compiled once more, to PTX, which the target then holds as text.

# Run as a script, this writes that text as C++.
if(CMAKE_SCRIPT_MODE_FILE)
  file(WRITE "${OUTPUT}" "extern \"C\" const char* const ${NAME}[] = {\n")
  foreach(input IN LISTS INPUTS)
    file(READ "${input}" text)
    file(APPEND "${OUTPUT}" "R\"cuexpr_ptx(${text})cuexpr_ptx\",\n")
  endforeach()
  file(APPEND "${OUTPUT}" "nullptr};\n")
  return()
endif()

function(cuexpr_specialise target)
  # Later lines may still change the target.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL _cuexpr_keep_ptx [[${target}]] [[${ARGN}]])")
endfunction()

function(_cuexpr_keep_ptx target sources)
  get_target_property(directory ${target} SOURCE_DIR)
  get_target_property(is_separable ${target} CUDA_SEPARABLE_COMPILATION)
  if(NOT directory STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "cuexpr_specialise(${target}) must be in the directory that adds the target")
  elseif(is_separable)
    message(FATAL_ERROR "cuexpr_specialise(${target}) cannot take CUDA_SEPARABLE_COMPILATION")
  endif()
  if(NOT sources)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
  endif()

  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  if(architectures MATCHES "^(all|all-major|native)$")
    string(MAKE_C_IDENTIFIER ${architectures} kind)
    string(TOUPPER ${kind} kind)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES_${kind}})
  endif()
  # A kernel that the driver assembles stays interpreted.
  list(FILTER architectures INCLUDE REGEX "^[0-9]+[af]?(-real)?$")
  list(TRANSFORM architectures REPLACE -real "")
  list(REMOVE_DUPLICATES architectures)

  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    string(SHA1 hash "${target} ${source}")
    string(SUBSTRING ${hash} 0 8 hash)
    string(MAKE_C_IDENTIFIER cuexpr_ptx_${stem}_${hash} name)

    # Other targets may have the same source. The assembler fuses by what it finds nearby, and so
    # could round the two forms of a kernel differently. nvcc's own contraction stays.
    set(is_ours $<BOOL:$<TARGET_PROPERTY:${name}>>)
    set_property(TARGET ${target} PROPERTY ${name} ON)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS $<${is_ours}:CUEXPR_KEPT_PTX=${name}>)
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<${is_ours}:-Xptxas=--fmad=false>)
    # Without a seed, the names in an anonymous namespace can differ between two compiles.
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS $<${is_ours}:--frandom-seed=0x${hash}>)
    set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

    set(copies "")
    set(texts "")
    foreach(architecture IN LISTS architectures)
      set(copy ${name}_${architecture})
      add_library(${copy} OBJECT EXCLUDE_FROM_ALL ${source})
      set_target_properties(${copy} PROPERTIES ${name} ON CUDA_PTX_COMPILATION ON
        CUDA_ARCHITECTURES ${architecture}-virtual COMPILE_WARNING_AS_ERROR OFF)
      foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES)
        set_property(TARGET ${copy} PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
      endforeach()
      foreach(property COMPILE_FLAGS CUDA_EXTENSIONS CUDA_STANDARD)
        get_property(value TARGET ${target} PROPERTY ${property})
        set_property(TARGET ${copy} PROPERTY ${property} ${value})
      endforeach()
      get_property(generators TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
      if(generators)
        add_dependencies(${copy} ${generators})
      endif()
      list(APPEND copies ${copy})
      list(APPEND texts $<TARGET_OBJECTS:${copy}>)
    endforeach()

    set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}$<CONFIG>.cpp)
    add_custom_command(OUTPUT ${output} DEPENDS ${copies} ${texts} ${script} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DINPUTS=${texts}" -DOUTPUT=${output} -P ${script})
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()
