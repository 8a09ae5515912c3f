// Whatever 1,000 ranks send, in any order and with damage, pj_dump reads the trace. It also does if
// the file ends at any page, as it can when its writer is killed.
// RUN: env TRACE=%t.paje %unit/trace_paje
// RUN: pj_dump %t.paje | grep -c '^Container, targetDART, Rank' | grep -x 1000
// RUN: pages=$(($(wc -c < %t.paje) / 4096))
// RUN: for page in 1 2 3 $(seq 4 $((pages / 8)) $pages); do head -c $((page * 4096)) %t.paje > %t.cut && pj_dump -q %t.cut || exit; done
//
// The manual's example has the same head.
// RUN: sed -n '/^```paje/,/^```$/{/^```/d;p}' %source/docs/trace-format.md > %t.example
// RUN: pj_dump -q %t.example
// RUN: diff <(sed '/"targetDART"/q' %t.example) <(sed '/^ *$/d; /"targetDART"/q' %t.paje)
#include "analysis/loop.h"
#include "analysis/stay.h"
#include "data/memory.h"
#include "trace/file.h"
#include "trace/paje.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 1000, BATCHES = 400, EVENTS = 20, PAGE = 4096 };

static td_bytes_t text;

static void keep(const char *lines, size_t size)
{
    memcpy(td_bytes_extend(&text, size), lines, size);
}

static const char *random_text(void)
{
    static char longest[TD_LONGEST_TRACE_TEXT + 2];
    memset(longest, '"', sizeof longest - 1);
    const char *const texts[] = {"",   "a b", "#", "%EventDef\n", "\"",
                                 "\\", "K,0", "-", "r1",          longest};
    return texts[random_below(sizeof texts / sizeof *texts)];
}

static td_event_t random_event(void)
{
    td_time_t time = (td_time_t)random_below(1000) * TD_MILLISECOND - 100 * TD_MILLISECOND;
    td_event_t event = {.kind = random_below(TD_EVENT_KINDS),
                        .track = {(int16_t)random_below(2), random_below(2)},
                        .time = time,
                        .texts = {random_text(), random_text(), random_text(), random_text()}};
    if (event.kind == TD_EVENT_DEVICE) {
        event.device.kind = event.track.device == TD_CPU ? TD_KIND_CPU : TD_KIND_GPU;
        event.device.threads = 1 + random_below(2);
    } else if (event.kind == TD_EVENT_LINK) {
        event.link.kind = random_below(TD_LINKS);
        event.link.from = (int32_t)random_below(RANKS);
        event.link.began = (td_time_t)random_below(TD_SECOND);
    } else if (event.kind == TD_EVENT_STAY) {
        event.stay.reason = 1 + random_below(TD_STAY_REASONS - 1);
    } else if (event.kind == TD_EVENT_WHOLE) {
        event.stay.reason = TD_WHOLE_NO_LOOP + random_below(TD_WHOLE_ALONE - TD_WHOLE_NO_LOOP);
    } else if (event.kind == TD_EVENT_LOAN) {
        event.track.device = TD_CPU;
        event.loan.borrower = (int64_t)random_below(RANKS);
        event.loan.length = (td_time_t)random_below(TD_SECOND);
    } else if (event.kind == TD_EVENT_CALL_BEGIN || event.kind == TD_EVENT_CALL_END) {
        event.track.device = (int16_t)(event.track.device - 1);
    }
    return event;
}

static void add_random_batch(td_paje_t *paje, bool is_damaged)
{
    td_bytes_t records = {0};
    for (int i = 0; i < EVENTS; i++) {
        td_event_t event = random_event();
        td_record_put(&records, &event);
    }
    for (int i = 0; is_damaged && i < 8; i++) {
        ((unsigned char *)records.bytes)[random_below(records.size)] ^= 1U << random_below(3);
    }
    int rank = (int)random_below(random_below(2) ? 4 : RANKS);
    td_status_t status = td_paje_add_batch(paje, rank, records.bytes, records.size);
    assert_true(is_damaged || status == TD_OK);
    free(records.bytes);
}

TEST(no_line_crosses_a_page)
{
    const char *path = getenv("TRACE");
    assert_int_equal(td_file_open(path), TD_OK);
    assert_true(td_file_claim());
    td_paje_t *paje = td_paje_create(td_file_append);
    for (int rank = 0; rank < RANKS; rank++) {
        td_paje_add_rank(paje, random_text());
    }
    for (int batch = 0; batch < BATCHES; batch++) {
        add_random_batch(paje, batch % 2);
        td_file_flush();
    }
    td_paje_finish(paje);
    td_paje_destroy(paje);
    td_file_close();

    FILE *file = fopen(path, "r");
    assert_non_null(file);
    size_t pages = 0;
    for (char page[PAGE]; fread(page, PAGE, 1, file) == 1; pages++) {
        assert_int_equal(page[PAGE - 1], '\n');
    }
    assert_true(pages > 50);
    fclose(file);
}

static void expect_lines(td_paje_t *paje, int rank, td_event_t event, const char *lines)
{
    td_bytes_t records = {0};
    td_record_put(&records, &event);
    text.size = 0;
    assert_int_equal(td_paje_add_batch(paje, rank, records.bytes, records.size), TD_OK);
    td_paje_mark(paje);
    keep("", 1);
    assert_string_equal(text.bytes, lines);
    free(records.bytes);
}

TEST(times_are_put_in_order)
{
    td_paje_t *paje = td_paje_create(keep);
    td_paje_add_rank(paje, "a");
    td_paje_add_rank(paje, "b");
    td_event_t link = {.kind = TD_EVENT_LINK, .time = 2 * TD_SECOND, .link = {0, 0, -5, 8, 64}};
    expect_lines(paje, 1, link,
                 "14 0.000000000 M r1 task r0 0\n15 2.000000000 M r1 task r1 0 8 64\n");
    link.time = TD_SECOND;
    link.link.began = 3 * TD_SECOND;
    expect_lines(paje, 1, link,
                 "14 2.000000000 M r1 task r0 1\n15 2.000000000 M r1 task r1 1 8 64\n");
    expect_lines(paje, 0, (td_event_t){.kind = TD_EVENT_PHASE, .time = 1, .texts = {"p"}},
                 "18 0.000000001 Ph r0 \"p\" 0\n23 2.000000000 Ma j latest\n");
    td_paje_destroy(paje);
}

TEST(a_device_that_changes_is_resized)
{
    td_paje_t *paje = td_paje_create(keep);
    td_paje_add_rank(paje, "a");
    td_event_t cpu = {.kind = TD_EVENT_DEVICE, .device = {TD_KIND_CPU, 8, 8000000}, .texts = {""}};
    expect_lines(paje, 0, cpu,
                 "8 0.000000000 r0d0 D r0 \"rank 0 cpu\" cpu 8 8.000000 \"-\"\n"
                 "5 0.000000000 r0d0t0 E r0d0 \"rank 0 cpu executor 0\"\n");
    expect_lines(paje, 0, cpu, "");
    cpu.time = TD_SECOND;
    cpu.device.threads = 4;
    expect_lines(paje, 0, cpu, "22 1.000000000 Re r0d0 threads 4\n");
    td_paje_destroy(paje);
}

RUN_TESTS(cmocka_unit_test(no_line_crosses_a_page), cmocka_unit_test(times_are_put_in_order),
          cmocka_unit_test(a_device_that_changes_is_resized))
