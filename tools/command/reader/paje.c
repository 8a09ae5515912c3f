/* Replays a Pajé file. libpaje is not used: it keeps every link's key, so that its memory grows
 * with the trace, it refuses a trace that is cut off within a link, and it exits on some faults. */
#include "base/messages.h"
#include "reader/formats.h"
#include "reader/paje_syntax.h"
#include "reader/track.h"
#include "support/hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_CONTAINER = 100, DEEPEST_STATE = 100000 };

typedef struct td_node {
    td_container_t *container;
    struct td_node *first_child, *sibling;
    struct td_node *clock; /* its rank in our own traces; otherwise the root */
    td_time_t latest;      /* of a clock */
    td_track_t *tracks;
    unsigned depth;
    bool is_destroyed;
} td_node_t;

typedef struct {
    const td_type_t *type;
    td_names_t values; /* by alias */
} td_paje_type_t;

/* A trace refers to things by alias or by name. Aliases win. */
typedef struct {
    td_names_t by_alias, by_name;
} td_directory_t;

typedef struct {
    td_trace_t *trace;
    td_paje_syntax_t syntax;
    td_paje_event_t event;
    td_time_t time;
    uint64_t line;
    td_directory_t type_directory, node_directory;
    TD_ARRAY(td_paje_type_t *) types;
    TD_ARRAY(td_node_t *) nodes;
    td_node_t *root, *job;
    bool has_warned_of_order;
} td_paje_t;

static void *look_up(td_paje_t *paje, const td_directory_t *directory, td_paje_role_t role)
{
    const char *word = paje->event.words[role];
    void *found = td_names_find(&directory->by_alias, word);
    if (found == NULL && (found = td_names_find(&directory->by_name, word)) == NULL) {
        td_trace_reject(paje->trace, "the %s \"%.60s\" is not defined",
                        directory == &paje->type_directory ? "type" : "container", word);
    }
    return found;
}

static const char *alias_of(const td_paje_event_t *event)
{
    const char *alias = event->words[TD_PAJE_ALIAS];
    return alias != NULL && alias[0] != '\0' ? alias : event->words[TD_PAJE_NAME];
}

static void add_type(td_paje_t *paje, const char *name, const char *alias)
{
    const td_paje_type_t *known = td_names_find(&paje->type_directory.by_alias, alias);
    if (known != NULL) {
        /* Traces that were joined from one file a process repeat their definitions. */
        if (strcmp(known->type->name, name) != 0) {
            td_trace_reject(paje->trace, "the type \"%.60s\" is defined twice", alias);
        }
        return;
    }
    td_paje_type_t *type = td_allocate_zeroed(1, sizeof *type);
    type->type = td_trace_add_type(paje->trace, name, alias);
    TD_ARRAY_PUSH(&paje->types, type);
    td_names_put(&paje->type_directory.by_alias, alias, type);
    td_names_put(&paje->type_directory.by_name, name, type);
}

static void define_value(td_paje_t *paje)
{
    td_paje_type_t *type = look_up(paje, &paje->type_directory, TD_PAJE_TYPE);
    if (type != NULL) {
        const char *alias = alias_of(&paje->event);
        free(td_names_find(&type->values, alias));
        td_names_put(&type->values, alias, td_format("%s", paje->event.words[TD_PAJE_NAME]));
    }
}

static td_node_t *add_node(td_paje_t *paje, const char *name, const char *alias)
{
    td_node_t *node = td_allocate(sizeof *node);
    *node = (td_node_t){
        .container = td_trace_add_container(paje->trace, name), .clock = node, .latest = -INFINITY};
    TD_ARRAY_PUSH(&paje->nodes, node);
    td_names_put(&paje->node_directory.by_alias, alias, node);
    td_names_put(&paje->node_directory.by_name, name, node);
    return node;
}

static void note_time(td_paje_t *paje, td_node_t *node)
{
    if (paje->time > node->clock->latest) {
        node->clock->latest = paje->time;
    }
    if (paje->time > paje->root->latest) {
        paje->root->latest = paje->time;
    }
}

static void check_version(td_paje_t *paje, const char *text)
{
    long double version;
    if (!td_parse_number(text, &version) || version < 1) {
        td_trace_reject(paje->trace, "\"%.60s\" is not a version of the trace format", text);
    } else if (version > TD_NEWEST_FORMAT) {
        td_fail("%s has version %s of the trace format, and targetDART " TD_VERSION
                " reads up to version %d; use the targetdart command of the release that wrote it",
                paje->trace->name, text, TD_NEWEST_FORMAT);
    }
}

static void create_container(td_paje_t *paje)
{
    td_trace_t *trace = paje->trace;
    const char *name = paje->event.words[TD_PAJE_NAME], *alias = alias_of(&paje->event);
    const td_paje_type_t *type = look_up(paje, &paje->type_directory, TD_PAJE_TYPE);
    td_node_t *parent = look_up(paje, &paje->node_directory, TD_PAJE_CONTAINER);
    const td_node_t *namesake = td_names_find(&paje->node_directory.by_alias, alias);
    if (type == NULL || parent == NULL) {
        return;
    }
    if (namesake != NULL && namesake != paje->root && !namesake->is_destroyed) {
        td_trace_reject(trace, "the container \"%.60s\" is created twice", alias);
        return;
    }
    if (parent->depth == DEEPEST_CONTAINER) {
        td_trace_reject(trace, "containers nest over %d deep", DEEPEST_CONTAINER);
        return;
    }
    td_node_t *node = add_node(paje, name, alias);
    const char *version = td_field(&paje->event.fields, "Version");
    if (paje->nodes.count == 2 && strcmp(name, "targetDART") == 0 && version != NULL) {
        check_version(paje, version);
        td_trace_recognise(trace);
        paje->job = node;
    }
    node->container->type = type->type;
    node->container->parent = parent->container;
    node->container->start = paje->time;
    node->clock = parent == paje->job ? node : parent->clock;
    node->depth = parent->depth + 1;
    node->sibling = parent->first_child;
    parent->first_child = node;
    note_time(paje, node);
    if (trace->observer.container != NULL) {
        trace->observer.container(trace->observer.context, node->container, &paje->event.fields);
    }
}

static void end_node(td_paje_t *paje, td_node_t *node, td_time_t time)
{
    node->is_destroyed = true;
    node->container->end = fmaxl(node->container->end, fmaxl(node->container->start, time));
    while (node->tracks != NULL) {
        td_track_t *track = node->tracks;
        node->tracks = track->next;
        td_track_pop_all(track, &paje->trace->observer, time);
        free(track);
    }
}

static void destroy_tree(td_paje_t *paje, td_node_t *node)
{
    if (!node->is_destroyed) {
        for (td_node_t *child = node->first_child; child != NULL; child = child->sibling) {
            destroy_tree(paje, child);
        }
        end_node(paje, node, paje->time);
    }
}

/* Such a fault does no harm in states that the user has not asked for. */
static void complain_of_order(td_paje_t *paje, const td_track_t *track, const char *fault)
{
    td_trace_t *trace = paje->trace;
    if (trace->state_type == NULL || td_type_is(track->type, trace->state_type)) {
        td_trace_reject(trace, "\"%.60s\" of \"%.60s\" %s", track->type->name,
                        track->container->name, fault);
    } else if (!paje->has_warned_of_order) {
        paje->has_warned_of_order = true;
        td_caution("%s, line %" PRIu64 ": \"%.60s\" of \"%.60s\" %s; that type is not used",
                   trace->name, paje->line, track->type->name, track->container->name, fault);
    }
}

static void change_state(td_paje_t *paje, td_track_t *track, const char *value)
{
    const td_observer_t *observer = &paje->trace->observer;
    td_paje_action_t action = paje->event.action;
    if (paje->time < track->latest) {
        complain_of_order(paje, track, "goes back in time");
        return;
    }
    track->latest = paje->time;
    if (action == TD_PAJE_SET_STATE || action == TD_PAJE_RESET_STATE) {
        td_track_pop_all(track, observer, paje->time);
        track->pushed = 0;
    }
    if (action == TD_PAJE_POP_STATE && track->top == NULL) {
        complain_of_order(paje, track, "has no state to pop");
    } else if (action == TD_PAJE_POP_STATE) {
        td_track_pop(track, observer, paje->time, &paje->event.fields);
        track->pushed -= track->pushed > 0;
    } else if (track->pushed == DEEPEST_STATE) {
        td_trace_reject(paje->trace, "states nest over %d deep; pops are missing", DEEPEST_STATE);
    } else if (action != TD_PAJE_RESET_STATE) {
        td_track_push(track, paje->time, value, &paje->event.fields);
        track->pushed += action == TD_PAJE_PUSH_STATE;
    }
}

static void change_variable(td_paje_t *paje, td_track_t *track, td_entity_t *variable)
{
    char *end;
    double number = strtod(variable->value, &end);
    if (end == variable->value || *end != '\0') {
        td_trace_reject(paje->trace, "\"%.60s\" is not a number", variable->value);
        return;
    }
    td_paje_action_t action = paje->event.action;
    track->number = (action == TD_PAJE_SET_VARIABLE ? 0 : track->number) +
                    (action == TD_PAJE_SUB_VARIABLE ? -number : number);
    variable->number = track->number;
    const td_observer_t *observer = &paje->trace->observer;
    if (observer->variable != NULL) {
        observer->variable(observer->context, variable);
    }
}

static void pass_link_end(td_paje_t *paje, td_entity_t *end)
{
    const td_observer_t *observer = &paje->trace->observer;
    const td_node_t *linked = look_up(paje, &paje->node_directory, TD_PAJE_LINKED_CONTAINER);
    if (linked != NULL && observer->link_end != NULL) {
        const char *key = paje->event.words[TD_PAJE_KEY];
        /* A key is unique only within its container and type. */
        uint64_t scope = (uint64_t)end->container->index << 20 ^ end->type->index;
        end->link = td_hash(key, strlen(key)) + scope * 0x9e3779b97f4a7c15;
        end->is_link_head = paje->event.action == TD_PAJE_END_LINK;
        end->container = linked->container;
        observer->link_end(observer->context, end);
    }
}

static void apply_to_container(td_paje_t *paje)
{
    const td_paje_type_t *type = look_up(paje, &paje->type_directory, TD_PAJE_TYPE);
    td_node_t *node = look_up(paje, &paje->node_directory, TD_PAJE_CONTAINER);
    /* pj_dump, too, ignores what happens to a destroyed container. */
    if (type == NULL || node == NULL || node->is_destroyed) {
        return;
    }
    const char *word = paje->event.words[TD_PAJE_VALUE];
    word = word != NULL ? word : "";
    const char *defined = td_names_find(&type->values, word);
    td_entity_t entity = {.container = node->container,
                          .type = type->type,
                          .value = defined != NULL ? defined : word,
                          .start = paje->time,
                          .end = paje->time,
                          .fields = &paje->event.fields};
    const td_observer_t *observer = &paje->trace->observer;
    switch (paje->event.action) {
    case TD_PAJE_SET_VARIABLE:
    case TD_PAJE_ADD_VARIABLE:
    case TD_PAJE_SUB_VARIABLE:
        change_variable(paje, td_track_of(&node->tracks, node->container, type->type), &entity);
        break;
    case TD_PAJE_START_LINK:
    case TD_PAJE_END_LINK:
        pass_link_end(paje, &entity);
        break;
    case TD_PAJE_NEW_EVENT:
        if (observer->event != NULL) {
            observer->event(observer->context, &entity);
        }
        break;
    default:
        change_state(paje, td_track_of(&node->tracks, node->container, type->type), entity.value);
    }
    if (paje->trace->problem == NULL) {
        note_time(paje, node);
    }
}

static void read_line(void *reader, char *line, uint64_t number)
{
    td_paje_t *paje = reader;
    const td_paje_event_t *event = &paje->event;
    paje->line = number;
    if (!td_paje_parse(&paje->syntax, paje->trace, line, &paje->event)) {
        return;
    }
    const char *time = event->words[TD_PAJE_TIME];
    if (time != NULL && !td_trace_parse_time(paje->trace, time, &paje->time)) {
        return;
    }
    td_node_t *node;
    switch (event->action) {
    case TD_PAJE_DEFINE_TYPE:
        add_type(paje, event->words[TD_PAJE_NAME], alias_of(event));
        break;
    case TD_PAJE_DEFINE_VALUE:
        define_value(paje);
        break;
    case TD_PAJE_CREATE:
        create_container(paje);
        break;
    case TD_PAJE_DESTROY:
        if ((node = look_up(paje, &paje->node_directory, TD_PAJE_NAME)) != NULL) {
            note_time(paje, node);
            destroy_tree(paje, node);
        }
        break;
    default:
        apply_to_container(paje);
    }
}

static void *begin(td_trace_t *trace, const char *first_line)
{
    (void)first_line;
    td_paje_t *paje = td_allocate_zeroed(1, sizeof *paje);
    paje->trace = trace;
    add_type(paje, "0", "0");
    paje->root = add_node(paje, "0", "0");
    paje->root->container->type = trace->types.items[0];
    /* Older traces call the root and its type "/". */
    td_names_put(&paje->type_directory.by_name, "/", paje->types.items[0]);
    td_names_put(&paje->node_directory.by_name, "/", paje->root);
    return paje;
}

static void warn_if_cut_off(const td_paje_t *paje)
{
    td_trace_t *trace = paje->trace;
    if (paje->job != NULL && !paje->job->is_destroyed) {
        td_time_t earliest = paje->root->latest;
        for (const td_node_t *rank = paje->job->first_child; rank != NULL; rank = rank->sibling) {
            earliest = fminl(earliest, rank->latest);
        }
        trace->is_cut_off = true;
        td_caution("%s is cut off: the job was killed or is still running. All ranks are known up "
                   "to %.6Lg s and some up to %.6Lg s; a rank looks idle where it is not known",
                   trace->name, earliest, paje->root->latest);
        return;
    }
    /* Some tools never destroy containers, and some leave states open; few do both. */
    size_t unpopped = 0;
    for (size_t i = 0; i < paje->nodes.count; i++) {
        for (const td_track_t *track = paje->nodes.items[i]->tracks; track; track = track->next) {
            unpopped += track->pushed;
        }
    }
    if (unpopped > 0 && !trace->is_cut_off) {
        trace->is_cut_off = true;
        td_caution("%s seems to be cut off: %zu of its states never end; they count up to its last "
                   "time",
                   trace->name, unpopped);
    }
}

static void end(void *reader)
{
    td_paje_t *paje = reader;
    warn_if_cut_off(paje);
    for (size_t i = 0; i < paje->nodes.count; i++) {
        td_node_t *node = paje->nodes.items[i];
        if (!node->is_destroyed) {
            /* The root is never created: it starts with its states, if it has any. */
            node->container->start = fminl(node->container->start, node->clock->latest);
            end_node(paje, node, node->clock->latest);
        }
    }
    for (size_t i = 0; i < paje->nodes.count; i++) {
        free(paje->nodes.items[i]);
    }
    for (size_t i = 0; i < paje->types.count; i++) {
        td_names_clear(&paje->types.items[i]->values, free);
        free(paje->types.items[i]);
    }
    td_names_clear(&paje->type_directory.by_alias, NULL);
    td_names_clear(&paje->type_directory.by_name, NULL);
    td_names_clear(&paje->node_directory.by_alias, NULL);
    td_names_clear(&paje->node_directory.by_name, NULL);
    td_paje_syntax_free(&paje->syntax);
    free((void *)paje->nodes.items);
    free((void *)paje->types.items);
    free(paje);
}

const td_format_ops_t td_format_paje = {begin, read_line, end};
