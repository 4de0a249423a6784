// Turns text into a row of glyphs of DejaVu Sans, which Cairo finds through Fontconfig.
#include "cli/plot/text.hpp"

#include <cuexpr/error.hpp>

#include <cmath>

namespace cuexpr::plot {
namespace {

// Text is laid out at one size, without hinting, and scaled when it is drawn.
constexpr double font_size = 100;
constexpr double capital_height = 0.729 * font_size;
constexpr double smallest_shrink = 0.72;

cairo_scaled_font_t* load_font() {
  cairo_font_face_t* face =
      cairo_toy_font_face_create("DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  const cairo_matrix_t size{font_size, 0, 0, font_size, 0, 0};
  const cairo_matrix_t identity{1, 0, 0, 1, 0, 0};
  cairo_scaled_font_t* loaded = cairo_scaled_font_create(face, &size, &identity, options);
  cairo_font_options_destroy(options);
  cairo_font_face_destroy(face);
  return loaded;
}

/// Returns the font, which is loaded on first use and kept until the process ends.
cairo_scaled_font_t* font() {
  static cairo_scaled_font_t* const loaded = load_font();
  check_cairo(cairo_scaled_font_status(loaded));
  // Cairo's last resort is an ASCII font of its own, in which every minus sign would be a box.
  if (cairo_scaled_font_get_type(loaded) == CAIRO_FONT_TYPE_USER) {
    throw Error(ErrorKind::File, "there is no font for the picture's text",
                "install DejaVu Sans, which Debian has in fonts-dejavu-core");
  }
  return loaded;
}

/// Removes and returns the first byte and, unless that is ASCII, the continuation bytes after it.
std::string_view take_character(std::string_view& text) {
  std::size_t size = 1;
  while ((text[0] & 0x80) != 0 && size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

/// Returns the font's glyph for one character, or glyph 0, the box, if it is malformed. Unlike
/// Cairo's calls that draw text, this one reports bad UTF-8 without entering an error state.
unsigned long glyph_index(std::string_view character) {
  cairo_glyph_t* glyphs = nullptr;
  int count = 0;
  const cairo_status_t status = cairo_scaled_font_text_to_glyphs(
      font(), 0, 0, character.data(), static_cast<int>(character.size()), &glyphs, &count, nullptr,
      nullptr, nullptr);
  const unsigned long index = count > 0 ? glyphs->index : 0;
  cairo_glyph_free(glyphs);
  if (status != CAIRO_STATUS_INVALID_STRING) check_cairo(status);
  return index;
}

}  // namespace

Text::Text(std::string_view text, double size, double room) : scale_(size / capital_height) {
  const double longest = room / (scale_ * smallest_shrink);
  bool is_after_space = true;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    // The ellipsis is as wide as the font's size.
    if (advance_ + font_size > longest && !text.empty()) {
      append("…");
      break;
    }
    const bool is_space = static_cast<unsigned char>(character[0]) <= ' ' || character == "\x7f";
    if (!is_space || !is_after_space) append(is_space ? " " : character);
    is_after_space = is_space;
  }
  if (length() > room) scale_ = room / advance_;
}

void Text::append(std::string_view character) {
  glyphs_.push_back({glyph_index(character), advance_, 0});
  cairo_text_extents_t extents{};
  cairo_scaled_font_glyph_extents(font(), &glyphs_.back(), 1, &extents);
  advance_ += extents.x_advance;
}

void Text::draw(Canvas& canvas, Point anchor, double alignment) const {
  // A baseline between two rows of pixels keeps the feet of the letters sharp.
  const double baseline = std::round(anchor.y + scale_ * capital_height / 2);
  canvas.write(font(), glyphs_, {scale_, 0, 0, scale_, anchor.x - alignment * length(), baseline});
}

void Text::draw_upwards(Canvas& canvas, Point middle) const {
  const double baseline = std::round(middle.x + scale_ * capital_height / 2);
  canvas.write(font(), glyphs_, {0, -scale_, scale_, 0, baseline, middle.y + length() / 2});
}

}  // namespace cuexpr::plot
