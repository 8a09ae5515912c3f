/* Writes a trace as an OTF2 archive, for Vampir. A process is a rank of our own traces, and
 * otherwise a container. A location is one type of state on one container, so that its regions
 * nest. Our own links become messages between one further location of each rank. */
#include "base/messages.h"
#include "base/names.h"
#include "base/sorter.h"
#include "base/text.h"
#include "export/export.h"
#include "load/devices.h"
#include "reader/read.h"

#include <math.h>
#include <otf2/otf2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { NONE = UINT32_MAX / 2, TICKS_PER_SECOND = 1000000000, COMMUNICATOR = 0 };
enum { ORIGIN, SERIAL, LABEL, BYTES, BORROWER, ATTRIBUTES };

typedef enum { TASK, LOAN, COPY, MPI_CALL, OTHER_STATE, SEND, RECEIVE } role_t;

/* A record's key is its location, and its tag an index of these. Its index is a task's origin, a
 * loan's borrower or a message's peer, and its amount a task's serial or some bytes. A message has
 * its number in place of an end. */
typedef struct {
    role_t role;
    uint32_t region, label;
} style_t;

typedef struct {
    uint32_t name, file, line;
    role_t role;
} region_t;

typedef struct {
    uint32_t name, host;
    uint32_t messages; /* its location for those, or NONE */
} process_t;

typedef struct {
    uint32_t name, process;
    uint64_t events;
} location_t;

typedef struct {
    td_trace_t trace;
    td_sorter_t records;
    td_time_t epoch;
    double first, last; /* from the epoch */
    TD_ARRAY(char *) strings;
    TD_ARRAY(style_t) styles;
    TD_ARRAY(region_t) regions;
    TD_ARRAY(process_t) processes; /* our ranks come first */
    TD_ARRAY(location_t) locations;
    TD_ARRAY(uint32_t) hosts;
    td_names_t known;  /* indices into all of these, plus one, under a letter and a key */
    td_names_t places; /* of kernels, by title */
    td_record_t send;  /* of the link whose other end comes next */
    uint32_t ranks, messages;
    bool has_cut_states;
} exporter_t;

/* ---- Reading ---- */

/* Returns whether the thing is new, and then has the index `count`. Frees the key. */
static bool introduce(exporter_t *exporter, char *key, size_t count, uint32_t *index_p)
{
    uintptr_t place = (uintptr_t)td_names_find(&exporter->known, key);
    if (place == 0) {
        td_names_put(&exporter->known, key, (void *)(count + 1));
    }
    free(key);
    *index_p = (uint32_t)(place > 0 ? place - 1 : count);
    return place == 0;
}

static uint32_t string_of(exporter_t *exporter, const char *text)
{
    uint32_t index;
    if (introduce(exporter, td_format("s%s", text), exporter->strings.count, &index)) {
        TD_ARRAY_PUSH(&exporter->strings, td_as_utf8(text));
    }
    return index;
}

static uint32_t process_of(exporter_t *exporter, const td_container_t *container, const char *host)
{
    while (exporter->trace.is_own && !td_type_is(container->type, "Rank") &&
           container->parent != NULL) {
        container = container->parent;
    }
    uint32_t index, node;
    if (introduce(exporter, td_format("p%zu", container->index), exporter->processes.count,
                  &index)) {
        host = host != NULL ? host : "node";
        if (introduce(exporter, td_format("h%s", host), exporter->hosts.count, &node)) {
            TD_ARRAY_PUSH(&exporter->hosts, string_of(exporter, host));
        }
        TD_ARRAY_PUSH(&exporter->processes,
                      (process_t){string_of(exporter, container->name), node, NONE});
    }
    return index;
}

/* The type is NULL in our own traces, where copies nest in their tasks. */
static uint32_t location_of(exporter_t *exporter, const td_container_t *container, const char *type)
{
    uint32_t index;
    if (introduce(exporter, td_format("l%zu %s", container->index, type != NULL ? type : ""),
                  exporter->locations.count, &index)) {
        char *name = td_format("%s%s%s", container->name, type != NULL ? ": " : "",
                               type != NULL ? type : "");
        TD_ARRAY_PUSH(&exporter->locations, (location_t){string_of(exporter, name),
                                                         process_of(exporter, container, NULL), 0});
        free(name);
    }
    return index;
}

static uint32_t region_of(exporter_t *exporter, role_t role, const char *title)
{
    uint32_t index;
    role = role == RECEIVE ? SEND : role;
    if (introduce(exporter, td_format("r%d%s", role, title), exporter->regions.count, &index)) {
        const char *place = role == TASK ? td_names_find(&exporter->places, title) : NULL;
        const char *colon = place != NULL ? strrchr(place, ':') : NULL;
        region_t region = {string_of(exporter, title), OTF2_UNDEFINED_STRING, 0, role};
        if (colon != NULL) {
            char *file = td_format("%.*s", (int)(colon - place), place);
            region.file = string_of(exporter, file);
            region.line = (uint32_t)strtoul(colon + 1, NULL, 10);
            free(file);
        }
        TD_ARRAY_PUSH(&exporter->regions, region);
    }
    return index;
}

static uint32_t style_of(exporter_t *exporter, role_t role, const char *title, const char *label)
{
    uint32_t index = (uint32_t)exporter->styles.count;
    if (label != NULL || introduce(exporter, td_format("y%d%s", role, title), index, &index)) {
        TD_ARRAY_PUSH(&exporter->styles,
                      (style_t){role, region_of(exporter, role, title),
                                label != NULL ? string_of(exporter, label) : NONE});
    }
    return index;
}

static double time_of(exporter_t *exporter, td_time_t time)
{
    static const double LONGEST = 4e9;
    exporter->epoch = exporter->first <= exporter->last ? exporter->epoch : time;
    double seconds = (double)(time - exporter->epoch);
    if (fabs(seconds) > LONGEST) {
        td_trace_reject(&exporter->trace,
                        "%Lg s is more than OTF2 can hold; give --unit if times are not seconds",
                        time);
        return 0;
    }
    exporter->first = fmin(exporter->first, seconds);
    exporter->last = fmax(exporter->last, seconds);
    return seconds;
}

static void on_container(void *context, const td_container_t *container, const td_fields_t *fields)
{
    exporter_t *exporter = context;
    if (exporter->trace.is_own && td_type_is(container->type, "Rank") &&
        exporter->processes.count == exporter->ranks) {
        time_of(exporter, 0);
        uint32_t rank = process_of(exporter, container, td_field(fields, "Host"));
        exporter->processes.items[rank].messages = location_of(exporter, container, "messages");
        exporter->ranks++;
    }
}

static void on_event(void *context, const td_entity_t *event)
{
    exporter_t *exporter = context;
    const char *place = td_field(event->fields, "Place");
    if (place != NULL && td_names_find(&exporter->places, event->title) == NULL) {
        td_names_put(&exporter->places, event->title, td_format("%s", place));
    }
}

static role_t role_of(const exporter_t *exporter, const td_entity_t *state)
{
    const char *type = state->type->name;
    return strncmp(state->value, "MPI_", strlen("MPI_")) == 0   ? MPI_CALL
           : !exporter->trace.is_own || exporter->trace.is_dump ? OTHER_STATE
           : strcmp(type, "Kernel") == 0                        ? TASK
           : strcmp(type, "Loan") == 0                          ? LOAN
                                                                : COPY;
}

static double field_of(exporter_t *exporter, const td_entity_t *entity, const char *name,
                       double most)
{
    return fmin(td_number_field(&exporter->trace, entity->fields, name, 0), most);
}

static void on_state(void *context, const td_entity_t *state)
{
    exporter_t *exporter = context;
    role_t role = role_of(exporter, state);
    td_record_t record = {.key = location_of(exporter, state->container,
                                             exporter->trace.is_own ? NULL : state->type->name),
                          .tag = style_of(exporter, role, state->title, state->label)};
    record.time = time_of(exporter, state->start);
    record.end = time_of(exporter, state->end);
    if (role <= COPY) {
        record.amount = field_of(exporter, state, role == TASK ? "Serial" : "Bytes", 1e19);
        record.index =
            (uint32_t)field_of(exporter, state, role == TASK ? "Origin" : "Borrower", NONE);
    }
    td_sorter_add(&exporter->records, record);
}

/* In our own traces, a link's start is directly followed by its end. */
static void on_link_end(void *context, const td_entity_t *end)
{
    exporter_t *exporter = context;
    uint32_t rank = exporter->ranks > 0 ? process_of(exporter, end->container, NULL) : NONE;
    if (rank >= exporter->ranks) {
        return;
    }
    td_record_t half = {
        .key = exporter->processes.items[rank].messages,
        .time = time_of(exporter, end->start),
        .end = exporter->messages,
        .amount = field_of(exporter, end, "Bytes", 1e19),
        .tag = style_of(exporter, end->is_link_head ? RECEIVE : SEND, end->value, NULL),
        .index = rank};
    td_record_t *send = &exporter->send;
    if (!end->is_link_head) {
        *send = half;
    } else if (send->index != NONE) {
        half.index = send->index;
        send->index = rank;
        send->amount = half.amount;
        td_sorter_add(&exporter->records, *send);
        td_sorter_add(&exporter->records, half);
        send->index = NONE;
        exporter->messages++;
    }
}

/* ---- Events ---- */

static OTF2_TimeStamp ticks_of(const exporter_t *exporter, double time)
{
    return (OTF2_TimeStamp)llround((time - exporter->first) * TICKS_PER_SECOND);
}

typedef struct {
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    TD_ARRAY(td_record_t) open;
} stream_t;

static void leave_until(const exporter_t *exporter, stream_t *stream, double time)
{
    while (stream->open.count > 0 && stream->open.items[stream->open.count - 1].end <= time) {
        const td_record_t *state = &stream->open.items[--stream->open.count];
        OTF2_EvtWriter_Leave(stream->writer, NULL, ticks_of(exporter, state->end),
                             exporter->styles.items[state->tag].region);
    }
}

static void put_record(exporter_t *exporter, stream_t *stream, td_record_t record)
{
    style_t style = exporter->styles.items[record.tag];
    OTF2_TimeStamp time = ticks_of(exporter, record.time);
    leave_until(exporter, stream, record.time);
    if (style.role == TASK || style.role == LOAN) {
        OTF2_AttributeList_AddUint32(stream->attributes, style.role == TASK ? ORIGIN : BORROWER,
                                     record.index);
    }
    if (style.role == TASK || style.role == COPY) {
        OTF2_AttributeList_AddUint64(stream->attributes, style.role == TASK ? SERIAL : BYTES,
                                     (uint64_t)record.amount);
    }
    if (style.label != NONE) {
        OTF2_AttributeList_AddStringRef(stream->attributes, LABEL, style.label);
    }
    OTF2_EvtWriter_Enter(stream->writer, stream->attributes, time, style.region);
    if (style.role >= SEND) {
        (style.role == SEND ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
            stream->writer, NULL, time, record.index, COMMUNICATOR, (uint32_t)record.end,
            (uint64_t)record.amount);
        record.end = record.time;
    }
    if (stream->open.count > 0 && record.end > stream->open.items[stream->open.count - 1].end) {
        record.end = stream->open.items[stream->open.count - 1].end;
        exporter->has_cut_states = true;
    }
    TD_ARRAY_PUSH(&stream->open, record);
}

static void put_events(exporter_t *exporter, OTF2_Archive *archive)
{
    stream_t stream = {.attributes = OTF2_AttributeList_New()};
    td_record_t record;
    bool has_record = td_sorter_take(&exporter->records, &record);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (size_t location = 0; location < exporter->locations.count; location++) {
        stream.writer = OTF2_Archive_GetEvtWriter(archive, location);
        for (; has_record && record.key == location;
             has_record = td_sorter_take(&exporter->records, &record)) {
            put_record(exporter, &stream, record);
        }
        leave_until(exporter, &stream, INFINITY);
        OTF2_EvtWriter_GetNumberOfEvents(stream.writer,
                                         &exporter->locations.items[location].events);
        OTF2_Archive_CloseEvtWriter(archive, stream.writer);
        /* Readers expect a file of definitions for each location, even an empty one. */
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location));
    }
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_AttributeList_Delete(stream.attributes);
    free(stream.open.items);
}

/* ---- Definitions ---- */

/* These are the first strings, and the attributes' names come first among them. */
static const char *const fixed_strings[] = {"Origin", "Serial",  "Label", "Bytes",     "Borrower",
                                            "",       "machine", "node",  "targetDART"};
enum { EMPTY = ATTRIBUTES, MACHINE, NODE, TARGETDART, FIXED_STRINGS };

static void put_regions(const exporter_t *exporter, OTF2_GlobalDefWriter *writer)
{
    static const struct {
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
    } classes[] = {
        [TASK] = {OTF2_REGION_ROLE_TASK, OTF2_PARADIGM_OPENMP},
        [LOAN] = {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_USER},
        [COPY] = {OTF2_REGION_ROLE_DATA_TRANSFER, OTF2_PARADIGM_OPENMP},
        [MPI_CALL] = {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
        [OTHER_STATE] = {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER},
        [SEND] = {OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
    };
    for (uint32_t i = 0; i < exporter->regions.count; i++) {
        region_t region = exporter->regions.items[i];
        OTF2_GlobalDefWriter_WriteRegion(writer, i, region.name, region.name, EMPTY,
                                         classes[region.role].role, classes[region.role].paradigm,
                                         OTF2_REGION_FLAG_NONE, region.file, region.line,
                                         region.line);
    }
}

static void put_system(const exporter_t *exporter, OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, MACHINE, MACHINE,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < exporter->hosts.count; i++) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 1 + i, exporter->hosts.items[i], NODE, 0);
    }
    for (uint32_t i = 0; i < exporter->processes.count; i++) {
        process_t process = exporter->processes.items[i];
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, i, process.name,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 1 + process.host,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < exporter->locations.count; i++) {
        location_t location = exporter->locations.items[i];
        OTF2_GlobalDefWriter_WriteLocation(writer, i, location.name, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           location.events, location.process);
    }
}

static void put_communicator(const exporter_t *exporter, OTF2_GlobalDefWriter *writer)
{
    enum { LOCATIONS, MEMBERS };
    uint32_t count = exporter->ranks;
    uint64_t *locations = td_allocate(2 * sizeof *locations * count), *ranks = locations + count;
    for (uint32_t rank = 0; rank < count; rank++) {
        locations[rank] = exporter->processes.items[rank].messages;
        ranks[rank] = rank;
    }
    OTF2_GlobalDefWriter_WriteGroup(writer, LOCATIONS, EMPTY, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count, locations);
    OTF2_GlobalDefWriter_WriteGroup(writer, MEMBERS, EMPTY, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count, ranks);
    OTF2_GlobalDefWriter_WriteComm(writer, COMMUNICATOR, TARGETDART, MEMBERS, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    free(locations);
}

static void put_definitions(const exporter_t *exporter, OTF2_Archive *archive)
{
    static const OTF2_Type types[ATTRIBUTES] = {[ORIGIN] = OTF2_TYPE_UINT32,
                                                [SERIAL] = OTF2_TYPE_UINT64,
                                                [LABEL] = OTF2_TYPE_STRING,
                                                [BYTES] = OTF2_TYPE_UINT64,
                                                [BORROWER] = OTF2_TYPE_UINT32};
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, TICKS_PER_SECOND, 0,
                                              ticks_of(exporter, exporter->last) + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < exporter->strings.count; i++) {
        OTF2_GlobalDefWriter_WriteString(writer, i, exporter->strings.items[i]);
    }
    for (uint32_t i = 0; i < ATTRIBUTES; i++) {
        OTF2_GlobalDefWriter_WriteAttribute(writer, i, i, EMPTY, types[i]);
    }
    put_system(exporter, writer);
    put_regions(exporter, writer);
    if (exporter->ranks > 0) {
        put_communicator(exporter, writer);
    }
}

/* ---- The archive ---- */

/* Every failure of the library comes here, so its calls need no checks of their own. */
static OTF2_ErrorCode fail_to_write(void *path, const char *file, uint64_t line,
                                    const char *function, OTF2_ErrorCode code, const char *format,
                                    va_list arguments)
{
    (void)file;
    (void)line;
    (void)function;
    (void)format;
    (void)arguments;
    if (code > OTF2_SUCCESS) {
        td_fail("cannot write %s: %s", (const char *)path, OTF2_Error_GetDescription(code));
    }
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)context;
    (void)type;
    (void)location;
    (void)caller;
    (void)is_final;
    return OTF2_FLUSH;
}

static void write_archive(exporter_t *exporter, const char *path, const char *folder,
                          const char *name)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    OTF2_Error_RegisterCallback(fail_to_write, (void *)path);
    OTF2_Archive *archive = OTF2_Archive_Open(
        folder, name, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT,
        OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "targetDART " TD_VERSION);
    put_events(exporter, archive);
    put_definitions(exporter, archive);
    OTF2_Archive_Close(archive);
}

/* An archive is two files and a folder, of which none is ours to delete. */
static void require_room(const char *stem)
{
    static const char *const suffixes[] = {TD_OTF2_SUFFIX, ".def", ""};
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
        char *path = td_format("%s%s", stem, suffixes[i]);
        if (lstat(path, &(struct stat){0}) == 0) {
            td_fail("%s exists, and an OTF2 archive needs %s" TD_OTF2_SUFFIX
                    ", %s.def and a folder %s; "
                    "remove them, or give -o another name",
                    path, stem, stem, stem);
        }
        free(path);
    }
}

static void free_exporter(exporter_t *exporter)
{
    for (size_t i = 0; i < exporter->strings.count; i++) {
        free(exporter->strings.items[i]);
    }
    free((void *)exporter->strings.items);
    free(exporter->styles.items);
    free(exporter->regions.items);
    free(exporter->processes.items);
    free(exporter->locations.items);
    free(exporter->hosts.items);
    td_names_clear(&exporter->known, NULL);
    td_names_clear(&exporter->places, free);
    td_trace_free(&exporter->trace);
}

void td_export_otf2(const td_options_t *options)
{
    const char *path = options->output;
    char *stem = td_format("%.*s", (int)(strlen(path) - strlen(TD_OTF2_SUFFIX)), path);
    const char *slash = strrchr(stem, '/'), *name = slash != NULL ? slash + 1 : stem;
    if (name[0] == '\0') {
        td_fail_usage("give the archive a name, as in -o job" TD_OTF2_SUFFIX);
    }
    require_room(stem);
    exporter_t exporter = {.first = INFINITY, .last = -INFINITY, .send.index = NONE};
    for (size_t i = 0; i < FIXED_STRINGS; i++) {
        string_of(&exporter, fixed_strings[i]);
    }
    exporter.trace = (td_trace_t){.observer = {.context = &exporter,
                                               .container = on_container,
                                               .state = on_state,
                                               .event = on_event,
                                               .link_end = on_link_end},
                                  .unit = options->unit};
    td_trace_read(&exporter.trace, options->trace);
    if (exporter.regions.count == 0) {
        td_fail("%s holds no states", exporter.trace.name);
    }
    char *folder = td_format("%.*s.", (int)(name - stem), stem);
    write_archive(&exporter, path, folder, name);
    if (exporter.has_cut_states) {
        td_caution("some states of %s outlast the one in which they begin; they now end with it",
                   exporter.trace.name);
    }
    free(folder);
    free(stem);
    free_exporter(&exporter);
}
