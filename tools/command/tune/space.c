#include "space.h"

#include "support/settings.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const td_knob_names[TD_KNOBS] = {
    [TD_KNOB_POLICY] = "TD_POLICY",
    [TD_KNOB_THRESHOLD] = "TD_FINE_THRESHOLD",
    [TD_KNOB_EXECUTORS] = "TD_EXECUTORS_PER_DEVICE",
    [TD_KNOB_PLACEMENT] = "TD_MANAGEMENT",
    [TD_KNOB_TEAMS] = "OMP_NUM_TEAMS",
};

typedef struct {
    td_choice_t items[TD_MOST_CHOICES];
    int count;
} choices_t;

static int field_of(const char *line, const char *name)
{
    const char *field = strstr(line, name);
    return field != NULL && field < strchrnul(line, '\n')
               ? (int)strtol(field + strlen(name), NULL, 10)
               : 0;
}

/* A rank that is bound to a part of its node is taken to lie within one NUMA node. */
static void find_numa_nodes(td_shape_t *shape)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0) {
        return;
    }
    if (hwloc_topology_load(topology) == 0) {
        hwloc_const_cpuset_t all = hwloc_topology_get_allowed_cpuset(topology);
        bool is_unbound =
            hwloc_bitmap_weight(all) == shape->cpus && hwloc_bitmap_last(all) == shape->cpus - 1;
        for (hwloc_obj_t node = NULL;
             is_unbound && shape->numa_count < TD_MOST_CHOICES / 2 &&
             (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node)) != NULL;) {
            if (hwloc_bitmap_first(node->cpuset) > 0) {
                shape->numa_starts[shape->numa_count++] = hwloc_bitmap_first(node->cpuset);
            }
        }
    }
    hwloc_topology_destroy(topology);
}

td_shape_t td_shape_read(const char *output)
{
    td_shape_t shape = {0};
    for (const char *line = output; (line = strstr(line, TD_SHAPE_LABEL)) != NULL; line++) {
        int cpus = field_of(line, " cpus="), accelerators = field_of(line, " accelerators=");
        bool is_first = shape.ranks++ == 0;
        shape.cpus = is_first || cpus < shape.cpus ? cpus : shape.cpus;
        if (is_first || accelerators < shape.fewest_accelerators) {
            shape.fewest_accelerators = accelerators;
        }
        if (accelerators > shape.most_accelerators) {
            shape.most_accelerators = accelerators;
        }
    }
    find_numa_nodes(&shape);
    return shape;
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[strspn(value, " \t\r\n")] != '\0';
}

bool td_knob_is_fixed(size_t knob)
{
    return is_set(td_knob_names[knob]) ||
           (knob == TD_KNOB_POLICY && getenv("SKIP_FINE_GRAINED_SCHEDULING") != NULL) ||
           (knob == TD_KNOB_EXECUTORS && is_set("TD_EXECUTERS_PER_DEVICE")) ||
           (knob == TD_KNOB_PLACEMENT && is_set("TD_EXECUTOR_NPROCS"));
}

static void add(choices_t *choices, const char *value)
{
    for (int i = 0; i < choices->count; i++) {
        if (strcmp(choices->items[i].text, value) == 0) {
            return;
        }
    }
    snprintf(choices->items[choices->count++].text, sizeof(td_choice_t), "%s", value);
}

static void add_words(choices_t *choices, const char *const *words)
{
    for (; *words != NULL; words++) {
        add(choices, *words);
    }
}

typedef struct {
    int scheduler, receiver, executors;
    bool are_apart; /* the executors, from that CPU on */
} pattern_t;

static void add_placement(choices_t *choices, const td_shape_t *shape, pattern_t pattern, int first)
{
    int executors = shape->most_accelerators + 1;
    if (first + pattern.receiver >= shape->cpus ||
        first + pattern.executors + (pattern.are_apart ? executors - 1 : 0) >= shape->cpus) {
        return;
    }
    td_choice_t list;
    int length = snprintf(list.text, sizeof list.text, "%d,%d", first + pattern.scheduler,
                          first + pattern.receiver);
    for (int i = 0; i < executors && (size_t)length < sizeof list.text; i++) {
        length += snprintf(list.text + length, sizeof list.text - length, ",%d",
                           first + pattern.executors + (pattern.are_apart ? i : 0));
    }
    add(choices, list.text);
}

/* The thesis' six placements, its best one first, and that one on each other NUMA node. */
static void add_placements(choices_t *choices, const td_shape_t *shape)
{
    static const pattern_t patterns[] = {{0, 0, 1, true},  {0, 1, 2, true},  {0, 1, 2, false},
                                         {0, 1, 1, false}, {0, 1, 0, false}, {0, 0, 0, false}};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        add_placement(choices, shape, patterns[i], 0);
    }
    for (int i = 0; i < shape->numa_count; i++) {
        add_placement(choices, shape, patterns[0], shape->numa_starts[i]);
    }
}

static const char *const policies[] = {"fine", "demand", "coarse", "off", NULL};

static void list_choices(const td_shape_t *shape, size_t knob, const td_point_t *point,
                         choices_t *choices)
{
    choices->count = 0;
    add(choices, "");
    if (td_knob_is_fixed(knob)) {
        return;
    }
    bool has_accelerators = shape->most_accelerators > 0;
    bool is_fine = point->choices[TD_KNOB_POLICY] == 1 || td_config.policy == TD_POLICY_FINE;
    if (knob == TD_KNOB_POLICY && (shape->ranks > 1 || has_accelerators)) {
        add_words(choices, policies);
    } else if (knob == TD_KNOB_THRESHOLD && shape->ranks > 1 && is_fine) {
        add_words(choices, (const char *[]){"1", "8", NULL});
    } else if (knob == TD_KNOB_EXECUTORS && has_accelerators) {
        add_words(choices, (const char *[]){"1", "2", "4", NULL});
    } else if (knob == TD_KNOB_PLACEMENT && shape->cpus > 1 &&
               shape->fewest_accelerators == shape->most_accelerators) {
        add_placements(choices, shape);
    } else if (knob == TD_KNOB_TEAMS && has_accelerators) {
        add_words(choices, (const char *[]){"512", "1024", "2048", "4096", NULL});
    } else if (knob == TD_KNOB_TEAMS && shape->cpus > 1) {
        add(choices, "1"); /* one wide team instead of one for each CPU */
    }
}

int td_knob_count_choices(const td_shape_t *shape, size_t knob, const td_point_t *point)
{
    choices_t choices;
    list_choices(shape, knob, point, &choices);
    return choices.count;
}

td_choice_t td_knob_value(const td_shape_t *shape, size_t knob, const td_point_t *point)
{
    choices_t choices;
    list_choices(shape, knob, point, &choices);
    return choices.items[point->choices[knob]];
}
