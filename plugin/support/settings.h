/* settings.h: the TD_* variables. Loaded once, before any thread starts, and constant after. */
#pragma once

#include "support/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TD_POLICY_DEMAND,
    TD_POLICY_FINE,
    TD_POLICY_OFF,
    TD_POLICY_SCATTER,
    TD_POLICY_PREDICTIVE,
    TD_POLICY_COARSE
} td_policy_name_t;
typedef enum { TD_MPI_WAIT_SLEEP, TD_MPI_WAIT_SPIN } td_mpi_wait_t;
typedef enum { TD_NOWAIT_ASYNC, TD_NOWAIT_TASK } td_nowait_t;
typedef enum {
    TD_DEFAULT_DEVICE_OFF,
    TD_DEFAULT_DEVICE_ANY,
    TD_DEFAULT_DEVICE_CPU,
    TD_DEFAULT_DEVICE_OFFLOAD
} td_default_device_t;

#define TD_AUTO (-1)
#define TD_MILLION 1000000

enum { TD_LONGEST_LIST = 256, TD_LONGEST_PATH = 1535 };

/* Every value is a number, so that one table can parse, print and compare them all. */
typedef struct {
    int64_t policy; /* td_policy_name_t */
    int64_t skips_fine;
    int64_t fine_threshold;
    int64_t scatter_seed;
    int64_t remote_memory; /* bytes, or TD_AUTO */
    int64_t mpi_wait;      /* td_mpi_wait_t */
    int64_t lends_cores;
    int64_t nowait;         /* td_nowait_t */
    int64_t start_timeout;  /* microseconds, 0 or TD_AUTO */
    int64_t default_device; /* td_default_device_t */
    int64_t speculates;
    int64_t watchdog; /* microseconds, or 0 */
    int64_t summary;
    int64_t trace; /* whether there is a path; cleared in a child of the traced process */
    char trace_path[TD_LONGEST_PATH + 1];
    int64_t keeps_images; /* whether there is a folder */
    char image_folder[TD_LONGEST_PATH + 1];
    int64_t executors_per_device;
    int64_t executor_cpus; /* or TD_AUTO */
    int64_t management_count, management[TD_LONGEST_LIST];
    int64_t emulated_accelerators;
    int64_t emulated_memory; /* bytes, or TD_AUTO */
    int64_t emulated_speed;  /* in millionths */
} td_config_t;

typedef struct td_setting {
    const char *name;
    const char *alias; /* or NULL */
    const char *fallback;
    const char *takes; /* for messages; for a choice, the words in order, separated by '|' */
    const char *doc;
    bool (*parse)(const struct td_setting *setting, const char *text, int64_t *value_p);
    int64_t least, most;
    bool same_on_all_ranks;
    size_t offset;
} td_setting_t;

extern const td_setting_t td_settings[];
extern const size_t td_setting_count;
extern td_config_t td_config;

/* Fills td_config from the environment and warns of unknown TD_* variables. Fails with
 * TD_ERR_INVALID after naming every bad value. */
td_status_t td_settings_load(void);

/* The variable's text, or the default if it is unset or blank. */
const char *td_setting_text(const td_setting_t *setting);
int64_t td_setting_value(const td_setting_t *setting);

/* With this variable, each rank's summary ends in a line for `targetdart tune`. */
#define TD_SHAPE_VARIABLE "TARGETDART_TELL_SHAPE"
#define TD_SHAPE_LABEL "has the shape "
