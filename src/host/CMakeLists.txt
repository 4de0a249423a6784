target_sources(cuexpr PRIVATE cpu_quota.cpp packing.cpp partials.cpp per_process.cpp pieces.cpp threads.cpp)

# The pool's threads are never joined, so their code must outlive a dlclose.
if(BUILD_SHARED_LIBS)
  target_link_options(cuexpr PRIVATE LINKER:-z,nodelete)
endif()
