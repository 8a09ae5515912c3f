/* record.h: trace events as a rank collects them and sends them to rank 0. Pure.
 *
 * A record is a head, the fields of its kind, and its texts, padded to 8 bytes.
 */
#pragma once

#include "support/sleep.h"
#include "support/status.h"
#include "trace/figures.h"

#include <stdbool.h>
#include <stddef.h>

enum { TD_LONGEST_TRACE_TEXT = 255, TD_MOST_TRACE_TEXTS = 4, TD_MOST_TRACKS = 1 << 15 };

/* Sums and differences of valid times cannot overflow. */
#define TD_LATEST_TIME ((td_time_t)1 << 61)

/* The origin of a task that has not moved. */
enum { TD_OWN_RANK = -1 };

typedef enum {
    TD_EVENT_DEVICE,     /* text: the model */
    TD_EVENT_TASK_BEGIN, /* text: the kernel */
    TD_EVENT_TASK_END,
    TD_EVENT_CALL_BEGIN, /* text: its name; on an executor, a copy within the task */
    TD_EVENT_CALL_END,
    TD_EVENT_LINK,
    TD_EVENT_PHASE,   /* text: the function */
    TD_EVENT_SOURCE,  /* texts: the kernel, its place */
    TD_EVENT_SETTING, /* texts: name, value */
    TD_EVENT_STAY,    /* texts: the kernel, the culprit, the place */
    TD_EVENT_CLOCK,
    TD_EVENT_PROGRESS,
    TD_EVENT_LOAN,
    TD_EVENT_WHOLE, /* like TD_EVENT_STAY */
    TD_EVENT_LABEL, /* text: the label */
    TD_EVENT_RESUME,
    TD_EVENT_TIMES,
    TD_EVENT_DIAGNOSIS, /* texts: those of a td_diagnosis_t */
    TD_EVENT_KINDS
} td_event_kind_t;

typedef enum { TD_KIND_CPU, TD_KIND_GPU, TD_KIND_EMULATED, TD_DEVICE_KINDS } td_device_kind_t;
typedef enum {
    TD_LINK_TASK,
    TD_LINK_RETURN,
    TD_LINK_RESULT,
    TD_LINK_FETCH,
    TD_LINKS
} td_link_kind_t;

enum { TD_PROGRESS_TOTALS = 10 };

/* An executor, or with TD_NO_DEVICE another thread. */
typedef struct {
    int16_t device;
    uint16_t index;
} td_track_t;

typedef struct {
    uint16_t kind;
    uint16_t size; /* of the whole record */
    td_track_t track;
    td_time_t time; /* first on the rank's clock; in a batch, on the job's */
    union {
        struct {
            uint32_t kind, threads;
            uint64_t speed; /* in millionths of a CPU thread */
        } device;
        struct {
            int32_t origin;
            uint16_t threads;
            uint8_t stay, was_refused;
            uint64_t serial, trips;
            td_time_t created; /* like `time`; but for a remote task, always on the job's clock */
        } begin;
        struct {
            uint64_t threads;
            td_time_t held;
            uint64_t slices, helped;
        } end;
        struct {
            int64_t borrower;
            td_time_t length; /* up to `time` */
        } loan;
        struct {
            uint32_t kind;
            int32_t from;
            td_time_t began; /* on the job's clock */
            uint64_t serial, bytes;
        } link;
        struct {
            uint64_t reason, tasks;
        } stay;
        struct {
            td_time_t offset, error;
        } clock;
        struct {
            uint64_t is_done, lost, totals[TD_PROGRESS_TOTALS];
        } progress;
        td_time_t times[TD_TIME_KINDS]; /* the counts, too, are in billionths */
        uint64_t number;                /* a call's bytes, a phase, or a labelled task's serial */
    };
    const char *texts[TD_MOST_TRACE_TEXTS];
} td_event_t;

/* Starts as all zeros, and free() on its bytes ends it. */
typedef struct {
    char *bytes;
    size_t size, capacity;
} td_bytes_t;

/* Makes them longer, and returns the new part. */
char *td_bytes_extend(td_bytes_t *bytes, size_t size);

/* Cuts long texts. */
void td_record_put(td_bytes_t *records, const td_event_t *event);

/* Reads the first record of at most `size` bytes; the texts point into it. Fails with
 * TD_ERR_INVALID if it is cut off or has a field out of range for a job of so many ranks. */
td_status_t td_record_get(const char *record, size_t size, int ranks, td_event_t *event_p);
