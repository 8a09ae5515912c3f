#include "rtl/info.h"

#include "data/transfers.h"
#include "rtl/devices.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/redirect.h"
#include "trace/stall.h"
#include "llvm/stock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ADDRESS "0x%016" PRIxPTR

_Atomic uint32_t td_info_flags;

typedef void set_flags_t(uint32_t flags);
static set_flags_t *set_llvm_flags;

set_flags_t __tgt_set_info_flag;

void __tgt_set_info_flag(uint32_t flags)
{
    td_info_flags = flags;
    if (set_llvm_flags != NULL) {
        set_llvm_flags(flags);
    }
}

void td_info_init(void)
{
    static const td_stand_in_t calls[] = {TD_STAND_IN("__tgt_set_info_flag", __tgt_set_info_flag),
                                          {0}};
    const char *flags = getenv("LIBOMPTARGET_INFO");
    td_info_flags = flags != NULL ? (uint32_t)strtol(flags, NULL, 10) : 0;
    td_object_t object;
    /* Under the plugin manager, the loader finds libomptarget's first. */
    if (td_linkage_resolve(td_stock.libomptarget, calls->name, (void *)&set_llvm_flags) &&
        td_object_of(td_stock.libomptarget, &object)) {
        td_redirect_exports(&object, td_redirect_by_table, calls);
    }
}

/* In one write, so that threads and ranks do not interleave. */
TD_PRINTF(2) static void print(int device, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "omptarget device %d info: %s\n", td_device_shown_number(device), text);
}

static td_source_t name_of(const char *name)
{
    td_source_t variable = td_name_of(name);
    return variable.text[0] != '\0' ? variable : (td_source_t){"unknown"};
}

static const char *describe_type(int64_t type, int64_t size)
{
    static const char *const motions[] = {NULL, "to", "from", "tofrom"};
    const char *motion = motions[type & (LLVM_MAP_TO | LLVM_MAP_FROM)];
    if (motion != NULL) {
        return motion;
    }
    if ((type & (LLVM_MAP_PRIVATE | LLVM_MAP_LITERAL)) != 0) {
        return (type & LLVM_MAP_PRIVATE) != 0 ? "private" : "firstprivate";
    }
    return size != 0 ? "alloc" : "use_address";
}

void td_info_construct(ompt_construct_t kind, int device, const char *location,
                       const llvm_maps_t *clauses, size_t count)
{
    static const char *const titles[] = {
        [OMPT_TARGET] = "Entering OpenMP kernel",
        [OMPT_ENTER_DATA] = "Entering OpenMP data region",
        [OMPT_EXIT_DATA] = "Exiting OpenMP data region",
        [OMPT_UPDATE] = "Updating data within the OpenMP data region",
    };
    if (!td_info_shows(TD_INFO_ARGUMENTS)) {
        return;
    }
    print(device, "%s at %s with %zu arguments:", titles[kind], td_position_of(location).text,
          count);
    for (size_t i = 0; i < count; i++) {
        print(device, "%s(%s)[%" PRId64 "] %s", describe_type(clauses->types[i], clauses->sizes[i]),
              name_of(clauses->names != NULL ? clauses->names[i] : NULL).text, clauses->sizes[i],
              (clauses->types[i] & LLVM_MAP_IMPLICIT) != 0 ? "(implicit)" : "");
    }
}

static void print_copy(int device, bool is_in, uintptr_t host, uintptr_t target, size_t size,
                       const char *name)
{
    print(device, "Copying data from %s, %s=" ADDRESS ", %s=" ADDRESS ", Size=%zu, Name=%s",
          is_in ? "host to device" : "device to host", is_in ? "HstPtr" : "TgtPtr",
          is_in ? host : target, is_in ? "TgtPtr" : "HstPtr", is_in ? target : host, size,
          name_of(name).text);
}

/* The library with a range's name may have been closed. */
static const char *checked(const char *name)
{
    return name != NULL && td_module_is_constant(td_interval_at(name, 1)) ? name : NULL;
}

static const char *name_in(const td_journal_entry_t *entry)
{
    return entry->is_variable ? entry->item.name : checked(entry->item.name);
}

void td_info_entry(const td_journal_entry_t *entry)
{
    static const uint32_t flags[] = {
        [TD_JOURNAL_CREATED] = TD_INFO_CHANGES,   [TD_JOURNAL_FOUND] = TD_INFO_EXISTING,
        [TD_JOURNAL_MISSING] = TD_INFO_MISSING,   [TD_JOURNAL_COPIED_IN] = TD_INFO_COPIES,
        [TD_JOURNAL_COPIED_OUT] = TD_INFO_COPIES, [TD_JOURNAL_REMOVED] = TD_INFO_CHANGES,
        [TD_JOURNAL_LISTED] = TD_INFO_TABLE,
    };
    if (!td_info_shows(flags[entry->event])) {
        return;
    }
    const td_map_t *item = &entry->item;
    td_source_t name = name_of(name_in(entry));
    char count[24] = "INF";
    if (entry->references[0] != SIZE_MAX) {
        snprintf(count, sizeof count, "%zu", entry->references[0]);
    }
    switch (entry->event) {
    case TD_JOURNAL_CREATED:
    case TD_JOURNAL_FOUND:
        print(entry->number,
              "%s with HstPtrBegin=" ADDRESS ", TgtPtrBegin=" ADDRESS
              ", Size=%zu, DynRefCount=%s, HoldRefCount=%zu, Name=%s",
              entry->event == TD_JOURNAL_CREATED  ? "Creating new map entry"
              : td_map_has(item, TD_MAP_IMPLICIT) ? "Mapping exists (implicit)"
                                                  : "Mapping exists",
              item->begin, item->begin, item->size, count, entry->references[1], name.text);
        break;
    case TD_JOURNAL_MISSING:
        if (!td_map_has(item, TD_MAP_IMPLICIT | TD_MAP_MEMBER)) {
            print(entry->number, "variable %s does not have a valid device counterpart", name.text);
        }
        break;
    case TD_JOURNAL_COPIED_IN:
    case TD_JOURNAL_COPIED_OUT:
        print_copy(entry->number, entry->event == TD_JOURNAL_COPIED_IN, item->begin, item->begin,
                   item->size, item->name);
        break;
    case TD_JOURNAL_REMOVED:
        print(entry->number,
              "Removing map entry with HstPtrBegin=" ADDRESS ", TgtPtrBegin=" ADDRESS
              ", Size=%zu, Name=%s",
              item->begin, item->begin, item->size, name.text);
        break;
    case TD_JOURNAL_LISTED:
        print(entry->number, ADDRESS " " ADDRESS " %-8zu %-11s %-12zu %s at %s", item->begin,
              item->begin, item->size, count, entry->references[1], name.text,
              td_declaration_of(name_in(entry)).text);
        break;
    }
}

void td_info_table(int device, int environment, const char *location)
{
    if (!td_info_shows(TD_INFO_TABLE)) {
        return;
    }
    td_journal_t table = {.number = device};
    td_data_lock();
    td_journal_environment(&table, environment);
    td_data_unlock();
    if (table.entries.count == 0) {
        print(device, "OpenMP Host-Device pointer mappings table empty");
        return;
    }
    print(device,
          "OpenMP Host-Device pointer mappings after block at %s:", td_position_of(location).text);
    print(device, "%-18s %-18s Size (B) DynRefCount HoldRefCount Declaration", "Host Ptr",
          "Target Ptr");
    for (size_t i = 0; i < table.entries.count; i++) {
        td_info_entry(&table.entries.items[i]);
    }
    free(table.entries.items);
}

void td_info_operation(const td_operation_t *operation)
{
    uintptr_t from = (uintptr_t)operation->from, to = (uintptr_t)operation->to;
    if (!td_info_shows(TD_INFO_COPIES)) {
        return;
    }
    if (operation->kind == OMPT_TO_DEVICE) {
        print_copy(operation->to_device, true, from, to, operation->size, NULL);
    } else if (operation->kind == OMPT_FROM_DEVICE) {
        print_copy(operation->from_device, false, to, from, operation->size, NULL);
    }
}

void td_info_launch(int device, const td_task_t *form)
{
    if (td_info_shows(TD_INFO_LAUNCHES)) {
        print(device,
              "Launching kernel %s with num_teams %" PRId32 ", thread_limit %" PRIu32
              " and %" PRIu64 " iterations",
              form->kernel->name, form->launch.teams < 0 ? 1 : form->launch.teams,
              form->launch.thread_limit, form->launch.trip_count);
    }
}

void td_info_result(const td_task_t *task)
{
    if (!td_info_shows(TD_INFO_LAUNCHES)) {
        return;
    }
    char rank[32] = "this rank";
    if (task->ran_on_rank >= 0) {
        snprintf(rank, sizeof rank, "rank %d", task->ran_on_rank);
    }
    td_note("info: %skernel %s has run on %s of %s", td_task_is_shard(task) ? "a part of " : "",
            task->kernel->name, td_device_name(task->running_on).text, rank);
}
