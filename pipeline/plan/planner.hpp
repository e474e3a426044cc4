#pragma once

#include <string>
#include <vector>

#include "pipeline/plan/plan.hpp"
#include "stages/api/builder.hpp"

namespace tomoprep {

/// Fuses stages' steps into passes, greedily.
///
/// One pass is open at a time. Pointwise steps join its prologue while it has no access pattern,
/// and its epilogue afterwards. A second access pattern closes it: its result goes to an image,
/// which the next pass reads. An image is free again once it has been read and no stage keeps it,
/// so a list without branches alternates between two.
///
/// A probe leaves the open pass open and repeats its prologue, which is cheaper than writing the
/// frame and reading it back. A step with state must not be repeated, by a probe or in a stencil's
/// halo, so it stays in a purely pointwise pass.
class Planner final : public Builder {
 public:
  /// The planner adds passes and memory to `plan`, whose `input` must be set.
  Planner(Plan& plan, float saturation, bool fuse);

  void begin_stage(std::string label);
  /// Makes the last pass write the plan's output, whose type must be set.
  void finish();
  /// In place of finish(), adds the frame to the volume.
  void backproject(const Backprojection& pattern);

  [[nodiscard]] bool fuses() const override { return fuse_; }
  void require(Requirement requirement) override;
  void advise(Advice advice) override;
  Map map(Size size, const std::function<void(int y, std::span<float> row)>& fill) override;
  PassImage image(std::function<FloatFrame(int view)> make) override;
  KeptImage keep() override;
  State state(int planes) override;
  void filter(const AccessPattern& pattern) override;
  void call(CustomFunction function) override;
  void probe(const AccessPattern& pattern) override;
  PerView<Statistics> measure(Rect region, const PixelMask& excluded) override;
  Cells average(const CellGrid& grid, const PixelMask& excluded) override;
  KeptImage branch(const KeptImage& source, const std::function<void()>& steps) override;

 private:
  std::size_t add_constant(std::span<const std::byte> bytes) override;
  std::size_t add_carried(std::size_t bytes) override;
  std::size_t add_per_view(std::size_t bytes) override;
  std::size_t add_feed(std::size_t bytes, Fill fill) override;
  void add_point(std::type_index type, AnyOp op, OpTraits traits) override;

  struct Buffer {
    std::size_t offset;
    std::size_t bytes;
    Size size;                  ///< The size of the image in the buffer.
    std::weak_ptr<void> lease;  ///< Expired once nothing reads that image any more.
  };

  [[nodiscard]] bool has_pattern() const;
  [[nodiscard]] bool is_idle() const;
  [[nodiscard]] bool is_stored() const;
  [[nodiscard]] bool can_repeat() const;
  void open(const KeptImage& source, Size size);
  void close();
  void emit_probe(const AccessPattern& pattern, const Measure& measure);
  void hold_kept_images();
  KeptImage acquire(Size size);
  Buffer& buffer_of(PassImage image);

  Plan& plan_;
  bool fuse_;
  PlannedPass open_;
  KeptImage source_;                         ///< The open pass's input, if that is an image.
  std::vector<std::shared_ptr<void>> held_;  ///< Leases on the images that the open pass may read.
  std::string stage_;
  std::vector<Buffer> buffers_;
  std::size_t map_bytes_ = 0;  ///< Bytes of the maps and state that the next step will use.
};

}  // namespace tomoprep
