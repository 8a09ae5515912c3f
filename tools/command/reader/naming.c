#include "reader/naming.h"

#include "base/messages.h"
#include "base/names.h"
#include "trace/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Several times what a rank can put into one batch. */
enum { MOST_HELD = 250000 };

/* The texts are the state's value, and then the name and the value of each field. */
typedef struct held {
    struct held *next;
    const td_container_t *container;
    const td_type_t *type;
    td_time_t start, end;
    size_t field_count;
    char texts[];
} held_t;

typedef struct {
    const td_container_t *container;
    td_time_t known_until;
    held_t *first, *last;
    td_names_t labels; /* by serial */
} origin_t;

struct td_naming {
    td_trace_t *trace;
    td_observer_t observer;
    td_names_t titles, origins;        /* by short name, and by rank */
    TD_ARRAY(origin_t *) by_container; /* may have NULL */
    size_t held;
};

static origin_t *origin_at(const td_naming_t *naming, const td_container_t *container)
{
    return container->index < naming->by_container.count
               ? naming->by_container.items[container->index]
               : NULL;
}

static td_entity_t titled(const td_naming_t *naming, const td_entity_t *entity, bool is_kernel)
{
    const char *title = is_kernel ? td_names_find(&naming->titles, entity->value) : NULL;
    td_entity_t copy = *entity;
    copy.title = title != NULL ? title : entity->value;
    return copy;
}

static void pass_task(const td_naming_t *naming, const origin_t *origin, const td_entity_t *state)
{
    td_entity_t task = titled(naming, state, true);
    if (origin != NULL && origin->labels.count > 0 && td_field(state->fields, "Serial") != NULL) {
        task.label = td_names_find(&origin->labels, td_field(state->fields, "Serial"));
    }
    naming->observer.state(naming->observer.context, &task);
}

static void hold(td_naming_t *naming, origin_t *origin, const td_entity_t *state)
{
    const td_fields_t *fields = state->fields;
    size_t size = sizeof(held_t) + strlen(state->value) + 1;
    for (size_t i = 0; i < fields->count; i++) {
        size += strlen(fields->names[i]) + strlen(fields->values[i]) + 2;
    }
    held_t *held = td_allocate(size);
    *held = (held_t){NULL, state->container, state->type, state->start, state->end, fields->count};
    char *text = stpcpy(held->texts, state->value);
    for (size_t i = 0; i < fields->count; i++) {
        text = stpcpy(stpcpy(text + 1, fields->names[i]) + 1, fields->values[i]);
    }
    *(origin->first != NULL ? &origin->last->next : &origin->first) = held;
    origin->last = held;
    naming->held++;
}

static void release_first(td_naming_t *naming, origin_t *origin)
{
    held_t *held = origin->first;
    td_fields_t fields;
    const char *text = held->texts;
    for (fields.count = 0; fields.count < held->field_count; fields.count++) {
        fields.names[fields.count] = text += strlen(text) + 1;
        fields.values[fields.count] = text += strlen(text) + 1;
    }
    pass_task(naming, origin,
              &(td_entity_t){.container = held->container,
                             .type = held->type,
                             .value = held->texts,
                             .start = held->start,
                             .end = held->end,
                             .fields = &fields});
    origin->first = held->next;
    naming->held--;
    free(held);
}

static void catch_up(td_naming_t *naming, origin_t *origin, td_time_t time)
{
    origin->known_until = time;
    while (origin->first != NULL && origin->first->start <= time) {
        release_first(naming, origin);
    }
}

static bool lies_in(const td_container_t *container, const td_container_t *outer)
{
    while (container != NULL && container != outer) {
        container = container->parent;
    }
    return container != NULL;
}

static void on_state(void *context, const td_entity_t *state)
{
    td_naming_t *naming = context;
    if (!naming->trace->is_own || strcmp(state->type->name, "Kernel") != 0) {
        td_entity_t plain = titled(naming, state, false);
        naming->observer.state(naming->observer.context, &plain);
        return;
    }
    const char *rank = td_field(state->fields, "Origin");
    origin_t *origin = rank != NULL ? td_names_find(&naming->origins, rank) : NULL;
    if (origin == NULL || state->start <= origin->known_until ||
        lies_in(state->container, origin->container)) {
        pass_task(naming, origin, state);
        return;
    }
    hold(naming, origin, state);
    if (naming->held > MOST_HELD) {
        release_first(naming, origin);
    }
}

static void put_text(td_names_t *names, const char *key, const char *text)
{
    free(td_names_find(names, key));
    td_names_put(names, key, td_format("%s", text));
}

static void on_event(void *context, const td_entity_t *event)
{
    td_naming_t *naming = context;
    const char *type = naming->trace->is_own ? event->type->name : "";
    const char *place = td_field(event->fields, "Place"),
               *serial = td_field(event->fields, "Serial");
    origin_t *origin = origin_at(naming, event->container);
    if (place != NULL && type[0] != '\0' && td_names_find(&naming->titles, event->value) == NULL) {
        put_text(&naming->titles, event->value, td_names_title(event->value, place).text);
    } else if (origin != NULL && serial != NULL && strcmp(type, "Label") == 0) {
        put_text(&origin->labels, serial, event->value);
    } else if (origin != NULL && strcmp(type, "Progress") == 0) {
        catch_up(naming, origin, event->start);
    }
    if (naming->observer.event != NULL) {
        td_entity_t named = titled(naming, event, place != NULL);
        naming->observer.event(naming->observer.context, &named);
    }
}

static void on_container(void *context, const td_container_t *container, const td_fields_t *fields)
{
    td_naming_t *naming = context;
    const char *rank = td_field(fields, "Rank");
    if (naming->trace->is_own && rank != NULL && td_names_find(&naming->origins, rank) == NULL) {
        origin_t *origin = td_allocate(sizeof *origin);
        *origin = (origin_t){.container = container, .known_until = -INFINITY};
        td_names_put(&naming->origins, rank, origin);
        while (naming->by_container.count <= container->index) {
            TD_ARRAY_PUSH(&naming->by_container, NULL);
        }
        naming->by_container.items[container->index] = origin;
    }
    if (naming->observer.container != NULL) {
        naming->observer.container(naming->observer.context, container, fields);
    }
}

static void on_variable(void *context, const td_entity_t *variable)
{
    const td_naming_t *naming = context;
    naming->observer.variable(naming->observer.context, variable);
}

static void on_link_end(void *context, const td_entity_t *end)
{
    const td_naming_t *naming = context;
    naming->observer.link_end(naming->observer.context, end);
}

td_naming_t *td_naming_begin(td_trace_t *trace)
{
    td_naming_t *naming = td_allocate(sizeof *naming);
    td_observer_t outer = trace->observer;
    *naming = (td_naming_t){.trace = trace, .observer = outer};
    trace->observer = (td_observer_t){.context = naming,
                                      .container = on_container,
                                      .state = outer.state != NULL ? on_state : NULL,
                                      .event = on_event,
                                      .variable = outer.variable != NULL ? on_variable : NULL,
                                      .link_end = outer.link_end != NULL ? on_link_end : NULL};
    return naming;
}

void td_naming_end(td_naming_t *naming)
{
    for (size_t i = 0; i < naming->by_container.count; i++) {
        origin_t *origin = naming->by_container.items[i];
        if (origin != NULL) {
            catch_up(naming, origin, INFINITY);
            td_names_clear(&origin->labels, free);
        }
    }
    naming->trace->observer = naming->observer;
    td_names_clear(&naming->titles, free);
    td_names_clear(&naming->origins, free);
    free((void *)naming->by_container.items);
    free(naming);
}
