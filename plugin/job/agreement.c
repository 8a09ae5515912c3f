#include "job/agreement.h"

#include "support/hash.h"
#include "support/log.h"
#include "support/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHARED = 31 };

/* Its size and its first field must never change, so that any two versions can tell each other. */
typedef struct {
    int64_t version;
    int64_t summary;
    char unused[48];
    struct {
        int64_t value;
        char text[56];
    } settings[MOST_SHARED];
} charter_t;

_Static_assert(sizeof(charter_t) == 2048, "other versions expect this size");

#define FOR_EACH_SHARED(setting)                                                                   \
    for (const td_setting_t *setting = td_settings; setting < td_settings + td_setting_count;      \
         setting++)                                                                                \
        if (setting->same_on_all_ranks)

bool td_agreement_check(MPI_Comm world)
{
    charter_t first = {.version = TD_WIRE_VERSION, .summary = td_config.summary};
    size_t index = 0;
    FOR_EACH_SHARED (setting) {
        first.settings[index].value = td_setting_value(setting);
        snprintf(first.settings[index++].text, sizeof first.settings->text, "%s",
                 td_setting_text(setting));
    }
    PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, world);
    if (first.version != TD_WIRE_VERSION) {
        td_fatal("this targetDART speaks version %d of the protocol, but that of rank 0 speaks "
                 "version %" PRId64 "; all ranks need the same release",
                 TD_WIRE_VERSION, first.version);
    }
    index = 0;
    FOR_EACH_SHARED (setting) {
        if (first.settings[index].value != td_setting_value(setting)) {
            td_fatal(
                "%s is \"%s\" here but differs on rank 0, where it is \"%.55s\"; all ranks need "
                "the same value",
                setting->name, td_setting_text(setting), first.settings[index].text);
        }
        index++;
    }
    return first.summary != 0;
}

/* Of OMP_NUM_THREADS, the first number travels. */
static int64_t digest(const char *variable)
{
    const char *value = getenv(variable);
    if (value != NULL && strcmp(variable, "OMP_NUM_THREADS") == 0) {
        value = strchr(value, ',');
    }
    return value != NULL ? (int64_t)(td_hash(value, strlen(value)) >> 1) : 0;
}

const char *td_agreement_uneven_setting(MPI_Comm world)
{
    static const char *const variables[] = {
        "OMP_NUM_THREADS",         "OMP_THREAD_LIMIT", "OMP_CANCELLATION", "OMP_MAX_TASK_PRIORITY",
        "KMP_DEVICE_THREAD_LIMIT", "KMP_ALL_THREADS",  "KMP_LIBRARY",
    };
    enum { COUNT = sizeof variables / sizeof *variables };
    int64_t extremes[COUNT][2];
    for (size_t i = 0; i < COUNT; i++) {
        extremes[i][0] = digest(variables[i]);
        extremes[i][1] = -extremes[i][0];
    }
    PMPI_Allreduce(MPI_IN_PLACE, extremes, 2 * COUNT, MPI_INT64_T, MPI_MAX, world);
    for (size_t i = 0; i < COUNT; i++) {
        if (extremes[i][0] != -extremes[i][1]) {
            return variables[i];
        }
    }
    return NULL;
}
