#include "base/error.hpp"

namespace tomoprep {

BaseError::BaseError(std::initializer_list<TextPart> parts)
    : std::runtime_error(as_message(concat_parts(parts))) {}

}  // namespace tomoprep
