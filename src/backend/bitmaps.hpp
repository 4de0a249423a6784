// Arrow's bitmaps, as the byte masks that programs read and write. Two small formulas convert eight
// elements a row, on the device that has the bitmap.
#pragma once

#include <cuexpr/formula.hpp>

#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"

namespace cuexpr::backend {

/// Owns the masks that stand for one call's bitmaps. The work on them goes between `unpack` and
/// `pack`.
class Bitmaps {
 public:
  explicit Bitmaps(CallOptions options);
  ~Bitmaps();

  static bool are_among(const Inputs& inputs, const Outputs& outputs);

  // These give their arguments back, with a mask in place of each bitmap.

  ArrayView of_input(const ArrayView& input, std::string_view name = {});
  std::optional<ArrayView> of_input(const std::optional<ArrayView>& input);
  Inputs of_inputs(Inputs inputs);
  ArrayView of_output(const ArrayView& output);
  Outputs of_outputs(Outputs outputs);

  [[nodiscard]] bool has_masks() const { return !memory_.empty(); }

  void unpack(Stream stream) const;
  void pack(Stream stream) const;

 private:
  struct Conversion;

  ArrayView allocate_words(const plan::GivenArray& bitmap);
  [[nodiscard]] std::unique_ptr<Conversion> prepare(bool packs, const ArrayView& source,
                                                    const ArrayView& target) const;

  CallOptions options_;
  bool uses_gpu_;
  bool unpacks_on_host_ = false;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<std::unique_ptr<Conversion>> before_;
  std::vector<std::unique_ptr<Conversion>> after_;
};

}  // namespace cuexpr::backend
