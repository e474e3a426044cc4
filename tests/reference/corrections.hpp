#pragma once

#include <string>

#include "tests/reference/image.hpp"

namespace reference {

Image mean(const std::vector<Image>& frames);
double median(Line values);

/// A pixel that reads as in `flats[k]` becomes `levels[k]`.
Image linearize(const Image& in, const std::vector<Image>& flats, const Line& levels);

Image flat_field(const Image& in, const Image& dark, const Image& flat);
/// 1 where flat less dark is not a positive finite number, or a pixel is non-zero in `marked`.
Image dead_or(const Image& dark, const Image& flat, const Image& marked);
Image bad_pixels(const Image& in, const Image& bad, int max_radius = 8);

/// 1 where a pixel is dead, by its `response` and the deviation of that.
Image dead(const Image& response, double noise);
double unlit_level(const Image& response);
double lit_median(const Image& response);
/// 1 where the flat is unlit.
Image unlit(const Image& dark, const Image& flat, const Image& bad, int max_radius = 8);
/// 1 where a pixel is outside the field by the flat or by the threshold. `margin` is in pixels.
Image outside(const Image& in, const Image& unlit, char axis, double threshold, int margin);
Image field(const Image& in, const Image& outside, char axis);

std::vector<Image> lag(const std::vector<Image>& frames, const Line& decay, const Line& weight);

/// Takes its statistics where `excluded` is 0.
Image normalize(const Image& in, const std::string& method, const Image& excluded);
double deviation(const Image& in, const Image& excluded);
/// 1 outside the rectangle.
Image all_but(const Image& shape, int left, int top, int width, int height);

Image log(const Image& in, double floor = 1e-5);

}  // namespace reference
