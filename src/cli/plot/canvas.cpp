// The canvas's drawing operations, as calls to Cairo.
#include "cli/plot/canvas.hpp"

#include <cuexpr/error.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <new>

namespace cuexpr::plot {
namespace {

/// The pixels that one path may go up and down. Cairo is over ten times slower on a noisy curve as
/// one path than in pieces. A smooth curve stays whole, since a joint comes out slightly darker.
constexpr double most_travel = 8000;

void set_colour(cairo_t* context, Colour colour) {
  cairo_set_source_rgb(context, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0);
}

/// Appends to the std::string `bytes`. Cairo is C, so no exception may pass through it.
cairo_status_t append_bytes(void* bytes, const unsigned char* data, unsigned length) try {
  static_cast<std::string*>(bytes)->append(data, data + length);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

}  // namespace

void check_cairo(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  throw Error(ErrorKind::File,
              std::string{"cannot draw the picture: "} + cairo_status_to_string(status));
}

Canvas::Canvas() {
  cairo_surface_t* surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
  context_.reset(cairo_create(surface));
  cairo_surface_destroy(surface);  // The context holds a reference of its own.
  check_cairo(cairo_status(context_.get()));
  cairo_set_line_cap(context_.get(), CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(context_.get(), CAIRO_LINE_JOIN_ROUND);
  fill({0, 0, width, height}, paper);
}

void Canvas::fill(const Box& box, Colour colour) {
  set_colour(context_.get(), colour);
  cairo_rectangle(context_.get(), box.left, box.top, box.width(), box.height());
  cairo_fill(context_.get());
}

void Canvas::paint(const Box& box, const std::function<Colour(int, int)>& colour_at) {
  cairo_surface_t* surface = cairo_get_target(context_.get());
  cairo_surface_flush(surface);
  unsigned char* pixels = cairo_image_surface_get_data(surface);
  const std::ptrdiff_t stride = cairo_image_surface_get_stride(surface);
  for (int x = 0; x < box.width(); ++x) {
    for (int y = 0; y < box.height(); ++y) {
      const Colour colour = colour_at(x, y);
      const std::uint32_t pixel = colour.red << 16 | colour.green << 8 | colour.blue;
      std::memcpy(pixels + (box.top + y) * stride + (box.left + x) * sizeof pixel, &pixel,
                  sizeof pixel);
    }
  }
  cairo_surface_mark_dirty(surface);
}

void Canvas::draw(const std::vector<Stroke>& strokes, double pen_width, Colour colour,
                  const Box& clip) {
  cairo_t* context = context_.get();
  cairo_rectangle(context, clip.left, clip.top, clip.width(), clip.height());
  cairo_clip(context);
  set_colour(context, colour);
  cairo_set_line_width(context, pen_width);
  double travel = 0;
  for (const Stroke& stroke : strokes) {
    // The first line has no length, which is how Cairo draws a dot.
    Point previous = stroke.front();
    cairo_move_to(context, previous.x, previous.y);
    for (const Point& point : stroke) {
      if (travel > most_travel) {
        cairo_stroke(context);
        cairo_move_to(context, previous.x, previous.y);
        travel = 0;
      }
      cairo_line_to(context, point.x, point.y);
      travel += std::abs(point.y - previous.y);
      previous = point;
    }
  }
  cairo_stroke(context);
  cairo_reset_clip(context);
}

void Canvas::write(cairo_scaled_font_t* font, const std::vector<cairo_glyph_t>& glyphs,
                   const cairo_matrix_t& placement) {
  cairo_t* context = context_.get();
  cairo_set_scaled_font(context, font);
  cairo_set_matrix(context, &placement);
  set_colour(context, ink);
  // Filled outlines are evenly spaced, whereas cairo_show_glyphs moves each to a whole pixel.
  cairo_glyph_path(context, glyphs.data(), static_cast<int>(glyphs.size()));
  cairo_fill(context);
  cairo_identity_matrix(context);
}

std::string Canvas::png() const {
  check_cairo(cairo_status(context_.get()));
  std::string bytes;
  check_cairo(
      cairo_surface_write_to_png_stream(cairo_get_target(context_.get()), append_bytes, &bytes));
  return bytes;
}

}  // namespace cuexpr::plot
