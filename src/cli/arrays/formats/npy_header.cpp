#include "cli/arrays/formats/npy_header.hpp"

#include "cli/files/file_error.hpp"
#include "cli/files/host_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <set>

namespace cuexpr::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;
constexpr std::size_t max_dimensions = 32;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyType {
  DType dtype;
  std::string_view code;     // as numpy.save writes it
  std::string_view aliases;  // what NumPy also takes for it on 64-bit Linux, each between spaces
};

constexpr auto npy_types = std::to_array<NpyType>({
    {DType::Bool, "b1", " ? bool bool_ bool8 "},
    {DType::Int8, "i1", " b int8 byte "},
    {DType::Int16, "i2", " h int16 short "},
    {DType::Int32, "i4", " i int32 intc "},
    {DType::Int64, "i8", " l q n p int64 int int_ int0 intp long longlong "},
    {DType::UInt8, "u1", " B uint8 ubyte "},
    {DType::UInt16, "u2", " H uint16 ushort "},
    {DType::UInt32, "u4", " I uint32 uintc "},
    {DType::UInt64, "u8", " L Q N P uint64 uint uint0 uintp ulong ulonglong "},
    {DType::Float16, "f2", " e float16 half "},
    {DType::Float32, "f4", " f float32 single "},
    {DType::Float64, "f8", " d float64 float float_ double "},
    {DType::Complex64, "c8", " F complex64 csingle "},
    {DType::Complex128, "c16", " D complex128 complex complex_ cdouble "},
});

// NumPy reads the size in a code such as "f8" as C reads a number, so "f08" is the same type.
bool is_spelling_of(std::string_view spelling, const NpyType& type) {
  const bool is_code = spelling.size() > 1 && spelling.front() == type.code.front() &&
                       spelling.substr(std::min(spelling.find_first_not_of(" +0", 1),
                                                spelling.size())) == type.code.substr(1);
  return is_code || (spelling.find(' ') == std::string_view::npos &&
                     type.aliases.find(fmt::format(" {} ", spelling)) != std::string_view::npos);
}

struct RefusedType {
  std::string_view name;
  std::array<std::string_view, 7> prefixes;
};

constexpr auto refused_types = std::to_array<RefusedType>({
    {"object", {"O", "object"}},
    {"text", {"U", "S", "T", "a", "str", "bytes", "unicode"}},
    {"long complex", {"c24", "c32", "G", "complex192", "complex256", "clongdouble"}},
    {"long double", {"f12", "f16", "g", "float96", "float128", "longdouble"}},
    {"datetime", {"M", "datetime"}},
    {"timedelta", {"m", "timedelta"}},
    {"void (raw bytes)", {"V", "void"}},
});

class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const std::string& path) : rest_(text), path_(path) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      if (!keys.insert(key).second) throw damaged(fmt::format("'{}' appears twice", key));
      expect(":");
      parse_value(key);
      if (!next_is("}")) expect(",");
    }
    skip_spaces();
    if (!rest_.empty()) throw damaged("something follows the closing '}'");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) throw damaged(fmt::format("'{}' is missing", key));
    }
    return header_;
  }

 private:
  void parse_value(std::string_view key) {
    if (key == "descr") {
      parse_type();
    } else if (key == "shape") {
      parse_shape();
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order && !accept("False")) throw damaged("expected True or False");
    } else {
      throw damaged(fmt::format("unknown key '{}'", key));
    }
  }

  void parse_type() {
    if (next_is("[")) throw refused("structured");
    const std::string_view description = quoted();
    std::string_view code = description;
    if (code.find_first_of("<>|=") == 0) {
      header_.byte_swapped = code[0] == (native_order == '<' ? '>' : '<');
      code.remove_prefix(1);
    }
    if (code.starts_with("()")) code.remove_prefix(2);  // a subarray without axes
    for (const NpyType& type : npy_types) {
      if (!is_spelling_of(code, type)) continue;
      header_.dtype = type.dtype;
      return;
    }
    for (const RefusedType& type : refused_types) {
      for (const std::string_view prefix : type.prefixes) {
        if (!prefix.empty() && code.starts_with(prefix)) throw refused(type.name);
      }
    }
    throw damaged(fmt::format("unknown type '{}'", description));
  }

  void parse_shape() {
    expect("(");
    while (!accept(")")) {
      if (header_.shape.size() == max_dimensions) {
        throw read_error(path_, fmt::format("it has more than {} dimensions", max_dimensions));
      }
      header_.shape.push_back(axis_length());
      if (!next_is(")")) expect(",");
    }
  }

  std::int64_t axis_length() {
    std::int64_t length = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
    if (error == std::errc::result_out_of_range) throw damaged("the shape is too large");
    if (error != std::errc{} || length < 0) throw damaged("the shape is not a list of lengths");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 wrote this after long integers
    return length;
  }

  // Short and printable, so that an error can quote it.
  std::string_view quoted() {
    if (!next_is("'") && !next_is("\"")) throw damaged("expected a quoted name");
    const std::size_t end = rest_.substr(0, 64).find(rest_[0], 1);
    const std::string_view name = rest_.substr(1, end - 1);
    if (end == std::string_view::npos ||
        !std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
      throw damaged("expected a quoted name");
    }
    rest_.remove_prefix(end + 1);
    return name;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool next_is(std::string_view token) {
    skip_spaces();
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) throw damaged(fmt::format("expected '{}'", token));
  }

  [[nodiscard]] Error damaged(const std::string& cause) const {
    return read_error(path_, "its header is damaged: " + cause);
  }

  [[nodiscard]] Error refused(std::string_view kind) const {
    return read_error(path_, fmt::format("{} arrays are not supported", kind),
                      "save it as bools, integers, or floats of up to 64 bits");
  }

  std::string_view rest_;
  const std::string& path_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view file, const std::string& path) {
  if (file.empty()) throw read_error(path, "it is empty");
  if (!magic.starts_with(file.substr(0, magic.size()))) {
    throw read_error(path, "it is not in NumPy's .npy format", "write it with numpy.save");
  }
  const auto require_bytes = [&](std::size_t count) {
    if (file.size() < count) throw read_error(path, "it is truncated: it ends inside its header");
  };
  const auto byte_at = [&](std::size_t index) -> std::size_t {
    require_bytes(index + 1);
    return static_cast<unsigned char>(file[index]);
  };

  const std::size_t major = byte_at(magic.size());
  const std::size_t minor = byte_at(magic.size() + 1);
  if (major < 1 || major > 3 || minor != 0) {
    throw read_error(path,
                     fmt::format("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) length |= byte_at(length_offset + i) << (8 * i);
  const std::size_t text_offset = length_offset + length_bytes;
  require_bytes(text_offset + length);

  NpyHeader header = DictionaryParser{file.substr(text_offset, length), path}.parse();
  header.data_offset = text_offset + length;
  return header;
}

std::string format_npy_header(DType dtype, const Shape& shape, bool fortran_order) {
  const auto* type = std::ranges::find(npy_types, dtype, &NpyType::dtype);
  if (type == npy_types.end()) {
    throw Error(ErrorKind::Type, fmt::format("the .npy format has no {} type", name_of(dtype)));
  }
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': {}, }}",
                                 size_of(dtype) == 1 ? '|' : native_order, type->code,
                                 fortran_order ? "True" : "False", shape_text(shape));
  // The format asks for a closing line break, and for data aligned to 64 bytes.
  const std::size_t text_offset = length_offset + 2;
  text.append(63 - (text_offset + text.size()) % 64, ' ').push_back('\n');

  // Version 1.0 has room for any shape.
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string{magic} + version_and_length + text;
}

}  // namespace cuexpr::io
