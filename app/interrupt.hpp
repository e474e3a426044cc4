#pragma once

namespace tomoprep::app {

/// Makes the first SIGINT, SIGTERM or SIGHUP a request to stop, so that partial output is cleared
/// away. A SIGINT or SIGTERM after it ends the process at once. A pipe that is closed only fails
/// the write.
void catch_signals();
/// Opens /dev/null for each standard stream that is closed, or the next file would become that
/// stream.
void fill_standard_streams();
/// Throws Interrupted once such a request has come.
void check_interrupt();

}  // namespace tomoprep::app
