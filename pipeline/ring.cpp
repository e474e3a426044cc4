#include "pipeline/ring.hpp"

#include <exception>
#include <thread>

#include "pipeline/channel.hpp"

namespace tomoprep {

void stream_sweep(Executor& executor, int views, const ReadView& read, const WriteView& write) {
  Channel<int> free(executor.slots());
  Channel<int> in_flight(executor.slots());
  for (int slot = 0; slot < executor.slots(); ++slot) free.push(slot);

  std::exception_ptr read_failure;
  std::jthread reader([&](const std::stop_token& stop) {
    try {
      for (int view = 0; view < views; ++view) {
        const std::optional<int> slot = free.pop();
        if (!slot || stop.stop_requested()) break;
        read(view, executor.input(*slot));
        executor.start(*slot, view);
        in_flight.push(*slot);
      }
    } catch (...) {
      read_failure = std::current_exception();
    }
    in_flight.close();
  });

  std::exception_ptr failure;
  for (int view = 0; const std::optional<int> slot = in_flight.pop(); ++view) {
    try {
      const Counts counts = executor.finish(*slot);
      if (failure) continue;
      write(view, executor.output(*slot), counts);
      free.push(*slot);
    } catch (...) {
      if (!failure) failure = std::current_exception();
      reader.request_stop();
      free.close();
    }
  }
  reader.join();
  if (failure) std::rethrow_exception(failure);
  if (read_failure) std::rethrow_exception(read_failure);
}

}  // namespace tomoprep
