// The input is a .npz file.
#include "io/npz.hpp"

#include "fuzz/files.hpp"
#include "fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cuexpr;
  const std::string path = fuzzing::file_holding({data, size});
  std::vector<std::string> keys;
  if (!fuzzing::succeeds([&] { keys = io::npz_keys(path); })) return 0;

  keys.emplace_back("absent");
  for (const std::string& key : keys) {
    std::optional<io::HostArray> array;
    if (fuzzing::succeeds([&] { array = io::read_npz(path, key); })) {
      fuzzing::read_elements(array->view);
    }
  }
  return 0;
}
