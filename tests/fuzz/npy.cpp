// The input is a .npy file.
#include "cli/arrays/formats/npy.hpp"

#include "fuzz/files.hpp"
#include "fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace cuexpr;
  std::optional<io::HostArray> array;
  if (!fuzzing::succeeds([&] { array = io::read_npy(fuzzing::file_holding({data, size})); })) {
    return 0;
  }
  const ArrayView& view = array->view;
  fuzzing::read_elements(view);

  const io::NpyHeader written =
      io::parse_npy_header(io::format_npy_header(view.dtype(), view.shape()), "copy");
  fuzzing::require(written.dtype == view.dtype() && written.shape == view.shape(),
                   "what was read can be written");
  return 0;
}
