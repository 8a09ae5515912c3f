// RUN: %unit/wire
#include "transport/wire.h"
#include "unit.h"

#include <stdlib.h>

static char small[5] = "abcd", large[TD_WIRE_INLINE + 1];

static td_writer_t write_offer(void)
{
    td_binding_t *data = td_binding_allocate((td_binding_counts_t){2, 2, 1, 1}, 0);
    td_descriptor_t descriptors[] = {{(uintptr_t)large, sizeof large, .needs_content = true},
                                     {(uintptr_t)small, sizeof small, .needs_content = true}};
    data->parameters[0] = (td_value_t){TD_NO_BUFFER, 42};
    data->parameters[1] = (td_value_t){1, -8};
    data->pointers[0] = (td_pointer_t){{0, 16}, {1, 0}, 7, false};
    data->pieces[0] = (td_piece_t){{0, 1}, TD_WIRE_INLINE};
    td_task_t task = {.launch = {.trip_count = 1000}, .data = data, .affinity = TD_AFFINITY_CPU};
    td_writer_t writer = {0};
    assert_int_equal(td_wire_put_offer(&writer, (td_kernel_id_t){11, 12}, &task, descriptors,
                                       (td_terms_t){0}, false),
                     sizeof small);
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
    assert_true(offer.buffers[0].size == sizeof large && offer.pieces[0].size == TD_WIRE_INLINE);
    assert_string_equal(td_wire_get(&offer.contents, sizeof small), small);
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
        writer.bytes[random_below(writer.size)] = (char)random_below(256);
        td_offer_t offer;
        bool is_valid = td_wire_get_offer(&(td_reader_t){writer.bytes, writer.bytes + writer.size},
                                          &offer) == TD_OK;
        for (size_t i = 0; is_valid && i < offer.task->count.pieces; i++) {
            td_piece_t piece = offer.pieces[i];
            assert_true(piece.begin.buffer < offer.task->count.buffers);
            assert_true(piece.begin.offset + piece.size <= offer.buffers[piece.begin.buffer].size);
        }
        rejected += !is_valid;
        free(writer.bytes);
    }
    assert_true(rejected > 0);
}

RUN_TESTS(cmocka_unit_test(an_offer_arrives_whole), cmocka_unit_test(a_cut_off_offer_is_rejected),
          cmocka_unit_test(a_damaged_offer_never_writes_outside_its_buffers))
