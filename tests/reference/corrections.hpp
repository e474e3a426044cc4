#pragma once

#include <string>

#include "tests/reference/image.hpp"

namespace reference {

Picture mean(const std::vector<Picture>& frames);
double median(Line values);

/// A pixel that reads as in `flats[k]` becomes `levels[k]`.
Picture linearize(const Picture& in, const std::vector<Picture>& flats, const Line& levels);

Picture flat_field(const Picture& in, const Picture& dark, const Picture& flat);
/// 1 where flat less dark is not a positive finite number, or a pixel is non-zero in `marked`.
Picture dead_or(const Picture& dark, const Picture& flat, const Picture& marked);
Picture bad_pixels(const Picture& in, const Picture& bad, int max_radius = 8);

/// 1 where a pixel is dead, by its `response` and the deviation of that.
Picture dead(const Picture& response, double noise);
double unlit_level(const Picture& response);
double lit_median(const Picture& response);
/// 1 where the flat is unlit.
Picture unlit(const Picture& dark, const Picture& flat, const Picture& bad, int max_radius = 8);
/// 1 where a pixel is outside the field by the flat or by the threshold. `margin` is in pixels.
Picture outside(const Picture& in, const Picture& unlit, char axis, double threshold, int margin);
Picture field(const Picture& in, const Picture& outside, char axis);

std::vector<Picture> lag(const std::vector<Picture>& frames, const Line& decay, const Line& weight);

/// Takes its statistics where `excluded` is 0.
Picture normalize(const Picture& in, const std::string& method, const Picture& excluded);
double deviation(const Picture& in, const Picture& excluded);
/// 1 outside the rectangle.
Picture all_but(const Picture& shape, int left, int top, int width, int height);

Picture log(const Picture& in, double floor = 1e-5);

}  // namespace reference
