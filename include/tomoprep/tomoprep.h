/* tomoprep's C interface, which is also its binary interface. docs/embedding.md is the manual.
 *
 * Structs start with `struct_size`. Set it to the struct's sizeof and all else to zero, as
 * TOMOPREP_INIT does; zero is each member's default. Later releases only add members at the end.
 *
 * Threads: unless a call says otherwise, any thread may make it at any time, also from the result
 * callback. The log callback and a stage's function must not call the library.
 * A forked child cannot use its parent's pipelines: calls fail, and to destroy or release does
 * nothing.
 */

#ifndef TOMOPREP_TOMOPREP_H
#define TOMOPREP_TOMOPREP_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C. */

#include <float.h>
#include <stddef.h>
#include <stdint.h>

/* This header's version. tomoprep_version() gives that of the loaded library. */
#define TOMOPREP_VERSION_MAJOR 0
#define TOMOPREP_VERSION_MINOR 2
#define TOMOPREP_VERSION_PATCH 0
/* For #if: 10203 stands for 1.2.3. The first release does not define it. */
#define TOMOPREP_VERSION_NUMBER \
  ((TOMOPREP_VERSION_MAJOR * 10000) + (TOMOPREP_VERSION_MINOR * 100) + TOMOPREP_VERSION_PATCH)

/* Initialises a struct: tomoprep_frame frame = TOMOPREP_INIT(tomoprep_frame); */
#ifdef __cplusplus
extern "C++" {
template <class T>
inline T tomoprep_blank() noexcept {
  T value = T();
  value.struct_size = sizeof(T);
  return value;
}
}
#define TOMOPREP_INIT(type) tomoprep_blank<type>()
#else
#define TOMOPREP_INIT(type) {.struct_size = sizeof(type)}
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Time-outs are in seconds. 0 does not wait, and nor does a deadline that has passed. */
#define TOMOPREP_FOREVER DBL_MAX

/* ---- Errors ---- */

/* A call's status. After any error but TOMOPREP_FATAL, the call has changed nothing and the
 * pipeline is still usable. */
typedef enum tomoprep_status {
  TOMOPREP_OK = 0,
  TOMOPREP_TIMEOUT = 1,     /* No error: the queue was full, or nothing was ready, in that time. */
  TOMOPREP_INVALID = 2,     /* An argument, the configuration or the order of the calls is wrong. */
  TOMOPREP_UNAVAILABLE = 3, /* There is no usable GPU, or too little memory or other resources. */
  TOMOPREP_FATAL = 4,       /* The pipeline is lost. Take its remaining results, and destroy it. */
  TOMOPREP_CLOSED = 5       /* tomoprep_close() has been called, and no result is left. */
} tomoprep_status;

/* The message for the calling thread's last status above TOMOPREP_TIMEOUT. It is valid until that
 * thread's next such status. */
const char* tomoprep_last_error(void);

/* The version of the loaded library, such as "1.2.3". */
const char* tomoprep_version(void);

/* ---- Configuration: each one is for one thread at a time ---- */

typedef struct tomoprep_config tomoprep_config;

/* Creates a configuration from `toml`, which may be NULL. Without a `stage` key, the stages are the
 * preset "line-integrals". */
tomoprep_status tomoprep_config_create(const char* toml, tomoprep_config** config);
void tomoprep_config_destroy(tomoprep_config* config);

/* Makes the stage list end where the preset's does. Stages that belong before that end stay, and
 * the preset's stages that are missing are inserted. "none" removes all stages. */
tomoprep_status tomoprep_config_use_preset(tomoprep_config* config, const char* name);
/* Uses a scanner preset's nominal geometry for the keys that are not set. */
tomoprep_status tomoprep_config_use_scanner(tomoprep_config* config, const char* name);
/* Appends a stage. The first one added replaces the default stages. `name` may be NULL. */
tomoprep_status tomoprep_config_add_stage(tomoprep_config* config, const char* type,
                                          const char* name);
/* Sets a key: TABLE.KEY or STAGE.KEY, such as "ramp.window". `value` is TOML, or else a string. */
tomoprep_status tomoprep_config_set(tomoprep_config* config, const char* key, const char* value);
tomoprep_status tomoprep_config_set_number(tomoprep_config* config, const char* key, double value);
tomoprep_status tomoprep_config_set_list(tomoprep_config* config, const char* key,
                                         const double* values, size_t count);

/* ---- A stage of your own ---- */

typedef struct tomoprep_stage_view {
  int64_t
      view; /* Its number in the sweep; -1 in the runs on blank frames that warm a pipeline up. */
  double angle_deg; /* As measured, or else as planned. NaN if neither is known. */
  float mas;        /* 1 if it is not known. */
  int32_t elapsed;  /* Frame periods since the view before. 0 where state, such as lag's, starts
                       afresh. */
} tomoprep_stage_view;

/* Frames for a stage's function, which must write every pixel of `output`. */
typedef struct tomoprep_stage_call {
  size_t struct_size;
  const float* input;
  float* output;                    /* It does not overlap the input. */
  const tomoprep_stage_view* views; /* One for each frame. */
  size_t pitch;                     /* Bytes from row to row, in both. */
  size_t frame_pitch;               /* Bytes from frame to frame. */
  int32_t width;
  int32_t height;
  int32_t frames;
  int32_t memory; /* A tomoprep_memory: where the three arrays are. */
  void* stream;   /* On the device, the cudaStream_t to launch your kernels in. */
} tomoprep_stage_call;

/* Returns 0, or else fails the pipeline. On the CPU it is called for each launch. On a GPU it is
 * called while a pipeline is built or recalibrated, or captured by tomoprep_enqueue(), and its
 * kernels go into graphs. So it must only launch work in `stream`, and only that work may read
 * `views`. */
typedef int (*tomoprep_stage_function)(void* user, const tomoprep_stage_call* call);

/* Gives a function to the stage of the type "custom" that has this name. `user` must stay valid as
 * long as the pipelines that are built from the configuration. */
tomoprep_status tomoprep_config_bind_stage(tomoprep_config* config, const char* name,
                                           tomoprep_stage_function function, void* user);

/* ---- Building ---- */

typedef enum tomoprep_type {
  TOMOPREP_DEFAULT_TYPE = 0, /* The member's documented default, if it has one. */
  TOMOPREP_UINT8 = 1,
  TOMOPREP_UINT16 = 2,
  TOMOPREP_INT16 = 3,
  TOMOPREP_FLOAT16 = 4, /* Not allowed for input frames. */
  TOMOPREP_FLOAT32 = 5,
  TOMOPREP_UINT32 = 6, /* This and the next two are for frames and calibration only. */
  TOMOPREP_INT32 = 7,
  TOMOPREP_MONO12P = 8 /* GenICam's: two pixels in three bytes. The width must be even. */
} tomoprep_type;

typedef enum tomoprep_backend {
  TOMOPREP_AUTO = 0, /* CUDA where a GPU works, else the CPU, with a warning. */
  TOMOPREP_CUDA = 1,
  TOMOPREP_CPU = 2
} tomoprep_backend;

typedef enum tomoprep_memory { TOMOPREP_HOST = 0, TOMOPREP_DEVICE = 1 } tomoprep_memory;

typedef enum tomoprep_severity {
  TOMOPREP_INFO = 0,
  TOMOPREP_WARNING = 1,
  TOMOPREP_ERROR = 2
} tomoprep_severity;

/* Calibration in host memory, which is only read during the call that it is given to. */
typedef struct tomoprep_image {
  size_t struct_size;
  /* The image's role. The frames of "dark" and "flat" are averaged, leaving out stray ones, and
   * "bad_pixels" is non-zero where bad. Any other name is a path in the configuration, which this
   * image stands in for. */
  const char* name;
  const void* data;
  size_t pitch;       /* Bytes from row to row. Default: no gaps. */
  size_t frame_pitch; /* Bytes from frame to frame. Default: no gaps. */
  int32_t type;       /* A tomoprep_type. Required. */
  int32_t width;      /* Default: the frames'. */
  int32_t height;     /* Default: the frames'. */
  int32_t frames;     /* The number of frames. Default: 1. */
} tomoprep_image;

typedef struct tomoprep_result tomoprep_result;

typedef struct tomoprep_options {
  size_t struct_size;
  int32_t width; /* The frames' width. Required, like the height. */
  int32_t height;
  int32_t frame_type;  /* A tomoprep_type. Default: TOMOPREP_UINT16. */
  int32_t result_type; /* TOMOPREP_FLOAT32, the default, or TOMOPREP_FLOAT16. */
  /* How many frames can be between their submission and their result's release. Default: 8. */
  int32_t queue;
  int32_t backend;          /* A tomoprep_backend. */
  int32_t device;           /* The GPU's number. */
  int32_t threads;          /* CPU threads. Default: all that the process may use. */
  int32_t frame_memory;     /* A tomoprep_memory: where frames come from. */
  int32_t result_memory;    /* A tomoprep_memory: where results go. */
  int32_t external_results; /* Non-zero: each frame brings an `output`, so none is allocated. */
  int32_t no_fusion;        /* Non-zero: each stage has its own passes, for profiling. */
  int32_t no_graph;         /* Non-zero: plain launches instead of CUDA graphs, for profiling. */
  int32_t reserved;         /* Must be 0. */
  /* A GPU that finishes no frame for this many seconds is considered hung. Its frames then fail,
   * but you must not reuse their memory, as the work may yet resume. Default: 30. */
  double watchdog;
  /* The result callback, which replaces tomoprep_wait(). It gets each result in order, on a thread
   * of the pipeline's own, and must release it, at once or later. */
  void (*on_result)(void* user, const tomoprep_result* result);
  /* The log callback. It gets each message in order, on a thread of the pipeline's own. The calls
   * to create, recalibrate, drain and close wait for the messages so far, and results never do. */
  void (*on_log)(void* user, tomoprep_severity severity, const char* message);
  void* user;
  /* A rectangle of the frames, whose mean each result gives. Default: none. */
  int32_t region_x;
  int32_t region_y;
  int32_t region_width;
  int32_t region_height;
  uint64_t thumbnails; /* Non-zero: each frame's result has a thumbnail. */
} tomoprep_options;

typedef struct tomoprep_pipeline tomoprep_pipeline;

/* Gives the memory that tomoprep_create() would hold, excluding CUDA's own context and code. The
 * images need not include a dark, a flat or a defect map. */
tomoprep_status tomoprep_memory_need(const tomoprep_config* config, const tomoprep_options* options,
                                     const tomoprep_image* images, size_t image_count,
                                     size_t* host_bytes, size_t* device_bytes);

/* Builds a pipeline, doing all allocation, graph capture and warm-up. It keeps no pointer into its
 * arguments. */
tomoprep_status tomoprep_create(const tomoprep_config* config, const tomoprep_options* options,
                                const tomoprep_image* images, size_t image_count,
                                tomoprep_pipeline** pipeline);

/* Aborts an open sweep, and finishes the frames of ended ones; the result callback gets them all
 * before this returns. Threads that wait in other calls return, so this is how to stop them. Must
 * not be called from a callback. */
tomoprep_status tomoprep_close(tomoprep_pipeline* pipeline);

/* Closes the pipeline and frees it, but for the results that are held, which stay valid until they
 * are released. From a callback, it drops the frames, results and messages that are still to come.
 * No other thread may be in a call on this pipeline. NULL is allowed. */
void tomoprep_destroy(tomoprep_pipeline* pipeline);

typedef struct tomoprep_info {
  size_t struct_size;
  const char* device; /* The GPU's name, or the CPU's threads. Valid as long as the pipeline. */
  int32_t backend;    /* TOMOPREP_CUDA or TOMOPREP_CPU. */
  int32_t queue;
  int32_t result_width;
  int32_t result_height;
  uint64_t dead; /* This and the next two count pixels, under the current calibration. */
  uint64_t repaired;
  uint64_t unrepaired;
  uint64_t slices; /* The number of slices in a volume, or 0 if the configuration asks for none. */
} tomoprep_info;

/* Fills all of `info` but its `struct_size`. */
tomoprep_status tomoprep_get_info(const tomoprep_pipeline* pipeline, tomoprep_info* info);

/* Describes what was built, as JSON: the resolved stages, the passes, and the result's geometry in
 * the latest sweep. As snprintf() does, it writes at most `capacity` bytes, with the final 0, and
 * gives the whole text's length in `length`, which may be NULL. */
tomoprep_status tomoprep_describe(const tomoprep_pipeline* pipeline, char* text, size_t capacity,
                                  size_t* length);

/* Replaces the calibration images that are given, and keeps the others. Allowed only between
 * sweeps. It first waits for the frames in flight, but not for their release. */
tomoprep_status tomoprep_set_calibration(tomoprep_pipeline* pipeline, const tomoprep_image* images,
                                         size_t image_count);

/* ---- Sweeps ---- */

typedef struct tomoprep_sweep {
  size_t struct_size;
  /* The planned angles and mAs, each with `views` values. Default: the configuration's. */
  const double* angles_deg;
  const double* detector_angles_deg;
  const double* mas;
  uint64_t first_id; /* The id of view 0. */
  /* The number of views. Default: the length of the configuration's lists; without any, the sweep
   * has no set end. */
  int32_t views;
  int32_t carry_lag;   /* Non-zero: `lag` carries over from the last sweep, such as a scout. */
  int32_t idle_frames; /* With `carry_lag`, the frame periods between the two sweeps. */
  /* Non-zero: the first frame to arrive is view 0, whatever its id. If the true first is lost, all
   * others then get the wrong angles, unnoticed until the sweep ends a view short. */
  int32_t any_first_id;
  /* 12 numbers for each of the `views`, as in `geometry.poses`, in place of the angles. They must
   * have the configuration's pitch and sweep axis. */
  const double* poses;
  /* For a counter that wraps, the id after `highest_id` is `lowest_id`. GigE Vision's 16 bits have
   * 1 and 65535. Default: ids never wrap. */
  uint64_t lowest_id;
  uint64_t highest_id;
} tomoprep_sweep;

/* Opens a sweep. Earlier sweeps may still be in flight. `sweep` may be NULL for all defaults.
 * `number`, which may be NULL, gets the sweep's number, counted from 0. */
tomoprep_status tomoprep_begin_sweep(tomoprep_pipeline* pipeline, const tomoprep_sweep* sweep,
                                     uint64_t* number);
/* Ends the open sweep. It does not wait: the sweep's results keep coming. `missing`, which may be
 * NULL, gets the number of views that never arrived. */
tomoprep_status tomoprep_end_sweep(tomoprep_pipeline* pipeline, uint64_t* missing);
/* Drops the frames of the sweep with this number, and ends it if it is open. NULL stands for the
 * open one, if any. It does not wait: frames that have been launched come back as done, and the
 * rest as aborted. */
tomoprep_status tomoprep_abort_sweep(tomoprep_pipeline* pipeline, const uint64_t* number);

/* ---- Frames ---- */

typedef struct tomoprep_frame {
  size_t struct_size;
  const void* data;
  size_t pitch; /* Bytes from row to row. Default: no gaps. */
  uint64_t id;  /* Rises by one from view to view. */
  /* The measured angle and mAs. Default: as planned. Each is ignored if no stage uses it. */
  const double* angle_deg;
  const double* mas;
  /* Where the result goes, in the options' `result_memory`. Default: the pipeline's own. */
  void* output;
  size_t output_pitch;
  /* The cudaStream_t in whose order `data` and `output` are ready, if they are on the device. NULL
   * is the default stream; for memory that is ready already, give an idle one. It must be a live
   * stream of the pipeline's GPU: any other is a fatal error. */
  void* stream;
  /* Non-zero: host data is not copied, and must stay unchanged until the frame's result has come.
   * That always holds for data on the device. */
  int32_t in_place;
  int32_t reserved; /* Must be 0. */
  void* user;       /* Yours. The frame's result carries it. */
} tomoprep_frame;

/* Queues all of the frames or none. It waits for room in the queue and never for the GPU, so with a
 * time-out of 0 it does not block. Frames are processed in the order in which they are accepted. In
 * the result callback, an unlimited wait for room is refused, here and in tomoprep_borrow(). */
tomoprep_status tomoprep_submit(tomoprep_pipeline* pipeline, const tomoprep_frame* frames,
                                size_t count, double timeout);

/* Processes frames of the open sweep in your own cudaStream_t, from `data` to `output`, both on the
 * device. It does not wait, and the frames pass by the queue: they give no result, flag or warning.
 * The stream may be capturing. Such a graph repeats these views, with their angles, on whatever
 * `data` then holds. It uses the pipeline's memory, so run it only while the pipeline lives and
 * does nothing else. */
tomoprep_status tomoprep_enqueue(tomoprep_pipeline* pipeline, const tomoprep_frame* frames,
                                 size_t count, void* stream);

/* Lends a slot of the queue: host memory for one frame, without gaps between rows. Fill it and
 * submit it as a frame's data, which then needs no copy and no further slot; or give it back. */
tomoprep_status tomoprep_borrow(tomoprep_pipeline* pipeline, double timeout, void** data);
tomoprep_status tomoprep_give_back(tomoprep_pipeline* pipeline, void* data);

/* Pins host memory, so that `in_place` frames and outputs in it are transferred directly. If the
 * driver refuses, they still work, through its staging buffers; `pinned`, which may be NULL, says
 * which. The pinning lasts until the pipeline is closed, or the memory is unregistered between
 * sweeps. Memory that you or another pipeline had pinned already stays pinned only as long as that
 * owner keeps it so. */
tomoprep_status tomoprep_register_memory(tomoprep_pipeline* pipeline, void* data, size_t bytes,
                                         int32_t* pinned);
tomoprep_status tomoprep_unregister_memory(tomoprep_pipeline* pipeline, void* data);

/* ---- Results: exactly one for each frame that was taken, in the same order ---- */

typedef enum tomoprep_outcome {
  TOMOPREP_DONE = 0,
  TOMOPREP_ABORTED = 1,
  TOMOPREP_FAILED = 2
} tomoprep_outcome;

/* Problems that a view can have, as in a report. Later releases add more. */
typedef enum tomoprep_flag {
  TOMOPREP_NO_AIR = 1, /* No clear air peak: the level is an earlier view's, or else doubtful. */
  TOMOPREP_AIR_SATURATED = 2,
  TOMOPREP_NOT_NORMALIZED = 4,
  /* These four are judged against the views before this one. */
  TOMOPREP_BLANK = 8,
  TOMOPREP_PARTIAL = 16, /* A band of rows or columns has no signal. */
  TOMOPREP_DUPLICATE = 32,
  TOMOPREP_EXPOSURE = 64 /* It is over a quarter brighter or darker, after its mAs. */
} tomoprep_flag;

/* A frame's result, which the library owns. It and its pixels stay valid until it is released. */
struct tomoprep_result {
  size_t struct_size;
  /* The pixels, or NULL unless the outcome is TOMOPREP_DONE. They are complete, so any thread or
   * stream can read them. */
  const void* data;
  size_t pitch;
  uint64_t id;
  uint64_t sweep;
  uint64_t view;   /* The view's number in the sweep. */
  uint64_t missed; /* How many views just before this one had not arrived. */
  /* Non-zero if an earlier result has counted this view as missed. `lag` has then processed it out
   * of order. */
  int32_t late;
  int32_t outcome; /* A tomoprep_outcome. */
  int32_t width;
  int32_t height;
  int32_t type;   /* A tomoprep_type. */
  int32_t memory; /* A tomoprep_memory. */
  /* Counts of this frame's pixels, as in a report. */
  uint64_t outside;
  uint64_t clamped;
  uint64_t saturated;
  uint64_t non_finite;
  uint64_t overflowed;
  uint64_t flags;   /* A sum of tomoprep_flag values. */
  double air_level; /* The level by which the first air search divided the view, or 0. */
  /* Non-zero for a sweep's volume, whose `data` is that many slices without gaps, the lowest first.
   * If the configuration has the table `slices`, tomoprep_end_sweep() queues this result after
   * those of the frames, which then have no `data`. Later frames wait until it is released. The
   * volume of a sweep with no frame is aborted. */
  uint64_t slices;
  double
      mean; /* The frame's mean. In a frame of over a million pixels, that of some of its rows. */
  double region_mean; /* The frame's mean in the options' region, over all of its pixels. */
  void* user;         /* The frame's. */
  /* With the option `thumbnails`, the frame's attenuation in host memory: air is 0 and the densest
   * part 255. Its rows have no gaps, and its sides are at most 256. */
  const uint8_t* thumbnail;
  int32_t thumbnail_width;
  int32_t thumbnail_height;
};

/* Waits for the next result. After a fatal error or a close it gives those that remain, and then
 * that status. */
tomoprep_status tomoprep_wait(tomoprep_pipeline* pipeline, double timeout,
                              const tomoprep_result** result);
/* Waits until all frames so far are finished, and the callback, if any, has had them. If a C++
 * function has thrown out of a callback since the last such call, it gives TOMOPREP_INVALID with
 * that message. */
tomoprep_status tomoprep_drain(tomoprep_pipeline* pipeline, double timeout);

/* Frees the result's slot in the queue. Call it once for each result. NULL is allowed. */
void tomoprep_release(const tomoprep_result* result);
/* Releases a result on the device that work in this cudaStream_t has yet to read. The call does not
 * wait; the pipeline's next use of that memory does. */
void tomoprep_release_after(const tomoprep_result* result, void* stream);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
