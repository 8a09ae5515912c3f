#include "task/counters.h"

#include "support/log.h"
#include "support/sleep.h"
#include "task/module.h"

#include <inttypes.h>

td_counters_t td_counters;

static const char *const stay_texts[TD_STAY_REASONS] = {
    [TD_STAY_ASKED] = "they name a _LOCAL device or TARGETDART_DEVICE(n)",
    [TD_STAY_SHARED_OUTPUT] = "they share an output; map only what each writes, the rest as `to`",
    [TD_STAY_RESIDENT_DATA] = "they use data mapped by target data or target enter data",
    [TD_STAY_GLOBALS] = "their module has a device variable that is not const",
    [TD_STAY_DEVICE_ADDRESS] = "the program holds device addresses",
    [TD_STAY_HOST_ADDRESS] = "they get an address that no map clause covers",
    [TD_STAY_SHARED_MEMORY] = "the program requires unified_shared_memory",
};

static td_source_t first_to_stay[TD_STAY_REASONS];

void td_counters_note_stay(td_stay_t reason, const char *location)
{
    if (td_counters.stayed[reason]++ == 0) {
        first_to_stay[reason] = td_source_of(location);
    }
}

static const char *some_device_variable(void)
{
    for (const td_module_t *module = td_modules(); module != NULL; module = module->next) {
        if (module->loaded && module->state != NULL) {
            return module->state;
        }
    }
    return "in a library that was unloaded";
}

static void print_refusals(uint64_t count, const char *reason)
{
    if (count > 0) {
        td_note("%" PRIu64 " offers were refused: %s", count, reason);
    }
}

void td_counters_print(void)
{
    const td_counters_t *c = &td_counters;
    td_note("created=%" PRIu64 " run=%" PRIu64 " sent=%" PRIu64 " received=%" PRIu64
            " bytes_sent=%" PRIu64 " bytes_received=%" PRIu64 " busy_seconds=%.3f"
            " run_on_cpu=%" PRIu64 " run_on_accelerators=%" PRIu64,
            c->created, c->run_on_cpu + c->run_on_accelerators, c->sent, c->received, c->bytes_sent,
            c->bytes_received, (double)c->busy_nanoseconds / TD_SECOND, c->run_on_cpu,
            c->run_on_accelerators);
    for (size_t reason = TD_MAY_MOVE + 1; reason < TD_STAY_REASONS; reason++) {
        bool names_variable = reason == TD_STAY_GLOBALS;
        if (c->stayed[reason] > 0) {
            td_note("%" PRIu64 " tasks could not move: %s%s%s; the first at %s", c->stayed[reason],
                    stay_texts[reason], names_variable ? ": " : "",
                    names_variable ? some_device_variable() : "", first_to_stay[reason].text);
        }
    }
    print_refusals(c->refused_for_memory, "the other rank lacked memory; see TD_REMOTE_MEMORY");
    print_refusals(c->refused_for_code, "the other rank had not loaded the same kernel");
}
