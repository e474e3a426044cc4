#include "bindings/c/guard.hpp"

#include <array>
#include <new>
#include <string_view>

#include "pipeline/stream/messages.hpp"

namespace tomoprep::c {
namespace {

/// The calling thread's last error message. The buffer has a fixed size, so that running out of
/// memory can be reported too.
std::array<char, 2048>& last_error() {
  thread_local std::array<char, 2048> text{};
  return text;
}

tomoprep_status note(tomoprep_status status, std::string_view message) {
  auto& text = last_error();
  text[message.copy(text.data(), text.size() - 1)] = '\0';
  return status;
}

}  // namespace

tomoprep_status current_status() noexcept {
  try {
    throw;
  } catch (const Closed& error) {
    return note(TOMOPREP_CLOSED, error.what());
  } catch (const UsageError& error) {
    return note(TOMOPREP_INVALID, error.what());
  } catch (const DataError& error) {
    return note(TOMOPREP_INVALID, error.what());
  } catch (const std::bad_alloc&) {
    return note(TOMOPREP_UNAVAILABLE, "out of memory");
  } catch (const std::exception& error) {
    return note(TOMOPREP_UNAVAILABLE, error.what());
  } catch (...) {
    return note(TOMOPREP_UNAVAILABLE, "an exception of an unknown type");
  }
}

}  // namespace tomoprep::c

const char* tomoprep_last_error() { return tomoprep::c::last_error().data(); }

#define TOMOPREP_TEXT(number) #number
#define TOMOPREP_DOTTED(a, b, c) TOMOPREP_TEXT(a) "." TOMOPREP_TEXT(b) "." TOMOPREP_TEXT(c)
static_assert(std::string_view(TOMOPREP_VERSION) == TOMOPREP_DOTTED(TOMOPREP_VERSION_MAJOR,
                                                                    TOMOPREP_VERSION_MINOR,
                                                                    TOMOPREP_VERSION_PATCH),
              "tomoprep.h and CMakeLists.txt must have one version");

const char* tomoprep_version() { return TOMOPREP_VERSION; }
