// RUN: %unit/directory
#include "data/directory.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

enum { HOLDERS = 4, MOST_BYTES = 1500, FIRST = 4096 };

/* The model: each write gives its bytes a value that none has had before. */
typedef struct {
    td_holder_t holder;
    unsigned values[MOST_BYTES];
    /* A copy that has left its sources, and has not arrived. */
    td_plan_t plan;
    uint64_t version;
    unsigned carried[MOST_BYTES];
} place_t;

static struct {
    td_directory_t directory;
    size_t size;
    place_t places[HOLDERS];
    unsigned latest[MOST_BYTES], last_value;
    bool is_exact; /* no holder has ever been fragmented */
} world;

static td_interval_t byte_at(size_t index)
{
    return (td_interval_t){FIRST + index, FIRST + index + 1};
}

static bool is_current(const place_t *place, size_t index)
{
    return place->values[index] == world.latest[index];
}

static void begin(size_t size)
{
    memset(&world, 0, sizeof world);
    world.size = size;
    world.is_exact = true;
    world.directory = td_directory_over((td_interval_t){FIRST, FIRST + size});
    for (int i = 0; i < HOLDERS; i++) {
        world.places[i].holder.location = (3 * i) % HOLDERS;
        td_directory_add(&world.directory, &world.places[i].holder);
    }
}

static void end(void)
{
    for (int i = 0; i < HOLDERS; i++) {
        td_directory_remove(&world.directory, &world.places[i].holder);
        free(world.places[i].plan.items);
    }
    assert_null(world.directory.holders);
}

static void check_holder(const place_t *place)
{
    size_t missing = 0;
    for (size_t i = 0; i < world.size; i++) {
        bool has = td_holder_has(&place->holder, byte_at(i));
        assert_true(has ? is_current(place, i) : !world.is_exact || !is_current(place, i));
        missing += !has;
    }
    assert_int_equal(place->holder.missing, missing);
    assert_in_range(place->holder.gap_count, 0, 2 * td_directory_limit(&world.directory));
}

/* A plan takes each byte from the best holder that has it, and none that its target has. */
static void send(place_t *place)
{
    place->version = world.directory.version;
    uintptr_t last_end = 0;
    for (const td_copy_t *copy = place->plan.items; copy < place->plan.items + place->plan.count;
         copy++) {
        assert_true(last_end <= copy->span.begin && copy->span.begin < copy->span.end);
        last_end = copy->span.end;
        for (size_t i = copy->span.begin - FIRST; i < copy->span.end - FIRST; i++) {
            const td_holder_t *best = world.directory.holders;
            while (!td_holder_has(best, byte_at(i))) {
                best = best->next;
            }
            assert_ptr_equal(copy->source, best);
            assert_false(td_holder_has(&place->holder, byte_at(i)));
            place->carried[i] = ((const place_t *)best)->values[i];
        }
    }
}

static void arrive(place_t *place)
{
    for (size_t i = 0; i < place->plan.count; i++) {
        td_interval_t span = place->plan.items[i].span;
        memcpy(&place->values[span.begin - FIRST], &place->carried[span.begin - FIRST],
               td_interval_size(span) * sizeof *place->values);
        td_directory_complete(&place->holder, span, place->version);
    }
    place->plan.count = 0;
}

static void use(place_t *place, td_interval_t span, td_mode_t mode)
{
    for (size_t i = span.begin - FIRST; i < span.end - FIRST; i++) {
        assert_true(mode == TD_OVERWRITE || is_current(place, i));
        if (mode != TD_READ) {
            place->values[i] = world.latest[i] = ++world.last_value;
        }
    }
}

static void act(size_t longest)
{
    place_t *place = &world.places[random_below(HOLDERS)];
    size_t first = random_below(world.size), rest = world.size - first,
           extra = random_below(longest);
    td_interval_t span = {FIRST + first, FIRST + first + 1 + (extra < rest ? extra : rest - 1)};
    td_mode_t mode = (td_mode_t)(1 + random_below(3));
    arrive(place);
    for (int i = 0; i < HOLDERS; i++) {
        world.is_exact &=
            world.places[i].holder.gap_count + 2 < td_directory_limit(&world.directory);
    }
    while (!td_directory_acquire(&world.directory, &place->holder, span, mode, &place->plan)) {
        assert_true(place->plan.count > 0);
        assert_true(!world.is_exact || (mode != TD_OVERWRITE &&
                                        td_interval_contains(span, place->plan.items[0].span)));
        send(place);
        if (random_below(3) == 0) {
            return; /* others may write before it arrives */
        }
        arrive(place);
    }
    use(place, span, mode);
}

static void run(size_t size, size_t longest, int steps)
{
    begin(size);
    for (int step = 0; step < steps; step++) {
        act(longest);
        check_holder(&world.places[random_below(HOLDERS)]);
    }
    end();
}

TEST(it_knows_exactly_who_has_each_byte)
{
    for (int trial = 0; trial < 200; trial++) {
        run(1 + random_below(60), 1 + random_below(60), 300);
        assert_true(world.is_exact);
    }
}

TEST(fragments_are_bounded_and_no_byte_is_lost)
{
    for (int trial = 0; trial < 5; trial++) {
        run(MOST_BYTES, 1 + trial, 3000);
        assert_false(world.is_exact);
    }
}

TEST(the_same_rows_step_after_step_leave_no_more_gaps)
{
    begin(MOST_BYTES);
    place_t *host = &world.places[0], *other = &world.places[1];
    td_directory_write(&world.directory, &other->holder, world.directory.span);
    for (int step = 0; step < 1000; step++) {
        td_directory_write(&world.directory, &host->holder, (td_interval_t){FIRST, FIRST + 8});
        td_directory_write(&world.directory, &host->holder, byte_at(100));
        assert_int_equal(other->holder.gap_count, 2);
        assert_int_equal(other->holder.missing, 9);
    }
    end();
}

TEST(bytes_that_arrive_count_however_many_gaps_there_are)
{
    begin(MOST_BYTES);
    td_holder_t *host = &world.places[0].holder, *sharer = &world.places[2].holder;
    td_directory_write(&world.directory, &world.places[1].holder, world.directory.span);
    for (size_t i = 1; i < MOST_BYTES; i += 2) {
        td_directory_complete(host, byte_at(i), world.directory.version);
        td_directory_mention(&world.directory, sharer, byte_at(i), world.directory.version);
        assert_true(td_holder_has(host, byte_at(i)));
    }
    assert_int_equal(sharer->gap_count, td_directory_limit(&world.directory));
    end();
}

RUN_TESTS(cmocka_unit_test(bytes_that_arrive_count_however_many_gaps_there_are),
          cmocka_unit_test(it_knows_exactly_who_has_each_byte),
          cmocka_unit_test(fragments_are_bounded_and_no_byte_is_lost),
          cmocka_unit_test(the_same_rows_step_after_step_leave_no_more_gaps))
