#include "load/resources.h"

#include "base/messages.h"
#include "base/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 12, MOST_STEMS = 4 };

/* The names of the state types with these bits, for a message. */
static char *list_state_types(const td_intake_t *intake, uint64_t bits, size_t *count_p)
{
    td_texts_t names = {0};
    for (size_t i = 0; i < intake->state_types.count; i++) {
        const td_type_t *type = intake->state_types.items[i];
        if ((intake->type_bits.items[type->index] & bits) != 0) {
            TD_ARRAY_PUSH(&names, type->name);
        }
    }
    *count_p = names.count;
    char *list = td_list_of(names.items, names.count, MOST_LISTED);
    free((void *)names.items);
    return list;
}

static uint64_t choose_state_types(const td_intake_t *intake)
{
    const td_options_t *options = intake->options;
    size_t count;
    if (intake->state_types.count == 0) {
        td_fail("%s holds no states%s", intake->trace->name,
                intake->trace->is_cut_off ? " before it is cut off" : "");
    }
    if (intake->wanted_types == 0) {
        td_fail("%s has no states of type \"%s\"; its types are %s", intake->trace->name,
                options->state_type, list_state_types(intake, UINT64_MAX, &count));
    }
    uint64_t bits = intake->matched_types ? intake->matched_types : intake->wanted_types;
    char *list = list_state_types(intake, bits, &count);
    if (options->state_type == NULL && count > 1) {
        td_caution("the state types %s are all used; choose one with --state-type", list);
    }
    free(list);
    if (options->keep.count + options->discard.count == 0) {
        const td_selection_t *selection = &intake->selection;
        list = td_list_of((const char *const *)selection->examples, selection->verdicts.count,
                          TD_EXAMPLE_STATES);
        td_caution("every state counts as load; choose with --keep or --discard among %s", list);
        free(list);
    }
    return bits;
}

static void add(td_resources_t *resources, const td_container_t *container,
                const td_device_t *device)
{
    TD_ARRAY_PUSH(&resources->list, (td_resource_t){.container = container, .device = device});
    resources->start = fminl(resources->start, container->start);
    resources->end = fmaxl(resources->end, container->end);
}

/* A container without states is an idle resource if others of its type have some. */
static void add_containers(td_resources_t *resources, const td_intake_t *intake)
{
    const td_trace_t *trace = intake->trace;
    uint64_t bits = choose_state_types(intake);
    bool *is_type_used = td_allocate_zeroed(trace->types.count, sizeof(bool));
    for (size_t i = 0; i < intake->notes.count; i++) {
        const td_type_t *type = trace->containers.items[i]->type;
        if ((intake->notes.items[i].state_types & bits) != 0 && type != NULL) {
            is_type_used[type->index] = true;
        }
    }
    for (size_t i = 0; i < trace->containers.count; i++) {
        const td_container_t *container = trace->containers.items[i];
        if (container->type != NULL
                ? is_type_used[container->type->index]
                : i < intake->notes.count && (intake->notes.items[i].state_types & bits) != 0) {
            add(resources, container, NULL);
        }
    }
    free(is_type_used);
}

static void add_devices(td_resources_t *resources, const td_intake_t *intake)
{
    const td_trace_t *trace = intake->trace;
    for (size_t i = 0; i < trace->containers.count; i++) {
        const td_container_t *container = trace->containers.items[i];
        const td_device_t *device = td_device_at(&intake->devices, container);
        if (device != NULL) {
            add(resources, container, device);
        }
    }
    if (resources->list.count == 0) {
        td_fail("%s ends before its first device", trace->name);
    }
    /* A task may end after the job by the error of its rank's clock. */
    resources->start = fminl(resources->start, intake->epoch + intake->first);
    resources->end = fmaxl(resources->end, intake->epoch + intake->last);
    if (trace->is_dump) {
        td_caution("a dump lacks the fields of targetDART's traces, so a CPU counts as busy while "
                   "any task runs on it; give the trace itself");
    }
}

/* Each of these names a resource's kind, less finely than the one before, or returns NULL. */

static char *kind_by_model(const td_resource_t *resource)
{
    const td_device_t *device = resource->device;
    if (device == NULL) {
        return NULL;
    }
    if (device->shares_threads) {
        return td_format("%s (%.0f thread%s)", device->kind, device->threads,
                         device->threads > 1 ? "s" : "");
    }
    return td_format("%s%s%s", device->kind, device->model[0] != '\0' ? ", " : "", device->model);
}

/* CPU3 and CUDA0_1 are of the kinds CPU and CUDA. */
static char *kind_by_stem(const td_resource_t *resource)
{
    if (resource->device != NULL) {
        return td_format("%s", resource->device->kind);
    }
    const char *name = resource->container->name;
    size_t length = strcspn(name, "0123456789");
    if (name[length] == '\0') {
        return NULL;
    }
    while (length > 0 && strchr(" -_.:#", name[length - 1]) != NULL) {
        length--;
    }
    return length > 0 ? td_format("%.*s", (int)length, name) : NULL;
}

static char *kind_by_type(const td_resource_t *resource)
{
    const td_type_t *type = resource->container->type;
    return type != NULL ? td_format("%s", type->name) : NULL;
}

static char *kind_for_all(const td_resource_t *resource)
{
    (void)resource;
    return td_format("resource");
}

static bool try_kinds(td_resources_t *resources, char *(*kind_of)(const td_resource_t *),
                      size_t most)
{
    td_names_t seen = {0};
    bool is_fit = true;
    for (size_t i = 0; i < resources->list.count && is_fit; i++) {
        td_resource_t *resource = &resources->list.items[i];
        free(resource->kind_name);
        resource->kind_name = kind_of(resource);
        if (resource->kind_name != NULL) {
            td_names_put(&seen, resource->kind_name, resource);
        }
        is_fit = resource->kind_name != NULL && seen.count <= most;
    }
    td_names_clear(&seen, NULL);
    return is_fit;
}

static void name_resources(td_resources_t *resources)
{
    td_names_t counts = {0};
    for (size_t i = 0; i < resources->list.count; i++) {
        const char *name = resources->list.items[i].container->name;
        td_names_put(&counts, name, (void *)((uintptr_t)td_names_find(&counts, name) + 1));
    }
    for (size_t i = 0; i < resources->list.count; i++) {
        const td_container_t *container = resources->list.items[i].container;
        bool needs_parent =
            (uintptr_t)td_names_find(&counts, container->name) > 1 && container->parent != NULL;
        resources->list.items[i].name =
            needs_parent ? td_format("%s / %s", container->parent->name, container->name)
                         : td_format("%s", container->name);
    }
    td_names_clear(&counts, NULL);
}

static int compare(const void *left, const void *right)
{
    const td_resource_t *a = left, *b = right;
    int order = strverscmp(a->kind_name, b->kind_name);
    order = order != 0 ? order : strverscmp(a->name, b->name);
    return order != 0 ? order : (a->container->index > b->container->index ? 1 : -1);
}

static void group(td_resources_t *resources, size_t containers)
{
    qsort(resources->list.items, resources->list.count, sizeof(td_resource_t), compare);
    resources->by_container = td_allocate(containers * sizeof(size_t));
    for (size_t i = 0; i < containers; i++) {
        resources->by_container[i] = TD_NO_RESOURCE;
    }
    for (size_t i = 0; i < resources->list.count; i++) {
        td_resource_t *resource = &resources->list.items[i];
        if (i == 0 || strcmp(resource->kind_name, resource[-1].kind_name) != 0) {
            const td_device_t *device = resource->device;
            TD_ARRAY_PUSH(&resources->kinds,
                          (td_kind_t){.name = resource->kind_name,
                                      .first = i,
                                      .speed = device != NULL ? device->speed_guess : 1,
                                      .basis = device ? TD_SPEED_GUESSED : TD_SPEED_UNKNOWN});
        }
        resource->kind = resources->kinds.count - 1;
        resources->kinds.items[resource->kind].count++;
        resources->by_container[resource->container->index] = i;
    }
}

td_resources_t td_resources_find(const td_intake_t *intake)
{
    td_resources_t resources = {.start = INFINITY, .end = -INFINITY};
    if (td_intake_has_devices(intake)) {
        add_devices(&resources, intake);
    } else {
        add_containers(&resources, intake);
    }
    td_selection_warn_of_idle_patterns(&intake->selection, td_intake_has_devices(intake));
    if (resources.list.count == 0 || resources.end <= resources.start) {
        td_fail("%s covers no time", intake->trace->name);
    }
    if (!try_kinds(&resources, kind_by_model, TD_MOST_KINDS) &&
        !try_kinds(&resources, kind_by_stem, MOST_STEMS) &&
        !try_kinds(&resources, kind_by_type, TD_MOST_KINDS)) {
        try_kinds(&resources, kind_for_all, 1);
    }
    name_resources(&resources);
    group(&resources, intake->trace->containers.count);
    return resources;
}

bool td_kind_matches(const td_kind_t *kind, const char *pattern)
{
    char *first_word = td_format("%.*s", (int)strcspn(kind->name, ", "), kind->name);
    bool matches = fnmatch(pattern, kind->name, FNM_CASEFOLD) == 0 ||
                   fnmatch(pattern, first_word, FNM_CASEFOLD) == 0;
    free(first_word);
    return matches;
}

void td_fail_for_kind(const td_resources_t *resources, const char *pattern)
{
    td_texts_t names = {0};
    for (size_t i = 0; i < resources->kinds.count; i++) {
        TD_ARRAY_PUSH(&names, resources->kinds.items[i].name);
    }
    td_fail("no resource is of the kind \"%s\"; the kinds are %s", pattern,
            td_list_of(names.items, names.count, TD_MOST_KINDS));
}

void td_resources_free(td_resources_t *resources)
{
    for (size_t i = 0; i < resources->list.count; i++) {
        free(resources->list.items[i].name);
        free(resources->list.items[i].kind_name);
    }
    free(resources->list.items);
    free(resources->kinds.items);
    free(resources->by_container);
    free(resources->speeds);
    free(resources->steady_seconds);
}
