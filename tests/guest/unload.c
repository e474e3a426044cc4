/* A host that loads the library as a plug-in, uses it and unloads it, again and again. */

#include <dlfcn.h>
#include <stdio.h>
#include <threads.h>
#include <tomoprep/tomoprep.h>

/* Calls a function of the loaded library by its name. */
#define CALL(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

static int use_once(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return 1;
  tomoprep_config* config = NULL;
  tomoprep_pipeline* pipeline = NULL;
  tomoprep_options options = TOMOPREP_INIT(tomoprep_options);
  options.width = options.height = 512;
  options.threads = 4;
  const int has_failed =
      CALL(tomoprep_config_create)("calibration.flat = 100", &config) != TOMOPREP_OK ||
      CALL(tomoprep_create)(config, &options, NULL, 0, &pipeline) != TOMOPREP_OK;
  if (has_failed) puts(CALL(tomoprep_last_error)());
  CALL(tomoprep_destroy)(pipeline);
  CALL(tomoprep_config_destroy)(config);
  return dlclose(library) != 0 || has_failed;
}

int main(int count, char** arguments) {
  for (int round = 0; round < 5; ++round) {
    if (count != 2 || use_once(arguments[1]) != 0) return 1;
    /* A worker thread that has lost its code crashes within this time. */
    (void)thrd_sleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  }
  return 0;
}
