target_sources(cuexpr PRIVATE error.cpp)
