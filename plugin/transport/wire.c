#include "transport/wire.h"

#include "support/log.h"

#include <math.h>
#include <string.h>

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

void td_wire_put(td_writer_t *writer, const void *item, size_t size)
{
    if (size == 0) {
        return;
    }
    size_t begin = writer->size, end = begin + padded(size);
    if (end > writer->capacity) {
        writer->capacity = 2 * end + 256;
        writer->bytes = td_reallocate(writer->bytes, writer->capacity);
    }
    memset(writer->bytes + end - 8, 0, 8);
    writer->size = end;
    memcpy(writer->bytes + begin, item, size);
}

const void *td_wire_get(td_reader_t *reader, size_t size)
{
    size_t left = reader->end - reader->next;
    if (size > left || padded(size) > left) {
        return NULL;
    }
    const void *item = reader->next;
    reader->next += padded(size);
    return item;
}

static td_time_t clamp_time(td_time_t time)
{
    return time < 0 ? 0 : time < TD_LONGEST_TIME ? time : TD_LONGEST_TIME;
}

/* What is not a number counts as the least. */
static float clamp_ratio(float ratio, float least)
{
    return fminf(fmaxf(ratio, least), 1e6F);
}

static uint64_t clamp_count(uint64_t count)
{
    return count < UINT32_MAX ? count : UINT32_MAX;
}

bool td_wire_get_header(td_reader_t *reader, td_header_t *header_p)
{
    const td_header_t *header = td_wire_get(reader, sizeof *header);
    if (header == NULL) {
        return false;
    }
    td_outlook_t told = header->outlook;
    *header_p =
        (td_header_t){.load = {clamp_count(header->load.backlog), clamp_count(header->load.window)},
                      .outlook = {.backlog = clamp_time(told.backlog),
                                  .surplus = clamp_time(told.surplus),
                                  .horizon = clamp_time(told.horizon),
                                  .work = clamp_time(told.work),
                                  .width = clamp_ratio(told.width, 1),
                                  .byte_time = clamp_ratio(told.byte_time, 0),
                                  .pace = told.pace > 0 ? clamp_ratio(told.pace, 1e-6F) : 0}};
    return true;
}

static bool is_in_range(const td_record_t *record, uint64_t ranks)
{
    switch (record->kind) {
    case TD_RECORD_REFUSE:
        return record->value <= TD_REFUSED_CODE;
    case TD_RECORD_RESULT:
        return (uint32_t)record->value < TD_STATUS_COUNT && record->value >> 32 < TD_MAX_DEVICES;
    case TD_RECORD_FETCH:
        return record->value <= UINT32_MAX;
    case TD_RECORD_HINT:
        return record->subject < ranks && record->value <= ranks;
    case TD_RECORD_PING:
        return record->subject <= TD_LARGEST_PING && record->value <= TD_PING_ANSWER;
    default:
        return record->kind < TD_RECORD_KINDS;
    }
}

const td_record_t *td_wire_get_record(td_reader_t *reader, int ranks)
{
    const td_record_t *record = td_wire_get(reader, sizeof *record);
    return record != NULL && is_in_range(record, ranks) ? record : NULL;
}

void td_wire_put_offer(td_writer_t *writer, td_kernel_id_t kernel, const td_task_t *task,
                       const td_manifest_t *manifest, td_terms_t terms, bool may_use_shm)
{
    const td_binding_t *data = task->data;
    td_wire_task_t head;
    memset(&head, 0, sizeof head);
    head.kernel = kernel;
    head.launch = task->launch;
    head.count = data->count;
    head.count.pieces = manifest->outputs.count;
    head.input_count = manifest->inputs.count;
    head.terms = terms;
    head.may_use_shm = may_use_shm;
    head.affinity = task->affinity;
    head.may_return = terms.time > 0 && task->returns < TD_MOST_RETURNS;
    td_wire_put(writer, &head, sizeof head);
    td_wire_put(writer, manifest->descriptors, head.count.buffers * sizeof *manifest->descriptors);
    td_wire_put(writer, data->parameters, head.count.parameters * sizeof *data->parameters);
    td_wire_put(writer, data->pointers, head.count.pointers * sizeof *data->pointers);
    td_wire_put(writer, manifest->inputs.items, head.input_count * sizeof(td_piece_t));
    td_wire_put(writer, manifest->outputs.items, head.count.pieces * sizeof(td_piece_t));
    td_wire_put(writer, data->regions, head.count.regions * sizeof *data->regions);
    for (size_t i = 0; i < head.input_count; i++) {
        td_piece_t piece = manifest->inputs.items[i];
        if (td_wire_is_inline(manifest->descriptors, piece, head.input_count)) {
            td_wire_put(writer, manifest->sources[piece.begin.buffer].bytes + piece.begin.offset,
                        piece.size);
        }
    }
}

static bool is_value(const td_offer_t *offer, td_value_t value)
{
    return value.buffer == TD_NO_BUFFER || value.buffer < offer->task->count.buffers;
}

static bool is_inside(const td_offer_t *offer, td_value_t begin, uint64_t size)
{
    if (begin.buffer >= offer->task->count.buffers) {
        return false;
    }
    const td_descriptor_t *buffer = &offer->buffers[begin.buffer];
    return size > 0 && begin.offset <= buffer->size && size <= buffer->size - begin.offset;
}

static bool is_region(const td_offer_t *offer, size_t index)
{
    td_region_t region = offer->regions[index], last = offer->regions[index - (index > 0)];
    if (region.buffer >= offer->task->count.buffers ||
        !offer->buffers[region.buffer].has_footprint) {
        return false;
    }
    td_value_t begin = {region.buffer, region.span.begin - offer->buffers[region.buffer].address};
    return is_inside(offer, begin, td_interval_size(region.span)) &&
           (index == 0 || last.buffer < region.buffer ||
            (last.buffer == region.buffer && last.span.end <= region.span.begin));
}

static bool are_answers(const td_answers_t *answers)
{
    int32_t fewest = answers->questions != 0;
    return answers->threads >= fewest && answers->threads <= INT16_MAX &&
           answers->default_teams >= 0 && answers->icvs.levels >= 0;
}

static bool is_shard(const td_shard_t *shard)
{
    return shard->iterations == 0 ||
           (shard->grain > 0 && shard->grains == (shard->iterations - 1) / shard->grain + 1 &&
            shard->first <= shard->grains && shard->count <= shard->grains - shard->first);
}

static bool is_consistent(const td_offer_t *offer)
{
    td_binding_counts_t count = offer->task->count;
    bool valid = offer->task->affinity < TD_AFFINITIES &&
                 are_answers(&offer->task->launch.answers) && is_shard(&offer->task->launch.shard);
    for (size_t i = 0; i < count.parameters; i++) {
        valid &= is_value(offer, offer->parameters[i]);
    }
    for (size_t i = 0; i < count.pointers; i++) {
        td_value_t slot = offer->pointers[i].slot;
        valid &= is_inside(offer, slot, sizeof(void *)) && offer->buffers[slot.buffer].id == 0 &&
                 is_value(offer, offer->pointers[i].target);
    }
    for (size_t i = 0; i < count.pieces; i++) {
        valid &= is_inside(offer, offer->outputs[i].begin, offer->outputs[i].size);
    }
    for (size_t i = 0; i < count.regions; i++) {
        valid = valid && is_region(offer, i);
    }
    for (const td_descriptor_t *at = offer->buffers; at < offer->buffers + count.buffers; at++) {
        valid &= at->size >> 47 == 0 && at->address >> 62 == 0 &&
                 (at->id == 0 || (at->size > 0 && at->version > 0));
    }
    return valid;
}

static bool skip_inputs(const td_offer_t *offer, td_reader_t *reader)
{
    for (size_t i = 0; i < offer->task->input_count; i++) {
        td_piece_t piece = offer->inputs[i];
        if (!is_inside(offer, piece.begin, piece.size) ||
            (i > 0 && piece.begin.buffer < offer->inputs[i - 1].begin.buffer) ||
            (td_wire_is_inline(offer->buffers, piece, offer->task->input_count) &&
             td_wire_get(reader, piece.size) == NULL)) {
            return false;
        }
    }
    return true;
}

td_status_t td_wire_get_offer(td_reader_t *reader, td_offer_t *offer_p)
{
    td_offer_t offer = {.task = td_wire_get(reader, sizeof *offer.task)};
    if (offer.task == NULL) {
        return TD_ERR_INVALID;
    }
    td_binding_counts_t count = offer.task->count;
    if ((count.buffers | count.parameters | count.pointers) >= TD_MOST_ITEMS) {
        return TD_ERR_INVALID;
    }
    offer.buffers = td_wire_get(reader, count.buffers * sizeof *offer.buffers);
    offer.parameters = td_wire_get(reader, count.parameters * sizeof *offer.parameters);
    offer.pointers = td_wire_get(reader, count.pointers * sizeof *offer.pointers);
    offer.inputs = td_wire_get(reader, offer.task->input_count * sizeof *offer.inputs);
    offer.outputs = td_wire_get(reader, count.pieces * sizeof *offer.outputs);
    offer.regions = td_wire_get(reader, count.regions * sizeof *offer.regions);
    offer.contents = *reader;
    if (offer.buffers == NULL || offer.parameters == NULL || offer.pointers == NULL ||
        offer.inputs == NULL || offer.outputs == NULL || offer.regions == NULL ||
        !skip_inputs(&offer, reader) || !is_consistent(&offer)) {
        return TD_ERR_INVALID;
    }
    offer.terms = offer.task->terms;
    offer.terms.time = clamp_time(offer.terms.time);
    offer.terms.batch = clamp_time(offer.terms.batch);
    *offer_p = offer;
    return TD_OK;
}
