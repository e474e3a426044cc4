/* A forked child gets errors from its parent's pipeline and exits, and the parent goes on. */

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tomoprep/tomoprep.h>
#include <unistd.h>

enum { kSide = 256 };

static int is_child = 0;

/* LeakSanitizer asks this at exit. In a child it cannot scan the stacks of the parent's threads,
   and says so in a report. The parent is still checked. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,misc-use-internal-linkage) */
int __lsan_is_turned_off(void) { return is_child; }

static const tomoprep_result* process(tomoprep_pipeline* pipeline, uint64_t id) {
  static const uint16_t counts[kSide * kSide] = {100};
  tomoprep_frame frame = TOMOPREP_INIT(tomoprep_frame);
  frame.data = counts;
  frame.id = id;
  const tomoprep_result* result = NULL;
  if (tomoprep_submit(pipeline, &frame, 1, TOMOPREP_FOREVER) == TOMOPREP_OK)
    tomoprep_wait(pipeline, TOMOPREP_FOREVER, &result);
  return result;
}

int main(void) {
  tomoprep_config* config = NULL;
  static tomoprep_pipeline* pipeline = NULL;
  tomoprep_options options = TOMOPREP_INIT(tomoprep_options);
  options.width = options.height = kSide;
  if (tomoprep_config_create("calibration.flat = 100", &config) != TOMOPREP_OK ||
      tomoprep_create(config, &options, NULL, 0, &pipeline) != TOMOPREP_OK ||
      tomoprep_begin_sweep(pipeline, NULL, NULL) != TOMOPREP_OK)
    return 1;
  tomoprep_config_destroy(config);
  const tomoprep_result* held = process(pipeline, 0);

  const pid_t child = fork();
  if (child == 0) {
    is_child = 1;
    alarm(20);
    const int is_refused = process(pipeline, 1) == NULL &&
                           tomoprep_drain(pipeline, TOMOPREP_FOREVER) == TOMOPREP_INVALID &&
                           strstr(tomoprep_last_error(), "fork") != NULL;
    tomoprep_release(held);
    tomoprep_destroy(pipeline);
    return is_refused ? 0 : 1;
  }
  int status = -1;
  waitpid(child, &status, 0);
  const tomoprep_result* next = process(pipeline, 1);
  const int is_right = status == 0 && held != NULL && next != NULL;
  tomoprep_release(held);
  tomoprep_release(next);
  tomoprep_destroy(pipeline);
  return is_right ? 0 : 1;
}
