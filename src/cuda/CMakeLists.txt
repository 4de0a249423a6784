target_sources(cuexpr PRIVATE device_buffer.cpp staging.cpp)

if(CUEXPR_CUDA)
  target_sources(cuexpr PRIVATE api.cpp interpreter.cpp)
  target_link_libraries(cuexpr PRIVATE CUDA::cudart_static)
else()
  target_sources(cuexpr PRIVATE absent.cpp)
endif()
