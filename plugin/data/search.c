#include "data/search.h"

#include "data/environment.h"
#include "support/array.h"
#include "support/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* Reading the whole memory map costs about as much as asking for this many addresses. */
enum { MOST_QUESTIONS = 512 };

typedef struct {
    size_t questions;
    TD_ARRAY(td_interval_t) mappings; /* sorted; empty until they are worth reading */
} process_t;

static void read_mappings(process_t *process)
{
    FILE *file = fopen("/proc/self/maps", "re");
    if (file == NULL) {
        return;
    }
    char *line = NULL, *rest = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        uintptr_t begin = strtoumax(line, &rest, 16), end = strtoumax(rest + 1, &rest, 16);
        if (strncmp(rest, " ---", strlen(" ---")) != 0) {
            TD_ARRAY_PUSH(&process->mappings, (td_interval_t){begin, end});
        }
    }
    free(line);
    fclose(file);
}

static int compare_with_mapping(const void *word, const void *mapping)
{
    uintptr_t address = *(const uintptr_t *)word;
    const td_interval_t *span = mapping;
    return (address >= span->end) - (address < span->begin);
}

static bool is_address(process_t *process, uintptr_t word)
{
    if (++process->questions == MOST_QUESTIONS) {
        read_mappings(process);
    }
    return process->mappings.count == 0
               ? td_process_has_address(word)
               : bsearch(&word, process->mappings.items, process->mappings.count,
                         sizeof(td_interval_t), compare_with_mapping) != NULL;
}

uintptr_t td_search_bytes(td_interval_t part, const char *content, td_search_filter_t *is_attached,
                          const void *context)
{
    /* Only a program that is not position-independent lies lower. */
    uintptr_t lowest = getauxval(AT_PHDR), usual = (uintptr_t)1 << 44;
    lowest = lowest < usual ? lowest : usual;
    process_t process = {0};
    uintptr_t found = part.end;
    for (uintptr_t at = part.begin, word = 0; at + sizeof word <= part.end; at += sizeof word) {
        memcpy(&word, content + (at - part.begin), sizeof word);
        if (word >= lowest && word >> 56 == 0 && !is_attached(context, at) &&
            is_address(&process, word)) {
            found = at;
            break;
        }
    }
    free(process.mappings.items);
    return found;
}

static bool is_attached_in_range(const void *range, uintptr_t host)
{
    const td_attachment_t *attachment = td_range_attachment_from(range, host);
    return attachment != NULL && attachment->slot.begin <= host;
}

/* Once the bytes are on a GPU, they cannot be looked at. */
static void note_device_pointer(td_range_t *range, td_interval_t span)
{
    enum { LONGEST = 4096 };
    span.end = span.end > span.begin + LONGEST ? span.begin + LONGEST : span.end;
    for (uintptr_t at = span.begin, word = 0; at + sizeof word <= span.end; at += sizeof word) {
        memcpy(&word, (const void *)at, sizeof word);
        if (td_may_be_on_gpu(word) && td_memory_owner((const void *)word) != TD_NO_DEVICE) {
            range->search.device_pointer = word;
            return;
        }
    }
    bool is_whole = span.begin <= range->span.begin && span.end == range->span.end;
    range->search.device_pointer = is_whole ? 0 : range->search.device_pointer;
}

void td_search_note_write(td_range_t *range, td_interval_t span)
{
    span.begin = (span.begin + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (range->home != TD_CPU && td_environments[range->environment].has_own_addresses) {
        note_device_pointer(range, span);
    }
    /* At once, or the two ends of a halo would have all between them searched again. */
    if (range->search.is_wanted && span.begin < span.end) {
        span.begin = td_search_bytes(span, (const char *)span.begin, is_attached_in_range, range);
    }
    if (span.begin < span.end) {
        bool is_first = range->search.rest.begin == range->search.rest.end;
        range->search.rest = is_first ? span : td_interval_hull(range->search.rest, span);
    }
}

bool td_search_range(td_range_t *range, const char *content)
{
    td_interval_t *rest = &range->search.rest;
    range->search.is_wanted = true;
    if (content != NULL && rest->begin < rest->end) {
        rest->begin = td_search_bytes(*rest, content + (rest->begin - range->span.begin),
                                      is_attached_in_range, range);
    }
    return rest->begin < rest->end;
}
