#include "cli/plot/glyphs.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <numbers>

namespace cuexpr::plot {
namespace {

// Capitals are 14 high, small letters 10, and tails go down to -4. A path is made of
//   M x y                         the start of a stroke
//   L x y                         a line
//   Q cx cy x y                   a quadratic Bézier curve
//   A x y rx ry from to           a line to an elliptic arc about (x, y), and the arc, in degrees
//   O x y rx ry from to           such an arc as the start of a stroke
struct GlyphPath {
  char32_t character;
  const char* path;
};

// clang-format off
constexpr GlyphPath glyph_paths[] = {
  {U' ', ""}, {U'!', "M.3 14L.3 4.5O.3 .4 .3 .3 0 360"}, {U'"', "M0 14L0 10M3.5 14L3.5 10"},
  {U'#', "M2 0L4.5 14M6.5 0L9 14M0 4.5L10 4.5M1 9.5L11 9.5"},
  {U'$', "O4 10 3.7 2.8 30 270A4 4.2 4 3 90 -150M4 15L4 -1.5"},
  {U'%', "O2.4 10.6 2.4 3.4 0 360O10.6 3.4 2.4 3.4 0 360M2.5 0L10.5 14"},
  {U'&', "M11 0A4.6 11.3 2.7 2.7 215 -50A4 3.7 4 3.7 125 290Q9.5 2 10 7"},
  {U'\'', "M0 14L0 10"}, {U'(', "M3 15Q-3 6 3 -3"}, {U')', "M0 15Q6 6 0 -3"},
  {U'*', "M3.2 13.5L3.2 6.5M0 11.8L6.4 8.2M0 8.2L6.4 11.8"}, {U'+', "M0 6L10 6M5 1L5 11"},
  {U',', "M1 1Q1.2 -1 0 -2.5"}, {U'-', "M0 6L6 6"}, {U'.', "O.3 .4 .3 .3 0 360"},
  {U'/', "M0 -1.5L5.5 14.5"},
  {U'0', "O4 7 4 7 0 360"}, {U'1', "M.8 12L4.2 14L4.2 0M.6 0L7.8 0"},
  {U'2', "O3.9 10.3 3.8 3.7 155 -35L0 0L8 0"},
  {U'3', "O3.8 10.7 3.7 3.3 150 -90L2.8 7.4A3.8 3.7 4.2 3.7 90 -150"},
  {U'4', "M6.4 0L6.4 14L0 4L8.8 4"}, {U'5', "M7.3 14L1 14A3.6 4.4 4.4 4.4 132 -142"},
  {U'6', "O4.1 4.3 3.9 4.3 0 360O5 6 5 8 65 200"}, {U'7', "M0 14L8 14L2.8 0"},
  {U'8', "O4 10.8 3.6 3.2 0 360O4 3.8 4 3.8 0 360"},
  {U'9', "O3.9 9.7 3.9 4.3 0 360O3 8 5 8 20 -115"},
  {U':', "O.3 .4 .3 .3 0 360O.3 9 .3 .3 0 360"}, {U';', "M1 1Q1.2 -1 0 -2.5O1 9 .3 .3 0 360"},
  {U'<', "M9 10.5L0 6L9 1.5"}, {U'=', "M0 8.2L10 8.2M0 3.8L10 3.8"}, {U'>', "M0 10.5L9 6L0 1.5"},
  {U'?', "O3.3 11 3.4 3 155 -50Q3.2 7 3.2 4.5O3.2 .4 .3 .3 0 360"},
  {U'@', "O7 5.5 2.8 3.3 0 360M9.8 9A11.9 5 2.1 3 180 360A7 5.5 7 7.5 0 300"},
  {U'A', "M0 0L5.5 14L11 0M1.7 4.2L9.3 4.2"},
  {U'B', "M0 7.5L0 14A5 10.75 3.4 3.25 90 -90L0 7.5A5.2 3.75 3.8 3.75 90 -90L0 0L0 7.5"},
  {U'C', "O6.3 7 6.3 7 45 315"}, {U'D', "M0 0L0 14A4 7 6.5 7 90 -90L0 0"},
  {U'E', "M8 14L0 14L0 0L8 0M0 7.3L7.4 7.3"}, {U'F', "M7.6 14L0 14L0 0M0 7.3L7 7.3"},
  {U'G', "O6.5 7 6.5 7 45 320L11.5 6.5L7.3 6.5"}, {U'H', "M0 0L0 14M10 0L10 14M0 7.3L10 7.3"},
  {U'I', "M0 0L4 0M0 14L4 14M2 0L2 14"}, {U'J', "M6 14A3 3.3 3 3.3 0 -165"},
  {U'K', "M0 0L0 14M8.5 14L0 5.8M2.6 8.2L9 0"}, {U'L', "M0 14L0 0L7.6 0"},
  {U'M', "M0 0L0 14L6 2L12 14L12 0"}, {U'N', "M0 0L0 14L10 0L10 14"}, {U'O', "O6 7 6 7 0 360"},
  {U'P', "M0 0L0 14A4.5 10 4 4 90 -90L0 6"}, {U'Q', "O6 7 6 7 0 360M7 3L11.5 -1.8"},
  {U'R', "M0 0L0 14A4.6 10.3 3.8 3.7 90 -90L0 6.6M4.8 6.6L9 0"},
  {U'S', "O4.5 10.6 4.1 3.4 30 250A4.3 3.6 4.5 3.6 70 -155"}, {U'T', "M0 14L10.4 14M5.2 14L5.2 0"},
  {U'U', "M0 14A5 4.7 5 4.7 180 360L10 14"}, {U'V', "M0 14L5.3 0L10.6 14"},
  {U'W', "M0 14L3.7 0L7.7 13.5L11.7 0L15.4 14"}, {U'X', "M0 0L9.6 14M0 14L9.6 0"},
  {U'Y', "M0 14L5 6.3L10 14M5 6.3L5 0"}, {U'Z', "M.3 14L9.5 14L0 0L9.7 0"},
  {U'[', "M3 15L0 15L0 -3L3 -3"}, {U'\\', "M0 14.5L5.5 -1.5"}, {U']', "M0 15L3 15L3 -3L0 -3"},
  {U'^', "M0 9L3.7 14L7.4 9"}, {U'_', "M0 -3L8 -3"}, {U'`', "M0 15L2.3 12.3"},
  {U'a', "O3.8 7.2 3.5 2.8 150 0L7.3 0M7.3 5.7A3.2 2.85 3.2 2.85 90 280Q6.3 .4 7.3 3"},
  {U'b', "M0 14.6L0 0O4 5 4 5 0 360"}, {U'c', "O4.4 5 4.4 5 50 310"},
  {U'd', "M8 14.6L8 0O4 5 4 5 0 360"}, {U'e', "M0 5.3A4.2 5 4.2 5 3 315"},
  {U'f', "M2 0A4.8 11.8 2.8 2.8 180 75M0 10L5.3 10"},
  {U'g', "O4 5.1 4 4.9 0 360M8 10A4.1 -.3 3.9 3.7 0 -140"},
  {U'h', "M0 14.6L0 0O3.9 6.2 3.8 3.8 180 0L7.7 0"}, {U'i', "M.2 0L.2 10O.2 13.8 .2 .2 0 360"},
  {U'j', "M2.5 10A0 -1.5 2.5 2.5 0 -90O2.5 13.8 .2 .2 0 360"},
  {U'k', "M0 14.6L0 0M6.6 10L0 4.2M2.2 6L7 0"}, {U'l', "M0 14.6A2 2 2 2 180 275"},
  {U'm', "M0 10L0 0O3.3 6.6 3.3 3.4 180 0L6.6 0O9.9 6.6 3.3 3.4 180 0L13.2 0"},
  {U'n', "M0 10L0 0O3.9 6.2 3.8 3.8 180 0L7.7 0"}, {U'o', "O4.3 5 4.3 5 0 360"},
  {U'p', "M0 10L0 -4O4 5 4 5 0 360"}, {U'q', "M8 10L8 -4O4 5 4 5 0 360"},
  {U'r', "M0 10L0 0O4 5.8 4 4.2 180 78"}, {U's', "O3.6 7.5 3.3 2.5 35 250A3.4 2.55 3.6 2.55 70 -150"},
  {U't', "M1.8 13A4.3 2.5 2.5 2.5 180 290M0 10L5.2 10"},
  {U'u', "M7.7 10L7.7 0M0 10A3.8 3.8 3.8 3.8 180 360"}, {U'v', "M0 10L4 0L8 10"},
  {U'w', "M0 10L3 0L6 9.6L9 0L12 10"}, {U'x', "M0 0L7.6 10M0 10L7.6 0"},
  {U'y', "M0 10L4.1 0M8 10L3.4 -2Q2.6 -4.2 .6 -4"}, {U'z', "M.2 10L7.2 10L0 0L7.4 0"},
  {U'{', "M4.5 15Q2 15 2 12.5L2 8.5Q2 6 0 6Q2 6 2 3.5L2 -.5Q2 -3 4.5 -3"}, {U'|', "M0 15L0 -3.5"},
  {U'}', "M0 15Q2.5 15 2.5 12.5L2.5 8.5Q2.5 6 4.5 6Q2.5 6 2.5 3.5L2.5 -.5Q2.5 -3 0 -3"},
  {U'~', "M0 5.3Q2.3 8.5 5 6Q7.7 3.5 10 6.7"},
  {U'−', "M0 6L9 6"}, {U'–', "M0 6L8 6"}, {U'×', "M0 2L8 10M0 10L8 2"}, {U'·', "O.3 6 .3 .3 0 360"},
  {U'°', "O2.4 11.6 2.4 2.4 0 360"}, {U'±', "M0 8L10 8M5 4L5 12M0 .5L10 .5"},
  {U'²', "O2.2 12.6 2.1 2 155 -35L0 7.5L4.5 7.5"},
  {U'³', "O2 12.9 2 1.7 150 -90A2 9.3 2.3 1.9 90 -150"},
  {U'…', "O.3 .4 .3 .3 0 360O5 .4 .3 .3 0 360O9.7 .4 .3 .3 0 360"},
  {U'α', "M9.3 10Q7.5 0 3.6 0A3.6 5 3.6 5 270 90Q6.5 10 7.7 4Q8.3 0 10 0"},
  {U'β', "M0 -4A3.4 11.3 3.4 3.2 180 -90A3.6 4.05 4.2 4.05 90 -145"},
  {U'γ', "M0 10Q2 10 4.3 0L4.3 -4M4.3 0L8.4 10"},
  {U'δ', "O4.2 4.5 4.2 4.5 0 360M5.5 8.8Q-3 14.8 7 14.3"},
  {U'ε', "O3.8 7.6 3.5 2.4 40 280A3.8 2.6 3.8 2.6 80 325"},
  {U'ζ', "M.5 14.5L7 14.5Q-7 1 5 0Q9 -1.5 4.5 -4"},
  {U'η', "M0 10L0 0O3.9 6.2 3.8 3.8 180 0L7.7 -4"}, {U'θ', "O4 7.2 4 7.2 0 360L0 7.2"},
  {U'κ', "M0 10L0 0M6.6 10L0 4.2M2.2 6L7 0"}, {U'λ', "M.8 14.5Q2.7 14.6 3.4 12.5L8.4 0M4.3 10L0 0"},
  {U'μ', "M7.7 10L7.7 0M0 -4L0 10A3.8 3.8 3.8 3.8 180 360"}, {U'ν', "M0 10L3.4 0Q8.5 5 7 10"},
  {U'ξ', "M.5 14.5L7 14.5O4.5 11.3 3.7 3.2 90 290O4.5 4.1 4.5 4.1 70 270Q9 -1.5 4.5 -4"},
  {U'π', "M0 10L10 10M2.3 10L2.3 0M7.6 10A9.3 1.7 1.7 1.7 180 285"},
  {U'ρ', "M0 -4A4.2 5 4.2 5 180 -180"}, {U'σ', "M10 10A4.2 5 4.2 5 90 450"},
  {U'τ', "M0 10L8.4 10M4 10A6.2 2.2 2.2 2.2 180 285"},
  {U'φ', "O5 5 5 5 125 430Q5 10.5 5 7L5 -4"}, {U'χ', "M0 10L8.4 -4M8.4 10L0 -4"},
  {U'ψ', "M0 10A4.8 4.5 4.8 4.5 180 360L9.6 10M4.8 12L4.8 -4"},
  {U'ω', "M1.8 10A3 4 3 4 170 360L6 6A9 4 3 4 180 370L10.2 10"},
  {U'Γ', "M0 0L0 14L8 14"}, {U'Δ', "M0 0L5.5 14L11 0L0 0"}, {U'Θ', "O6 7 6 7 0 360M3.3 7L8.7 7"},
  {U'Λ', "M0 0L5.5 14L11 0"}, {U'Π', "M0 0L0 14L10 14L10 0"}, {U'Σ', "M9 14L0 14L5 7L0 0L9 0"},
  {U'Φ', "O6 7 6 4.7 0 360M6 0L6 14"}, {U'Ψ', "M0 14A5.5 9 5.5 5.5 180 360L11 14M5.5 0L5.5 14"},
  {U'Ω', "M0 0L3.7 0A6 7.6 5.8 6.4 245 -65L8.3 0L12 0"},
};
// clang-format on

const char* path_of(char32_t character) {
  if (character == U'\u00b5') character = U'μ';  // the micro sign
  for (const GlyphPath& entry : glyph_paths) {
    if (entry.character == character) return entry.path;
  }
  return "M0 0L0 13L8 13L8 0L0 0";
}

double take_number(const char*& path) {
  if (*path == ' ') ++path;
  double number = 0;
  path = std::from_chars(path, path + std::strlen(path), number).ptr;
  return number;
}

Point take_pair(const char*& path) { return {take_number(path), take_number(path)}; }

constexpr int curve_steps = 24;

void add_arc(Stroke& stroke, const char*& path) {
  const Point centre = take_pair(path);
  const Point radius = take_pair(path);
  const auto [from, to] = take_pair(path);
  for (int step = 0; step <= curve_steps; ++step) {
    const double angle = (from + (to - from) * step / curve_steps) * std::numbers::pi / 180;
    stroke.push_back(
        {centre.x + radius.x * std::cos(angle), centre.y + radius.y * std::sin(angle)});
  }
}

void add_bezier(Stroke& stroke, const char*& path) {
  const Point from = stroke.back();
  const Point control = take_pair(path);
  const Point to = take_pair(path);
  for (int step = 1; step <= curve_steps; ++step) {
    const double t = static_cast<double>(step) / curve_steps;
    const double s = 1 - t;
    stroke.push_back({s * s * from.x + 2 * s * t * control.x + t * t * to.x,
                      s * s * from.y + 2 * s * t * control.y + t * t * to.y});
  }
}

}  // namespace

std::vector<Stroke> glyph(char32_t character) {
  std::vector<Stroke> strokes;
  for (const char* path = path_of(character); *path != '\0';) {
    const char command = *path++;
    if (command == 'M' || command == 'O') strokes.emplace_back();
    if (command == 'A' || command == 'O') {
      add_arc(strokes.back(), path);
    } else if (command == 'Q') {
      add_bezier(strokes.back(), path);
    } else {
      strokes.back().push_back(take_pair(path));
    }
  }
  return strokes;
}

}  // namespace cuexpr::plot
