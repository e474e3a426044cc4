/* A program written against version 1 of the C interface. It must never need a change. */

#include <math.h>
#include <stdio.h>
#include <tomoprep/tomoprep.h>

enum { WIDTH = 3, HEIGHT = 2, PITCH = 4, VIEWS = 3 };

static int ok(tomoprep_status status) {
  if (status != TOMOPREP_OK) puts(tomoprep_last_error());
  return status == TOMOPREP_OK;
}

static int build(tomoprep_pipeline** pipeline) {
  static const float flat[HEIGHT][WIDTH] = {{900, 900, 900}, {900, 900, 100}};
  tomoprep_image image = TOMOPREP_INIT(tomoprep_image);
  image.name = "flat";
  image.data = flat;
  image.type = TOMOPREP_FLOAT32;
  tomoprep_options options = TOMOPREP_INIT(tomoprep_options);
  options.width = WIDTH;
  options.height = HEIGHT;
  options.queue = VIEWS;
  tomoprep_config* config = NULL;
  const int built = ok(tomoprep_config_create("version = 1\ncalibration.dark = 100", &config)) &&
                    ok(tomoprep_config_use_preset(config, "line-integrals")) &&
                    ok(tomoprep_config_set_number(config, "log.floor", 0.25)) &&
                    ok(tomoprep_create(config, &options, &image, 1, pipeline));
  tomoprep_config_destroy(config);
  return built;
}

/* The first pixel is under the floor, the last is dead, and the view before never comes. */
static int scan(tomoprep_pipeline* pipeline) {
  static const uint16_t counts[HEIGHT][PITCH] = {{101, 500, 500}, {500, 500, 0}};
  tomoprep_sweep sweep = TOMOPREP_INIT(tomoprep_sweep);
  sweep.views = VIEWS;
  sweep.first_id = 70;
  tomoprep_frame frame = TOMOPREP_INIT(tomoprep_frame);
  frame.data = counts;
  frame.pitch = sizeof counts[0];
  frame.id = 71;
  tomoprep_info info = TOMOPREP_INIT(tomoprep_info);
  const tomoprep_result* result = NULL;
  uint64_t missing = 0;
  if (!ok(tomoprep_get_info(pipeline, &info)) ||
      !ok(tomoprep_begin_sweep(pipeline, &sweep, NULL)) ||
      !ok(tomoprep_submit(pipeline, &frame, 1, 0)) || !ok(tomoprep_end_sweep(pipeline, &missing)) ||
      !ok(tomoprep_wait(pipeline, TOMOPREP_FOREVER, &result))) {
    return 0;
  }
  const float* top = result->data;
  const float* bottom = top + (result->pitch / sizeof(float));
  const int right = info.repaired == 1 && missing == 2 && result->outcome == TOMOPREP_DONE &&
                    result->id == 71 && result->view == 1 && result->missed == 1 &&
                    result->clamped == 1 && fabs(top[0] - log(4)) < 1e-5 &&
                    fabs(bottom[WIDTH - 1] - log(2)) < 1e-5;
  tomoprep_release(result);
  return right && tomoprep_submit(pipeline, &frame, 1, 0) == TOMOPREP_INVALID;
}

int main(void) {
  tomoprep_pipeline* pipeline = NULL;
  const int right = build(&pipeline) && scan(pipeline);
  tomoprep_destroy(pipeline);
  puts(right ? "right" : "WRONG");
  return !right;
}
