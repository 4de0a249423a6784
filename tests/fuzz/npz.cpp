// The input is a .npz file.
#include "cli/arrays/formats/npz.hpp"

#include "fuzz/files.hpp"
#include "fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cuexpr;
  const std::string path = fuzzing::file_holding({data, size});
  std::optional<io::NpzReader> archive;
  if (!fuzzing::succeeds([&] { archive.emplace(path); })) return 0;

  std::vector<std::string> keys = archive->keys();
  keys.emplace_back("absent");
  for (const std::string& key : keys) {
    std::optional<io::HostArray> array;
    if (fuzzing::succeeds([&] { array = archive->read(key); })) {
      fuzzing::read_elements(array->view);
    }
  }
  return 0;
}
