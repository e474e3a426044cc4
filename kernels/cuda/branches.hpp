#pragma once

#include <algorithm>
#include <vector>

#include "kernels/cuda/resources.hpp"

namespace tomoprep::cuda {

/// Streams on which small jobs run side by side. When captured, they become branches of the graph.
class Branches {
 public:
  explicit Branches(int count) {
    for (int i = 0; i < count; ++i)
      branches_.push_back({make_stream("tomoprep fft"), make_event()});
  }

  /// Calls `enqueue(job, branch, its stream)` for each job. The jobs start after the work that is
  /// in `stream`, and its later work waits for them. Those of one branch run in order.
  template <class Enqueue>
  void spread(int jobs, cudaStream_t stream, Enqueue enqueue) const {
    const int used = std::min(jobs, static_cast<int>(branches_.size()));
    if (used == 1) {
      for (int job = 0; job < jobs; ++job) enqueue(job, 0, stream);
      return;
    }
    for (int b = 0; b < used; ++b) order(stream, branches_[b].event, branches_[b].stream.get());
    for (int job = 0; job < jobs; ++job)
      enqueue(job, job % used, branches_[job % used].stream.get());
    for (int b = 0; b < used; ++b) order(branches_[b].stream.get(), branches_[b].event, stream);
  }

 private:
  struct Branch {
    Stream stream;
    Event event;
  };

  std::vector<Branch> branches_;
};

}  // namespace tomoprep::cuda
