/* ompt.h: the part of OpenMP's tool interface that the plugin takes part in. Only clang has
 * omp-tools.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef union {
    uint64_t value;
    void *pointer;
} ompt_data_t;

typedef enum { OMPT_BEGIN = 1, OMPT_END } ompt_endpoint_t;
typedef enum { OMPT_TARGET = 1, OMPT_ENTER_DATA, OMPT_EXIT_DATA, OMPT_UPDATE } ompt_construct_t;
typedef enum {
    OMPT_NO_OPERATION,
    OMPT_ALLOCATE,
    OMPT_TO_DEVICE,
    OMPT_FROM_DEVICE,
    OMPT_DELETE,
    OMPT_ASSOCIATE,
    OMPT_DISASSOCIATE
} ompt_operation_t;

typedef void ompt_function_t(void);
typedef ompt_function_t *ompt_lookup_t(const char *name);

/* ---- A tool's callbacks ---- */

#define OMPT_CALLBACKS(X)                                                                          \
    X(target, 8)                                                                                   \
    X(data_op, 9)                                                                                  \
    X(submit, 10)                                                                                  \
    X(device_initialize, 12)                                                                       \
    X(device_finalize, 13)                                                                         \
    X(device_load, 14)                                                                             \
    X(device_unload, 15) X(target_emi, 33) X(data_op_emi, 34) X(submit_emi, 35)

#define OMPT_EVENT(name, number) OMPT_ON_##name = (number),
enum { OMPT_CALLBACKS(OMPT_EVENT) };

typedef void ompt_target_t(ompt_construct_t kind, ompt_endpoint_t endpoint, int device,
                           ompt_data_t *task, uint64_t region, const void *caller);
typedef void ompt_target_emi_t(ompt_construct_t kind, ompt_endpoint_t endpoint, int device,
                               ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                               const void *caller);
typedef void ompt_data_op_t(uint64_t region, uint64_t id, ompt_operation_t kind, void *from,
                            int from_device, void *to, int to_device, size_t size,
                            const void *caller);
typedef void ompt_data_op_emi_t(ompt_endpoint_t endpoint, ompt_data_t *target_task,
                                ompt_data_t *region, uint64_t *id, ompt_operation_t kind,
                                void *from, int from_device, void *to, int to_device, size_t size,
                                const void *caller);
typedef void ompt_submit_t(uint64_t region, uint64_t id, unsigned teams);
typedef void ompt_submit_emi_t(ompt_endpoint_t endpoint, ompt_data_t *region, uint64_t *id,
                               unsigned teams);
typedef void ompt_device_initialize_t(int device, const char *type, void *handle,
                                      ompt_lookup_t *lookup, const char *documentation);
typedef void ompt_device_finalize_t(int device);
typedef void ompt_device_load_t(int device, const char *file, int64_t offset, void *address_in_file,
                                size_t size, void *on_host, void *on_device, uint64_t module);
typedef void ompt_device_unload_t(int device, uint64_t module);

/* Those of the host. */
enum {
    OMPT_ON_THREAD_END = 2,
    OMPT_ON_PARALLEL_BEGIN,
    OMPT_ON_PARALLEL_END,
    OMPT_ON_TASK_CREATE,
    OMPT_ON_TASK_SCHEDULE,
    OMPT_ON_IMPLICIT_TASK,
    OMPT_ON_SYNC_WAIT = 16,
    OMPT_ON_SYNC = 23,
    OMPT_LAST_EVENT = 37
};
enum { OMPT_TASK_COMPLETE = 1, OMPT_TASK_CANCEL = 3 };
enum { OMPT_TASK_INITIAL = 1, OMPT_INVOKED_BY_PROGRAM = 1 };
enum { OMPT_JOIN_BARRIER = 9 };
enum { OMPT_NO_CALLBACK = -1 }; /* for omp_control_tool() */

typedef void ompt_thread_end_t(ompt_data_t *thread);
typedef void ompt_parallel_begin_t(ompt_data_t *task, const void *frame, ompt_data_t *team,
                                   unsigned threads, int flags, const void *caller);
typedef void ompt_parallel_end_t(ompt_data_t *team, ompt_data_t *task, int flags,
                                 const void *caller);
typedef void ompt_sync_t(int kind, ompt_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task,
                         const void *caller);
typedef void ompt_task_create_t(ompt_data_t *parent, const void *frame, ompt_data_t *task,
                                int flags, int has_dependences, const void *caller);
typedef void ompt_task_schedule_t(ompt_data_t *prior, int status, ompt_data_t *next);
typedef void ompt_implicit_task_t(ompt_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task,
                                  unsigned threads, unsigned member, int flags);

/* ---- What libomp offers to a tool, and through ompt_libomp_connect() to libomptarget ---- */

typedef struct {
    int (*initialize)(ompt_lookup_t *lookup, int host, ompt_data_t *data); /* only with a tool */
    void (*finalize)(ompt_data_t *data);
    ompt_data_t data;
} ompt_client_t;

typedef ompt_client_t *ompt_start_tool_t(unsigned version, const char *runtime);
typedef int ompt_set_callback_t(int event, ompt_function_t *callback);
typedef int ompt_get_task_info_t(int level, int *flags_p, ompt_data_t **task_p, void **frame_p,
                                 ompt_data_t **team_p, int *member_p);
typedef void ompt_connect_t(ompt_client_t *client);
typedef int ompt_get_callback_t(int event, ompt_function_t **callback_p); /* 0 if there is none */
typedef ompt_data_t *ompt_get_data_t(void);
