/* A simulated detector feeds a sweep at a scanner's cadence, out of one buffer that it reuses. The
 * main thread waits for the results. */

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>
#include <time.h>
#include <tomoprep/tomoprep.h>

enum { WIDTH = 1024, HEIGHT = 832, VIEWS = 25, DARK = 400, FLAT = 12400, FRAMES_PER_SECOND = 30 };

struct scanner {
  tomoprep_pipeline* pipeline;
  double arrived_ms[VIEWS];
  uint16_t buffer[WIDTH * HEIGHT];
};

static double now_ms(void) {
  struct timespec now = {0};
  (void)timespec_get(&now, TIME_UTC);
  return (1e3 * (double)now.tv_sec) + (1e-6 * (double)now.tv_nsec);
}

static int succeeds(tomoprep_status status) {
  if (status == TOMOPREP_OK) return 1;
  (void)fputs(status == TOMOPREP_TIMEOUT ? "timed out" : tomoprep_last_error(), stderr);
  (void)fputc('\n', stderr);
  return 0;
}

/* What the detector sees in a view, through a slab that gets thicker from view to view. */
static uint16_t seen_in(uint64_t view) { return (uint16_t)(FLAT - (400 * (view + 1))); }

/* Stands in for the thread of a detector's SDK. */
static void* expose(void* user) {
  struct scanner* scanner = user;
  for (uint64_t id = 0; id < VIEWS; ++id) {
    for (int i = 0; i < WIDTH * HEIGHT; ++i) scanner->buffer[i] = seen_in(id);
    (void)thrd_sleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_PER_SECOND}, NULL);
    tomoprep_frame frame = TOMOPREP_INIT(tomoprep_frame);
    frame.data = scanner->buffer;
    frame.id = id;
    scanner->arrived_ms[id] = now_ms();
    if (!succeeds(tomoprep_submit(scanner->pipeline, &frame, 1, 0))) break;
  }
  return NULL;
}

static int build(tomoprep_pipeline** pipeline) {
  tomoprep_options options = TOMOPREP_INIT(tomoprep_options);
  options.width = WIDTH;
  options.height = HEIGHT;
  options.queue = VIEWS;
  tomoprep_config* config = NULL;
  const int built = succeeds(tomoprep_config_create("calibration.dark = 400", &config)) &&
                    succeeds(tomoprep_config_set_number(config, "calibration.flat", FLAT)) &&
                    succeeds(tomoprep_create(config, &options, NULL, 0, pipeline));
  tomoprep_config_destroy(config);
  return built;
}

static int by_value(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(void) {
  static struct scanner scanner;
  tomoprep_sweep sweep = TOMOPREP_INIT(tomoprep_sweep);
  sweep.views = VIEWS;
  pthread_t detector;
  if (!build(&scanner.pipeline) ||
      !succeeds(tomoprep_begin_sweep(scanner.pipeline, &sweep, NULL)) ||
      pthread_create(&detector, NULL, expose, &scanner) != 0) {
    tomoprep_destroy(scanner.pipeline);
    return 1;
  }

  double latencies_ms[VIEWS];
  int right = 0;
  const tomoprep_result* result = NULL;
  for (int i = 0; i < VIEWS && succeeds(tomoprep_wait(scanner.pipeline, 30, &result)); ++i) {
    latencies_ms[i] = now_ms() - scanner.arrived_ms[result->id];
    const double truth = -log((seen_in(result->view) - DARK) / (double)(FLAT - DARK));
    right += result->outcome == TOMOPREP_DONE && fabs(*(const float*)result->data - truth) < 1e-5;
    tomoprep_release(result);
  }
  (void)pthread_join(detector, NULL);
  uint64_t missing = 0;
  const int ended = succeeds(tomoprep_end_sweep(scanner.pipeline, &missing));
  tomoprep_destroy(scanner.pipeline);

  printf("%d of %d frames right, %d missing\n", right, VIEWS, (int)missing);
  if (!ended || right != VIEWS) return 1;
  qsort(latencies_ms, VIEWS, sizeof(double), by_value);
  const int percents[] = {50, 90, 99};
  for (int i = 0; i < 3; ++i)
    printf("latency p%d: %.3f ms\n", percents[i], latencies_ms[VIEWS * percents[i] / 100]);
  return 0;
}
