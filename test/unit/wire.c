// RUN: %unit/wire
#include "transport/wire.h"
#include "unit.h"

#include <stdlib.h>

static char small[5] = "abcd", large[(32 << 10) + 1] = "01234567";

/* The third buffer is a replica, of which a small and a large part are new. */
static td_writer_t write_offer(void)
{
    td_binding_t *data = td_binding_allocate((td_binding_counts_t){3, 2, 1, 0, 2});
    td_descriptor_t descriptors[] = {
        {.size = sizeof large},
        {.size = sizeof small},
        {.size = sizeof large, .id = 5, .incarnation = 2, .version = 4, .has_footprint = 1}};
    td_source_buffer_t sources[] = {{.bytes = large}, {.bytes = small}, {.bytes = large}};
    td_piece_t inputs[] = {
        {{0, 0}, sizeof large}, {{1, 0}, sizeof small}, {{2, 3}, 8192}, {{2, 0}, sizeof large}};
    td_piece_t output = {{0, 1}, TD_LARGEST_UNKEPT};
    td_manifest_t manifest = {1, 3, descriptors, sources, {inputs, 4, 4}, {&output, 1, 1}};
    data->parameters[0] = (td_value_t){TD_NO_BUFFER, 42};
    data->parameters[1] = (td_value_t){1, -8};
    data->pointers[0] = (td_pointer_t){{0, 16}, {1, 0}, 7, false};
    data->regions[0] = (td_region_t){{0, 100}, 2, false};
    data->regions[1] = (td_region_t){{100, 9000}, 2, true};
    td_task_t task = {.launch = {.trip_count = 1000}, .data = data, .affinity = TD_AFFINITY_CPU};
    td_writer_t writer = {0};
    td_wire_put_offer(&writer, (td_kernel_id_t){11, 12}, &task, &manifest, (td_terms_t){0}, false);
    free(data);
    return writer;
}

TEST(an_offer_arrives_whole)
{
    td_writer_t writer = write_offer();
    td_reader_t reader = {writer.bytes, writer.bytes + writer.size};
    td_offer_t offer;
    assert_int_equal(td_wire_get_offer(&reader, &offer), TD_OK);
    assert_ptr_equal(reader.next, reader.end);
    assert_true(offer.task->kernel.module == 11 && offer.task->kernel.offset == 12);
    assert_true(offer.task->launch.trip_count == 1000 && offer.task->affinity == TD_AFFINITY_CPU);
    assert_true(offer.parameters[0].offset == 42 && offer.pointers[0].host_value == 7);
    assert_true(offer.buffers[0].size == sizeof large &&
                offer.outputs[0].size == TD_LARGEST_UNKEPT);
    assert_true(offer.regions[1].span.end == 9000 && offer.regions[1].is_written);
    assert_string_equal(td_wire_get(&offer.contents, sizeof small), small);
    assert_string_equal(td_wire_get(&offer.contents, 8192), "34567");
    assert_ptr_equal(offer.contents.next, reader.end);
    free(writer.bytes);
}

TEST(a_cut_off_offer_is_rejected)
{
    td_writer_t writer = write_offer();
    for (size_t size = 0; size < writer.size; size++) {
        td_offer_t offer;
        assert_int_equal(
            td_wire_get_offer(&(td_reader_t){writer.bytes, writer.bytes + size}, &offer),
            TD_ERR_INVALID);
    }
    free(writer.bytes);
}

TEST(a_damaged_offer_never_writes_outside_its_buffers)
{
    int rejected = 0;
    for (int trial = 0; trial < 20000; trial++) {
        td_writer_t writer = write_offer();
        writer.bytes[random_below(writer.size - 8192)] = (char)random_below(256);
        td_offer_t offer;
        bool is_valid = td_wire_get_offer(&(td_reader_t){writer.bytes, writer.bytes + writer.size},
                                          &offer) == TD_OK;
        for (size_t i = 0; is_valid && i < offer.task->input_count + offer.task->count.pieces;
             i++) {
            td_piece_t piece = offer.inputs[i]; /* which the outputs follow */
            assert_true(piece.begin.buffer < offer.task->count.buffers);
            assert_true(piece.begin.offset + piece.size <= offer.buffers[piece.begin.buffer].size);
        }
        for (size_t i = 0; is_valid && i < offer.task->count.regions; i++) {
            const td_descriptor_t *buffer = &offer.buffers[offer.regions[i].buffer];
            assert_true(td_interval_contains(td_interval_at((void *)buffer->address, buffer->size),
                                             offer.regions[i].span));
        }
        rejected += !is_valid;
        free(writer.bytes);
    }
    assert_true(rejected > 0);
}

RUN_TESTS(cmocka_unit_test(an_offer_arrives_whole), cmocka_unit_test(a_cut_off_offer_is_rejected),
          cmocka_unit_test(a_damaged_offer_never_writes_outside_its_buffers))
