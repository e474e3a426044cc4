#pragma once

namespace tomoprep::app {

/// Makes the first SIGINT or SIGTERM a request to stop, so that partial output is cleared away. A
/// second one ends the process at once.
void catch_signals();
/// Throws Interrupted once such a request has come.
void check_interrupt();

}  // namespace tomoprep::app
