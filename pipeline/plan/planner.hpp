#pragma once

#include <string>
#include <vector>

#include "pipeline/plan/plan.hpp"
#include "stages/api/builder.hpp"

namespace tomoprep {

/// Fuses stages' steps into passes, greedily.
///
/// One pass is open at a time. Pointwise steps join it, before its core if it has none yet and else
/// after. A second core closes it: its result goes to an image, which the next pass reads. An image
/// is free again once it has been read and no stage keeps it, so a straight list swaps between two.
///
/// A probe leaves the open pass open and repeats its prologue, which is cheaper than writing the
/// frame and reading it back. A step with state can be repeated by nothing, neither a probe nor a
/// stencil's halo, so it stays in a pass with no core.
class Planner final : public Builder {
 public:
  /// Adds passes and memory to `plan`, whose input is set.
  Planner(Plan& plan, float saturation, bool fuse);

  void begin_stage(std::string label);
  /// Sends the frame to the plan's output, whose type is set.
  void finish();

  [[nodiscard]] bool fuses() const override { return fuse_; }
  void require(Requirement requirement) override;
  void advise(Advice advice) override;
  Map map(Size size, const std::function<void(int y, std::span<float> row)>& fill) override;
  PassImage image(std::function<FloatFrame(int view)> make) override;
  KeptImage keep() override;
  State state(int planes) override;
  void filter(const AccessPattern& pattern) override;
  void probe(const AccessPattern& pattern) override;
  PerView<Statistics> measure(Rect region, PassImage excluded) override;
  KeptImage branch(const KeptImage& source, const std::function<void()>& steps) override;

 private:
  std::size_t add_constant(std::span<const std::byte> bytes) override;
  std::size_t add_carried(std::size_t bytes) override;
  std::size_t add_per_view(std::size_t bytes) override;
  std::size_t add_feed(std::size_t bytes, Fill fill) override;
  void add_point(std::type_index type, AnyOp op, bool stands_alone, bool reads_maps) override;

  struct Buffer {
    std::size_t offset;
    std::size_t bytes;
    Size size;                  ///< Of the image in it.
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
  KeptImage source_;                         ///< What the open pass reads, if that is an image.
  std::vector<std::shared_ptr<void>> held_;  ///< The leases of the images that its steps may read.
  std::string stage_;
  std::vector<Buffer> buffers_;
  std::size_t map_bytes_ = 0;  ///< Of the maps and the state that the next step will use.
};

}  // namespace tomoprep
