// A .npz file is a zip archive with a member NAME.npy for each array.
#pragma once

#include "io/host_array.hpp"
#include "io/output_file.hpp"

#include <cuexpr/array_view.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// The names of the arrays in a .npz file, none of which is read. Throws Error.
std::vector<std::string> npz_keys(const std::string& path);

/// One array of a .npz file, as `read_npy` would give it, once its checksum has been checked.
/// A stored member is mapped in place, and a deflated one goes to scratch space. Throws Error.
HostArray read_npz(const std::string& path, const std::string& key);

/// Writes arrays one after another, uncompressed, as numpy.savez does. Every function throws Error.
class NpzWriter {
 public:
  explicit NpzWriter(OutputFile& file);
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;
  ~NpzWriter();

  /// Writes a contiguous host array.
  void add(const std::string& name, const ArrayView& array);

  /// Starts an array, all of whose elements must then be given to `write`.
  void begin(const std::string& name, DType dtype, const Shape& shape, bool fortran_order = false);
  void write(std::string_view bytes);

  /// Completes the archive. The file can then be committed.
  void finish();

 private:
  struct Archive;
  std::unique_ptr<Archive> archive_;
};

}  // namespace cuexpr::io
