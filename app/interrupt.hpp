#pragma once

namespace tomoprep::app {

/// Makes the first SIGINT, SIGTERM or SIGHUP a request to stop, so that partial output is removed.
/// A further SIGINT or SIGTERM ends the process at once. Writing to a closed pipe fails the write
/// instead of raising SIGPIPE.
void catch_signals();
/// Opens /dev/null for each standard stream that is closed. Otherwise the next file to be opened
/// would take that stream's descriptor.
void fill_standard_streams();
/// Throws Interrupted once a signal has requested a stop.
void check_interrupt();

}  // namespace tomoprep::app
