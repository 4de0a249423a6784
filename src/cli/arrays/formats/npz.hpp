// A .npz file is a zip archive with a member NAME.npy for each array.
#pragma once

#include "cli/arrays/formats/zip_directory.hpp"
#include "cli/files/host_array.hpp"
#include "cli/files/input_file.hpp"
#include "cli/files/output_file.hpp"

#include <cuexpr/array_view.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// A .npz file whose directory has been read. It holds no descriptor. Every function throws Error.
class NpzReader {
 public:
  explicit NpzReader(std::string path);

  /// The names of the arrays, in the file's order.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  /// Every member by its name, also those that are not arrays.
  [[nodiscard]] const std::map<std::string, ZipMember>& members() const { return members_; }

  /// One array, as `read_npy` would give it, once its checksum has been checked. A stored member
  /// is mapped in place, and a deflated one goes to scratch space.
  [[nodiscard]] HostArray read(const std::string& key) const;

 private:
  std::string path_;
  MappedFile file_;
  std::vector<std::string> keys_;
  std::map<std::string, ZipMember> members_;
};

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
