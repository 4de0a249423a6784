// Builds .npy files without the code under test.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cuexpr::testing {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy_dictionary(const std::string& type, const std::string& shape,
                                  bool fortran_order = false) {
  return "{'descr': '" + type + "', 'fortran_order': " + (fortran_order ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

/// The data starts `misalignment` bytes past a multiple of 64.
inline std::string npy_bytes(std::string dictionary, const std::string& data, char version = 1,
                             std::size_t misalignment = 0) {
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + dictionary.size() + 1) % 64 != misalignment) dictionary += ' ';
  dictionary += '\n';
  std::string file = std::string{"\x93NUMPY"} + version + '\0';
  for (std::size_t i = 0; i < length_bytes; ++i) {
    file += static_cast<char>(dictionary.size() >> (8 * i));
  }
  return file + dictionary + data;
}

template <class T>
std::string npy_of(const std::string& type, const std::string& shape,
                   const std::vector<T>& values) {
  return npy_bytes(npy_dictionary(type, shape), bytes_of(values));
}

}  // namespace cuexpr::testing
