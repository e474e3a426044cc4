#pragma once

#include "app/phantom/object.hpp"

namespace tomoprep::phantom {

/// Returns the object's exact line integrals along the rays to the pixels' centres in one view.
///
/// The projector moves the source and the detector through the object's coordinates. The stages
/// instead work in the detector's coordinates, through Geometry::pose, so each checks the other.
FloatFrame project(const Object& object, const Geometry& geometry, Size size, int view);

}  // namespace tomoprep::phantom
