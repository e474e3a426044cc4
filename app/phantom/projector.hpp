#pragma once

#include "app/phantom/object.hpp"

namespace tomoprep::phantom {

/// The object's exact line integrals, along the rays to the pixels' centres in one view.
///
/// It moves the source and the detector through the object's space. The stages instead work in the
/// detector's frame, through Geometry::pose, so each checks the other.
FloatFrame project(const Object& object, const Geometry& geometry, Size size, int view);

}  // namespace tomoprep::phantom
