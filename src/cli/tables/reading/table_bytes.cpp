// Text that cannot be mapped as it lies is spooled, since it is gone through more than once.
#include "cli/tables/reading/table_bytes.hpp"

#include "cli/files/descriptor.hpp"
#include "cli/files/file_error.hpp"
#include "cli/files/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

namespace cuexpr::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t spooled_block_bytes = std::size_t{1} << 16;

MappedFile text_in(Spool& spool) {
  const HostArray text = spool.finish(DType::UInt8);
  return {{writable_data<char>(text), static_cast<std::size_t>(text.view.size())}, text.owner};
}

/// zlib passes on what is not compressed.
MappedFile read_through_zlib(const std::string& path, const std::string& name) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose};
  if (!file) throw read_error(name, system_cause());
  SpoolSpace space;
  Spool spool{space};
  std::vector<char> block(spooled_block_bytes);
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;)
    spool.append({block.data(), static_cast<std::size_t>(count)});
  int fault = Z_OK;
  gzerror(file.get(), &fault);
  if (fault == Z_OK) return text_in(spool);
  throw read_error(name, fault == Z_ERRNO       ? system_cause()
                         : fault == Z_BUF_ERROR ? "its gzip data is cut short"
                                                : "its gzip data is damaged");
}

MappedFile read_bytes(const std::string& path, const std::string& name) {
  struct stat status{};
  if (path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    if (MappedFile file = map_file(path); !file.bytes.starts_with("\x1F\x8B")) return file;
  }
  return read_through_zlib(path, name);
}

/// Gives `take` the text in UTF-8, a block at a time. Returns how many bytes were valid.
template <class Take>
std::size_t decode(std::string_view bytes, const std::string& encoding, const Take& take) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (std::bit_cast<std::intptr_t>(opened) == -1) {
    throw Error(ErrorKind::Argument, fmt::format("there is no encoding '{}'", excerpt(encoding)),
                "give a name such as windows-1252, or another that 'iconv -l' lists");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, iconv_close};
  std::vector<char> block(spooled_block_bytes);
  char* source = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  for (bool has_more = true; has_more;) {
    // With nothing left, it gives any letter that it held back for an accent.
    const bool is_flushing = left == 0;
    char* target = block.data();
    std::size_t room = block.size();
    const std::size_t outcome =
        iconv(converter.get(), is_flushing ? nullptr : &source, &left, &target, &room);
    has_more = !is_flushing && (outcome != static_cast<std::size_t>(-1) || errno == E2BIG);
    take(std::string_view{block.data(), target});
  }
  return bytes.size() - left;
}

MappedFile decoded(std::string_view bytes, const std::string& name, const std::string& encoding) {
  SpoolSpace space;
  Spool spool{space};
  const std::size_t valid = decode(bytes, encoding, [&](auto block) { spool.append(block); });
  if (valid == bytes.size()) return text_in(spool);
  throw read_error(name, fmt::format("byte {} is not valid {}", valid + 1, encoding),
                   "if it has another encoding, name that with --encoding");
}

struct Format {
  std::string_view start;
  const char* name;
  const char* remedy;
};

constexpr const char* save_as_csv = "save the sheet as CSV";
constexpr Format other_formats[] = {
    {"PAR1\x15", "a Parquet file", "use Python: cuexpr.evaluate(text, polars.scan_parquet(path))"},
    {"ARROW1\0"sv, "an Arrow file", "use Python: cuexpr.evaluate(text, polars.scan_ipc(path))"},
    {"PK\3\4", "an xlsx workbook or another zip file",
     "save the sheet as CSV, or unzip it; an archive of arrays must end in .npz"},
    {"\xD0\xCF\x11\xE0", "an xls workbook", save_as_csv},
    {"\xFD\x37zXZ", "compressed by xz", "pipe it in: xzcat FILE | cuexpr ... -i -"},
    {"\x28\xB5\x2F\xFD", "compressed by zstd", "pipe it in: zstdcat FILE | cuexpr ... -i -"},
    {"\x89HDF", "an HDF5 or netCDF file", "use Python, with xarray, netCDF4 or h5py"},
    {"\x93NUMPY", "a .npy file", "end its name in .npy, and give it as NAME=FILE.npy"}};
constexpr Format bzip2{"BZh", "compressed by bzip2", "pipe it in: bzcat FILE | cuexpr ... -i -"};

void refuse_other_formats(std::string_view bytes, const std::string& name) {
  const auto refuse = [&](const Format& format) {
    throw read_error(name, fmt::format("it is {}, not a table of text", format.name),
                     format.remedy);
  };
  for (const Format& format : other_formats) {
    if (bytes.starts_with(format.start)) refuse(format);
  }
  constexpr std::size_t tar_mark = 257;
  if (bytes.size() > tar_mark && bytes[tar_mark - 1] == 0 &&
      bytes.substr(tar_mark).starts_with("ustar"))
    refuse({"", "a tar archive", "pipe a member in: tar -xOf FILE NAME | cuexpr ... -i -"});
  // The first letters alone could be a heading.
  if (bytes.starts_with(bzip2.start) && bytes.size() > 4 && bytes.substr(4).starts_with("1AY&SY"))
    refuse(bzip2);
}

}  // namespace

MappedFile read_table_text(const std::string& path, const std::string& name,
                           const std::optional<std::string>& encoding) {
  MappedFile file = read_bytes(path, name);
  refuse_other_formats(file.bytes, name);
  const bool is_marked = file.bytes.starts_with("\xFF\xFE") || file.bytes.starts_with("\xFE\xFF");
  if (encoding || is_marked) file = decoded(file.bytes, name, encoding.value_or("UTF-16"));
  if (file.bytes.substr(0, 8).find('\0') == std::string_view::npos) return file;
  throw read_error(name, "it is binary, or text in a wide encoding",
                   "if it is text, name its encoding, as in --encoding UTF-16LE");
}

bool is_utf8(std::string_view text) {
  return decode(text, "UTF-8", [](std::string_view /*block*/) {}) == text.size();
}

}  // namespace cuexpr::io
