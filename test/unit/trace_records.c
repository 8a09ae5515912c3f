// RUN: %unit/trace_records
#include "data/memory.h"
#include "trace/buffer.h"
#include "trace/names.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static const td_event_t phase = {.kind = TD_EVENT_PHASE, .time = 5, .number = 7, .texts = {"step"}};

static td_status_t round_trip(td_event_t event)
{
    td_bytes_t records = {0};
    td_record_put(&records, &event);
    td_status_t status = td_record_get(records.bytes, records.size, 4, &event);
    free(records.bytes);
    return status;
}

TEST(a_record_is_read_only_if_it_is_whole)
{
    td_bytes_t records = {0};
    td_event_t event;
    td_record_put(&records, &phase);
    for (size_t size = 0; size < records.size; size++) {
        assert_int_equal(td_record_get(records.bytes, size, 1, &event), TD_ERR_INVALID);
    }
    assert_int_equal(td_record_get(records.bytes, records.size, 1, &event), TD_OK);
    assert_int_equal(event.number, 7);
    assert_string_equal(event.texts[0], "step");
    memset(records.bytes + records.size - 8, 'x', 8);
    assert_int_equal(td_record_get(records.bytes, records.size, 1, &event), TD_ERR_INVALID);
    free(records.bytes);
}

TEST(fields_out_of_range_are_refused)
{
    const td_event_t bad[] = {
        {.kind = TD_EVENT_LINK, .link.from = 4},
        {.kind = TD_EVENT_LINK, .link.kind = TD_LINKS},
        {.kind = TD_EVENT_LINK, .time = INT64_MAX},
        {.kind = TD_EVENT_TASK_BEGIN, .begin.origin = -2, .texts = {""}},
        {.kind = TD_EVENT_TASK_BEGIN, .begin.stay = 200, .texts = {""}},
        {.kind = TD_EVENT_TASK_END, .track.device = TD_NO_DEVICE},
        {.kind = TD_EVENT_CALL_END, .track.device = TD_MAX_DEVICES},
        {.kind = TD_EVENT_DEVICE, .device = {TD_KIND_GPU, 1, 0}, .texts = {""}},
        {.kind = TD_EVENT_STAY, .texts = {"", "", ""}},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(round_trip(bad[i]), TD_ERR_INVALID);
    }
    assert_int_equal(round_trip((td_event_t){.kind = TD_EVENT_LINK, .link.from = 3}), TD_OK);
}

TEST(a_long_text_is_cut_between_characters)
{
    char text[601] = "";
    for (size_t at = 0; at < 600; at += 2) {
        memcpy(text + at, "é", sizeof "é");
    }
    td_bytes_t records = {0};
    td_event_t event = {.kind = TD_EVENT_PHASE, .texts = {text}};
    td_record_put(&records, &event);
    assert_int_equal(td_record_get(records.bytes, records.size, 1, &event), TD_OK);
    assert_int_equal(strlen(event.texts[0]), TD_LONGEST_TRACE_TEXT - 1);
    free(records.bytes);
}

TEST(a_full_buffer_drops_beginnings_but_not_ends)
{
    while (td_buffer_offer(&phase, NULL)) {
    }
    assert_int_equal(td_buffer_size(), TD_TRACE_BUFFER_SIZE);
    assert_int_equal(td_buffer_lost(), 1);
    td_buffer_add(&(td_event_t){.kind = TD_EVENT_CALL_END});
    td_bytes_t records = {0};
    td_buffer_take(&records);
    assert_true(records.size > TD_TRACE_BUFFER_SIZE);
    assert_true(td_buffer_offer(&phase, NULL));
    td_buffer_take(&records);
    free(records.bytes);
}

TEST(only_the_latest_event_can_be_retracted)
{
    td_buffer_place_t first, second;
    td_bytes_t records = {0};
    td_buffer_offer(&phase, &first);
    td_buffer_offer(&phase, &second);
    assert_false(td_buffer_retract(first));
    assert_true(td_buffer_retract(second));
    td_buffer_take(&records);
    assert_int_equal(records.size, first.end - first.begin);
    assert_false(td_buffer_retract(first));
    free(records.bytes);
}

TEST(kernels_are_named_by_function_and_line)
{
    const char *const cases[][2] = {
        {"__omp_offloading_fe00_1a2b_main_l42", "main:42"},
        {"__omp_offloading_fe00_1a2b__fill_l2_cache_l7_1", "_fill_l2_cache:7#1"},
        {"__omp_offloading_fe00_1a2b__Znonsense_l3", "_Znonsense:3"},
        {"other_l3", "other_l3"},
    };
    td_names_init();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *name = td_names_of_kernel(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

RUN_TESTS(cmocka_unit_test(a_record_is_read_only_if_it_is_whole),
          cmocka_unit_test(fields_out_of_range_are_refused),
          cmocka_unit_test(a_long_text_is_cut_between_characters),
          cmocka_unit_test(a_full_buffer_drops_beginnings_but_not_ends),
          cmocka_unit_test(only_the_latest_event_can_be_retracted),
          cmocka_unit_test(kernels_are_named_by_function_and_line))
