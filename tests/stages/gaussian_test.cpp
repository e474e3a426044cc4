#include <opencv2/imgproc.hpp>

#include "tests/reference/filters.hpp"
#include "tests/support/trial.hpp"

namespace tomoprep::test {

BACKEND_TEST("gaussian matches its formula", "[stage]") {
  const Size size = GENERATE(from_range(kAwkwardSizes));
  const auto sigma = GENERATE(std::vector{1.0, 1.0}, std::vector{0.0, 1.9}, std::vector{3.3, 0.1},
                              std::vector{9.0, 25.0});
  check_against(backend,
                {one_stage("gaussian", "sigma = " + to_toml(sigma)), random_frames(size, 1, 0, 1)},
                [&](const auto& in, int) { return reference::gaussian(in, sigma[0], sigma[1]); });
}

BACKEND_TEST("gaussian takes a border and iterations", "[stage]") {
  check_against(backend,
                {one_stage("gaussian", "sigma = 2, border = 'zero', iterations = 2"),
                 random_frames({45, 70}, 2, 0, 1)},
                [](const auto& in, int) {
                  return reference::gaussian(reference::gaussian(in, 2, 2, "zero"), 2, 2, "zero");
                });
}

BACKEND_TEST("gaussian agrees with OpenCV", "[stage]") {
  check_against(backend,
                {one_stage("gaussian", "sigma = [1.5, 2.5]"), random_frames({97, 53}, 1, 0, 1)},
                [](reference::Picture image, int) {
                  cv::Mat pixels(image.height, image.width, CV_64F, image.values.data());
                  cv::GaussianBlur(pixels, pixels, {13, 21}, 1.5, 2.5, cv::BORDER_REFLECT);
                  return image;
                });
}

}  // namespace tomoprep::test
