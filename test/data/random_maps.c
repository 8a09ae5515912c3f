// Seeded random programs of maps, updates and kernels give the results of one discrete device.
// Each rank runs programs of its own. The arguments are the first seed, the last, and the steps.

// The model agrees with stock LLVM's device, whose helper threads can fail an assertion in libomp.
// LLVM 22 by default leaves a pointer alone if it and its target were both mapped already.
// REQUIRES: libomptarget
// RUN: %td-cc -DDEVICE=0 %s -o %t.stock
// RUN: env LIBOMP_USE_HIDDEN_HELPER_TASK=0 LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS=1 \
// RUN:     %alone %t.stock 1 4 300 | FileCheck %s --check-prefix=HELD
// HELD: all programs held

// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t 1 4 300 | FileCheck %s --check-prefix=HELD

// DEFINE: %{scatter} = env TD_POLICY=scatter TD_SUMMARY=1
// DEFINE: %{moved} = 2>&1 | FileCheck %s --check-prefix=MOVED --implicit-check-not=MISMATCH
// RUN: %{scatter} %mpirun -n 2 %t 5 8 300 %{moved}
// RUN: %{scatter} TD_SCATTER_SEED=2 %mpirun -n 3 %t 9 12 300 %{moved}
// RUN: %{scatter} TD_REMOTE_MEMORY=100K %mpirun -n 2 %t 13 16 300 %{moved}
// RUN: %{scatter} TD_EMULATE_ACCELERATORS=2 TD_EMULATE_MEMORY=320K %mpirun -n 2 %t 17 20 300 %{moved}
// RUN: %td-cc -O0 %s -o %t.unoptimised
// RUN: %{scatter} %mpirun -n 2 %t.unoptimised 21 24 300 %{moved}
// A rank creates some 1000 tasks, of which fewer than 100 use no resident data.
// MOVED-DAG: rank 0: created=[[#]] run=[[#]] sent={{[4-9][0-9][0-9]|[0-9]{4,} }}
// MOVED-DAG: rank 1: created=[[#]] run=[[#]] sent={{[4-9][0-9][0-9]|[0-9]{4,} }}
// MOVED-DAG: all programs held

// RUN: %td-cc --no-access-pass %s -o %t.unanalysed
// RUN: %{scatter} %mpirun -n 2 %t.unanalysed 25 28 300 | FileCheck %s --check-prefix=HELD
#include "random_constructs.h"

enum { GLOBAL_LENGTH = 300, TABLE_LENGTH = 4, PINNED_STEPS = 6 };

#pragma omp declare target
unsigned global_array[GLOBAL_LENGTH], global_scalar, *global_pointer;
#pragma omp end declare target

static buffer_t *const array_buffer = &buffers[0], *const scalar_buffer = &buffers[1];

typedef struct {
    unsigned salt;
    unsigned *in, *out;
} link_t;

/* What a pointer on the device refers to. */
typedef struct {
    range_t range;
    int generation;
} referent_t;

/* These are resident throughout a program, the stash only while something is pinned. */
static link_t host_link;
static unsigned *host_table[TABLE_LENGTH], *host_stash;

typedef struct {
    unsigned link_salt;
    referent_t link_in, link_out, table[TABLE_LENGTH], global, stash;
} pointers_t;

static pointers_t pointers;
static int steps_until_unpinned;

static void blend(unsigned factor, unsigned *out, int length, const unsigned *in, int in_length,
                  unsigned salt)
{
    for (int i = 0; i < length; i++) {
        out[i] = (factor != 0 ? factor * out[i] : 0) + in[i % in_length] + salt;
    }
}

static unsigned sum_of(const unsigned *in, int length)
{
    unsigned sum = 0;
    for (int i = 0; i < length; i++) {
        sum += in[i];
    }
    return sum;
}

/* Data constructs */

static void touch_count(range_t range, bool changes_presence)
{
    touch(&range.buffer->references, 0, 1, WRITE);
    touch_mapping(range, changes_presence ? WRITE : READ);
}

static void touch_enter(range_t range, int flags)
{
    bool is_new = range.buffer->references == 0;
    touch_count(range, is_new);
    touch_copy(range, is_new || (flags & ALWAYS) ? flags : 0);
}

#define DATA_CASE(case_flags, directive, ...)                                                      \
    case case_flags:                                                                               \
        begin(#directive " " #__VA_ARGS__, range, no_range);                                       \
        CONSTRUCT(target directive data map(__VA_ARGS__ : base [range.start:range.length]), )      \
        break

static void enter_data(void)
{
    static const int choices[] = {TO, TO, TO, TO, 0, ALWAYS | TO, PRESENT | TO};
    int flags = choices[below(COUNT(choices))];
    range_t range = flags & PRESENT ? resident_range() : any_range();
    unsigned *base = range.buffer->data;
    touch_enter(range, flags);
    switch (flags) {
        DATA_CASE(TO, enter, to);
        DATA_CASE(0, enter, alloc);
        DATA_CASE(ALWAYS | TO, enter, always, to);
        DATA_CASE(PRESENT | TO, enter, present, to);
    default:
        abort();
    }
    model_enter(range, flags);
}

static void exit_range(range_t range, int flags)
{
    unsigned *base = range.buffer->data;
    bool ends = range.buffer->references == 0 || exit_unmaps(range.buffer, flags);
    touch_count(range, ends);
    touch_copy(range, ends || (flags & ALWAYS) ? flags : 0);
    switch (flags) {
        DATA_CASE(FROM, exit, from);
        DATA_CASE(0, exit, release);
        DATA_CASE(DELETE, exit, delete);
        DATA_CASE(ALWAYS | FROM, exit, always, from);
        DATA_CASE(PRESENT | FROM, exit, present, from);
    default:
        abort();
    }
    model_exit(range, flags);
}

static void exit_data(void)
{
    static const int choices[] = {FROM, FROM, 0, DELETE, ALWAYS | FROM, PRESENT | FROM};
    int flags = choices[below(COUNT(choices))];
    exit_range((flags & PRESENT) || !one_in(8) ? resident_range() : any_range(), flags);
}

static void update_range(range_t range, int direction)
{
    unsigned *base = range.buffer->data;
    bool is_mapped = range.buffer->references > 0;
    touch_mapping(range, is_mapped ? READ : WRITE);
    touch_copy(range, direction);
    begin(direction == TO ? "update to" : "update from", range, no_range);
    if (direction == TO) {
        CONSTRUCT(target update to(base [range.start:range.length]), )
    } else {
        CONSTRUCT(target update from(base [range.start:range.length]), )
    }
    if (is_mapped) {
        model_copy(range, direction);
    }
}

static void update(void)
{
    range_t range = one_in(10) ? any_range() : resident_range();
    update_range(range, one_in(2) ? TO : FROM);
}

static void write_range_on_host(range_t range)
{
    touch_host(range, WRITE);
    begin_now("host write", range);
    for (int i = range.start; i < range.start + range.length; i++) {
        range.buffer->host[i] = range.buffer->data[i] = draw();
    }
}

static void write_on_host(void)
{
    write_range_on_host(part_of(whole(&buffers[below(buffer_count)])));
}

static void ask_presence(void)
{
    range_t range = any_range();
    bool is_mapped = range.buffer->references > 0;
    touch_mapping(range, is_mapped ? READ : WRITE);
    begin_now("omp_target_is_present", range);
    compare(omp_target_is_present(address_of(range), chosen_device) != 0, is_mapped,
            "the presence of b", (int)(range.buffer - buffers), range.start);
}

/* Kernels */

static void fill_range(range_t range)
{
    unsigned *out = address_of(range), salt = draw();
    int length = range.length;
    touch_device(range, WRITE);
    begin("fill", range, no_range);
    CONSTRUCT(target, for (int i = 0; i < length; i++) { out[i] = salt + i; })
    for (int i = 0; i < length; i++) {
        on_device(range)[i] = salt + i;
    }
}

static void fill(void)
{
    fill_range(resident_range());
}

static void blend_ranges(range_t target, range_t source)
{
    unsigned *out = address_of(target), *in = address_of(source), salt = draw();
    int length = target.length, in_length = source.length;
    touch_device(target, WRITE);
    touch_device(source, READ);
    begin("blend", target, source);
    if (target.buffer != source.buffer && one_in(4)) {
        CONSTRUCT(
            target teams distribute parallel for,
            for (int i = 0; i < length; i++) {
            out[i] = 3 * out[i] + in[i % in_length] + salt; })
    } else {
        CONSTRUCT(target, blend(3, out, length, in, in_length, salt))
    }
    model_blend(3, target, source, salt);
}

static void blend_without_clauses(void)
{
    range_t target = resident_range();
    blend_ranges(target, one_in(4) ? part_of(usable(target.buffer)) : resident_range());
}

#define CLAUSE_CASE(case_flags, ...)                                                               \
    case case_flags:                                                                               \
        begin("blend with map " #__VA_ARGS__, target, source);                                     \
        CONSTRUCT(target map(__VA_ARGS__ : out [start:length]) map(to : in [0:in_length]),         \
                  blend((case_flags) & TO ? 3 : 0, out + start, length, in, in_length, salt))      \
        break

static void blend_with_clauses(void)
{
    static const int choices[] = {
        TO, FROM, TO | FROM, ALWAYS | TO, ALWAYS | FROM, ALWAYS | TO | FROM, PRESENT | TO | FROM};
    int flags = choices[below(COUNT(choices))];
    range_t target = flags & PRESENT ? resident_range() : any_range(), source = any_range();
    if (source.buffer == target.buffer && target.buffer->references == 0) {
        source = resident_range();
    }
    unsigned *out = target.buffer->data, *in = address_of(source), salt = draw();
    int start = target.start, length = target.length, in_length = source.length;
    touch_clause(target, flags, WRITE);
    touch_clause(source, TO, READ);
    switch (flags) {
        CLAUSE_CASE(TO, to);
        CLAUSE_CASE(FROM, from);
        CLAUSE_CASE(TO | FROM, tofrom);
        CLAUSE_CASE(ALWAYS | TO, always, to);
        CLAUSE_CASE(ALWAYS | FROM, always, from);
        CLAUSE_CASE(ALWAYS | TO | FROM, always, tofrom);
        CLAUSE_CASE(PRESENT | TO | FROM, present, tofrom);
    default:
        abort();
    }
    model_enter(target, flags);
    model_enter(source, TO);
    model_blend(flags & TO ? 3 : 0, target, source, salt);
    model_exit(source, TO);
    model_exit(target, flags);
}

static void sum_range(range_t range)
{
    touch_clause(range, TO, READ);
    begin("sum", range, no_range);
    unsigned *in = address_of(range), *sum = &pending.sums[current.id];
    int length = range.length;
    if (range.buffer->references == 0 || one_in(4)) {
        CONSTRUCT(target map(to : in [0:length]) map(from : sum [0:1]), *sum = sum_of(in, length))
    } else if (current.deferred) {
        CONSTRUCT(target map(from : sum [0:1]), *sum = sum_of(in, length))
    } else {
        // Stock LLVM hangs on the deferred form of this one.
        unsigned total = 0;
#pragma omp target teams distribute parallel for device(chosen_device) reduction(+ : total)
        for (int i = 0; i < length; i++) {
            total += in[i];
        }
        *sum = total;
    }
    model_enter(range, TO);
    model_sum(range);
    model_exit(range, TO);
}

static void sum(void)
{
    sum_range(resident_range());
}

static void add_atomically(unsigned *out, int length, unsigned amount)
{
    for (int i = 0; i < length; i++) {
#pragma omp atomic
        out[i] += amount;
    }
}

static void add_to_range(range_t range)
{
    unsigned *out = address_of(range), amount = draw();
    int length = range.length;
    touch_device(range, ATOMIC);
    begin("atomic add", range, no_range);
    CONSTRUCT(target, add_atomically(out, length, amount))
    for (int i = 0; i < length; i++) {
        on_device(range)[i] = model_mix(1, on_device(range)[i], 0, amount);
    }
}

/* Batches of concurrent tasks */

static void many_readers(void)
{
    range_t range = one_in(4) ? any_range() : resident_range();
    in_batch = true;
    for (int readers = 2 + below(5); readers > 0; readers--) {
        sum_range(range.buffer->references > 0 ? part_of(range) : range);
    }
    in_batch = false;
}

static void many_adders(void)
{
    range_t range = resident_range();
    in_batch = true;
    for (int adders = 2 + below(4); adders > 0; adders--) {
        add_to_range(part_of(range));
    }
    in_batch = false;
}

/* Neighbouring parts of one mapped section are written, read and updated at once. */
static void disjoint_parts(void)
{
    range_t all = usable(resident_range().buffer);
    int parts = 2 + below(5);
    in_batch = true;
    for (int i = 0; i < parts; i++) {
        int start = all.length * i / parts, end = all.length * (i + 1) / parts;
        range_t part = {all.buffer, all.start + start, end - start};
        if (part.length == 0) {
            continue;
        }
        switch (below(6)) {
        case 0:
            in_batch = one_in(2);
            update_range(part, one_in(2) ? TO : FROM);
            in_batch = true;
            break;
        case 1:
            sum_range(part);
            break;
        case 2:
            fill_range(part);
            break;
        default:
            blend_ranges(part, part_of(part));
        }
    }
    in_batch = false;
}

/* Attached pointers */

static bool is_valid(referent_t referent)
{
    return referent.range.buffer != NULL &&
           referent.range.buffer->generation == referent.generation;
}

/* The reference that this adds is later dropped by some exit_data(). */
static void attach(referent_t *referent)
{
    range_t range = one_in(4) ? any_range() : resident_range();
    link_t *link = &host_link;
    unsigned **table = host_table;
    touch(referent, 0, 1, WRITE);
    touch_enter(range, TO);
    if (referent == &pointers.link_in) {
        begin_now("attach link.in", range);
        link->in = address_of(range);
#pragma omp target enter data device(chosen_device) map(to : link -> in[0 : range.length])
    } else if (referent == &pointers.link_out) {
        begin_now("attach link.out", range);
        link->out = address_of(range);
#pragma omp target enter data device(chosen_device) map(to : link -> out[0 : range.length])
    } else if (referent == &pointers.global) {
        begin_now("attach global_pointer", range);
        global_pointer = address_of(range);
#pragma omp target enter data device(chosen_device) map(to : global_pointer[0 : range.length])
    } else {
        long row = referent - pointers.table;
        begin_now("attach a row of the table", range);
        table[row] = address_of(range);
#pragma omp target enter data device(chosen_device) map(to : table[row][0 : range.length])
    }
    model_enter(range, TO);
    *referent = (referent_t){range, range.buffer->generation};
}

static void attach_at_times(referent_t *referent)
{
    if (!is_valid(*referent) || one_in(8)) {
        attach(referent);
    }
}

static range_t follow(referent_t *referent, use_t use)
{
    touch(referent, 0, 1, READ);
    touch_device(referent->range, use);
    return referent->range;
}

static void blend_through_link(void)
{
    attach_at_times(&pointers.link_in);
    attach_at_times(&pointers.link_out);
    range_t target = follow(&pointers.link_out, WRITE), source = follow(&pointers.link_in, READ);
    link_t *link = &host_link;
    int length = target.length, in_length = source.length;
    begin("blend through the link", target, source);
    CONSTRUCT(target, blend(3, link->out, length, link->in, in_length, link->salt))
    model_blend(3, target, source, pointers.link_salt);
}

/* Copying the whole struct leaves the pointers of either side as they are. */
static void update_link(void)
{
    link_t *link = &host_link;
    touch(&pointers.link_in, 0, 1, WRITE);
    touch(&pointers.link_out, 0, 1, WRITE);
    begin_now("update the link", no_range);
    link->salt = draw();
    if (one_in(2)) {
#pragma omp target update device(chosen_device) to(link[0 : 1])
        pointers.link_salt = link->salt;
    } else {
        link_t before = *link;
#pragma omp target update device(chosen_device) from(link[0 : 1])
        compare(link->salt, pointers.link_salt, "the salt of link ", 0, 0);
        // Stock LLVM restores an old host pointer if a new pointee got the old device address.
        if (chosen_device != 0) {
            compare(link->in == before.in && link->out == before.out, true, "the pointers of link ",
                    0, 0);
        }
    }
}

static void blend_through_table(void)
{
    int out_row = below(TABLE_LENGTH), in_row = below(TABLE_LENGTH);
    attach_at_times(&pointers.table[out_row]);
    attach_at_times(&pointers.table[in_row]);
    range_t target = follow(&pointers.table[out_row], WRITE);
    range_t source = follow(&pointers.table[in_row], READ);
    unsigned **table = host_table, salt = draw();
    int length = target.length, in_length = source.length;
    begin("blend through the table", target, source);
    CONSTRUCT(target, blend(3, table[out_row], length, table[in_row], in_length, salt))
    model_blend(3, target, source, salt);
}

/* Device variables, by name. The other operations reach them through pointers. */

static void read_globals(void)
{
    range_t target = resident_range();
    unsigned *out = address_of(target);
    int length = target.length;
    touch_device(target, WRITE);
    touch_device(whole(array_buffer), READ);
    touch_device(whole(scalar_buffer), READ);
    begin("blend from the globals", target, no_range);
    CONSTRUCT(target, blend(0, out, length, global_array, GLOBAL_LENGTH, global_scalar))
    model_blend(0, target, whole(array_buffer), scalar_buffer->device[0]);
}

static void write_globals(void)
{
    range_t target = part_of(whole(one_in(3) ? scalar_buffer : array_buffer));
    range_t source = resident_range();
    unsigned *in = address_of(source);
    int start = target.start, length = target.length, in_length = source.length;
    touch_device(target, WRITE);
    touch_device(source, READ);
    begin("blend into a global", target, source);
    if (target.buffer == scalar_buffer) {
        CONSTRUCT(target, global_scalar = *in + 1)
    } else {
        CONSTRUCT(target, blend(0, global_array + start, length, in, in_length, 1))
    }
    model_blend(0, target, source, 1);
}

static void use_global_pointer(void)
{
    attach_at_times(&pointers.global);
    bool writes = one_in(2);
    range_t pointee = follow(&pointers.global, writes ? WRITE : READ), other = resident_range();
    unsigned *data = address_of(other);
    int length = pointee.length, other_length = other.length;
    touch_device(other, writes ? READ : WRITE);
    if (writes) {
        begin("blend into global_pointer", pointee, other);
        CONSTRUCT(target, blend(3, global_pointer, length, data, other_length, 2))
        model_blend(3, pointee, other, 2);
    } else {
        begin("blend from global_pointer", other, pointee);
        CONSTRUCT(target, blend(3, data, other_length, global_pointer, length, 2))
        model_blend(3, other, pointee, 2);
    }
}

/* Device addresses that escape */

static void use_device_pointer(range_t range)
{
    unsigned *out = address_of(range);
    int length = range.length;
    touch_device(range, WRITE);
    begin_now("use_device_ptr", range);
#pragma omp target data device(chosen_device) use_device_ptr(out)
#pragma omp target device(chosen_device) is_device_ptr(out)
    blend(3, out, length, out, length, 5);
    model_blend(3, range, range, 5);
}

static void copy_by_address(range_t range)
{
    int direction = one_in(2) ? TO : FROM, host = omp_get_initial_device();
    touch_copy(range, direction);
    begin_now(direction == TO ? "omp_target_memcpy to" : "omp_target_memcpy from", range);
    unsigned *here = address_of(range), *there = omp_get_mapped_ptr(here, chosen_device);
    size_t bytes = range.length * sizeof *here;
    EXPECT((direction == TO
                ? omp_target_memcpy(there, here, bytes, 0, 0, chosen_device, host)
                : omp_target_memcpy(here, there, bytes, 0, 0, host, chosen_device)) == 0);
    model_copy(range, direction);
}

static void store_pointer(range_t range)
{
    unsigned **stash = &host_stash, *data = address_of(range);
    touch(&pointers.stash, 0, 1, WRITE);
    touch_mapping(range, READ);
    begin("store a pointer", range, no_range);
    CONSTRUCT(target, *stash = data)
    pointers.stash = (referent_t){range, range.buffer->generation};
}

static void follow_stored_pointer(void)
{
    range_t range = follow(&pointers.stash, WRITE);
    unsigned **stash = &host_stash;
    int length = range.length;
    begin("follow the stored pointer", range, no_range);
    CONSTRUCT(target, blend(3, *stash, length, *stash, length, 7))
    model_blend(3, range, range, 7);
}

static void use_pinned(void)
{
    range_t range = part_of(usable(pinned));
    if (is_valid(pointers.stash) && !one_in(3)) {
        follow_stored_pointer();
    } else if (one_in(2)) {
        store_pointer(range);
    } else if (one_in(2)) {
        use_device_pointer(range);
    } else {
        copy_by_address(range);
    }
}

/* A global would stay pinned for good. */
static void pin(void)
{
    buffer_t *buffer = resident_range().buffer;
    if (pinned == NULL && !buffer->is_global) {
        settle();
        pinned = buffer;
        steps_until_unpinned = PINNED_STEPS;
        begin_now("map the stash", no_range);
#pragma omp target enter data device(chosen_device) map(to : host_stash)
    }
}

static void retire(buffer_t *buffer)
{
    update_range(usable(buffer), FROM);
    exit_range(usable(buffer), DELETE);
}

static void unpin(void)
{
    retire(pinned);
    settle();
#pragma omp target exit data device(chosen_device) map(delete : host_stash)
    pinned = NULL;
}

/* Programs */

static void take_step(void)
{
    static const struct {
        void (*run)(void);
        int weight;
    } operations[] = {
        {enter_data, 10},
        {exit_data, 12},
        {update, 12},
        {write_on_host, 5},
        {ask_presence, 1},
        {settle, 1},
        {fill, 5},
        {sum, 5},
        {blend_without_clauses, 10},
        {blend_with_clauses, 12},
        {many_readers, 4},
        {many_adders, 2},
        {disjoint_parts, 5},
        {blend_through_link, 5},
        {update_link, 1},
        {blend_through_table, 3},
        {read_globals, 3},
        {write_globals, 2},
        {use_global_pointer, 3},
        {pin, 1},
    };
    int total = 0, choice = 0;
    for (int i = 0; i < COUNT(operations); i++) {
        total += operations[i].weight;
    }
    for (int rest = below(total); rest >= operations[choice].weight; choice++) {
        rest -= operations[choice].weight;
    }
    operations[choice].run();

    if (pinned != NULL && (pinned->references == 0 || steps_until_unpinned-- == 0)) {
        unpin();
    } else if (pinned != NULL) {
        use_pinned();
    }
}

static void add_buffer(unsigned *data, int length, bool is_global)
{
    cell_t *cells = calloc(2L * length, sizeof *cells);
    EXPECT(cells != NULL);
    buffer_t *buffer = &buffers[buffer_count++];
    *buffer = (buffer_t){.data = data,
                         .length = length,
                         .host = cells,
                         .device = cells + length,
                         .references = is_global,
                         .mapped_length = length,
                         .is_global = is_global};
    write_range_on_host(whole(buffer));
    if (is_global) {
        update_range(whole(buffer), TO);
    }
}

/* The buffers adjoin, in an order and at an alignment that depend on the seed. */
static void add_buffers(void)
{
    static unsigned pool[60000];
    int lengths[] = {1, 7, 64, 65, 500, 1024, 1025, 5000, 20000, 30000};
    add_buffer(global_array, GLOBAL_LENGTH, true);
    add_buffer(&global_scalar, 1, true);
    unsigned *next = pool + below(1024);
    for (int left = COUNT(lengths); left > 0; left--) {
        int *length = &lengths[below(left)];
        add_buffer(next, *length, false);
        next += *length;
        *length = lengths[left - 1];
    }
}

static void run_program(int seed, int steps)
{
    random_state = (uint64_t)seed << 16 | launcher_rank();
    history.seed = seed;
    history.logged = 0;
    add_buffers();
    host_link = (link_t){.salt = draw()};
    pointers = (pointers_t){.link_salt = host_link.salt};
#pragma omp target enter data device(chosen_device) map(to : host_link, host_table)

    for (history.step = 0; history.step < steps; history.step++) {
        take_step();
    }

    if (pinned != NULL) {
        unpin();
    }
    for (int i = 0; i < buffer_count; i++) {
        retire(&buffers[i]);
    }
    settle();
#pragma omp target exit data device(chosen_device) map(delete : host_link, host_table)
    while (buffer_count > 0) {
        free(buffers[--buffer_count].host);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 4);
#ifndef DEVICE
    // The first construct decides where pinned data lives, and draw_device() counts on this one.
#pragma omp target update device(TARGETDART_ANY) to(global_scalar)
#endif
    for (int seed = atoi(argv[1]); seed <= atoi(argv[2]); seed++) {
        run_program(seed, atoi(argv[3]));
    }
    EXPECT(cells_compared > 10 * cells_undefined);
    printf("all programs held: %ld cells compared, %ld undefined\n", cells_compared,
           cells_undefined);
}
