/* The input is a message from rank 1. What passes the checks is then used: an offer is laid out as
 * a remote task's would be, answers and results go to an outgoing task, and the loads to the
 * predictive policy. */
#include "balancer/agent.h"
#include "fuzz.h"
#include "migration/shipment.h"
#include "support/log.h"
#include "transport/shm.h"

#include <setjmp.h>
#include <string.h>

enum {
    RANKS = 12,
    PEER = 1,
    SMALL = 24,
    LARGE = TD_LARGEST_UNKEPT + 8,
    LARGEST_LAID_OUT = 1 << 16
};
#define SHM_SIZE ((size_t)64 << 20)

static jmp_buf rejected;
static char shm[SHM_SIZE];

/* In place of channel.c. Like MPI, the transfers touch all their bytes. */
_Noreturn void td_channel_reject(int rank, const char *what)
{
    REQUIRE(rank == PEER && *what != '\0');
    longjmp(rejected, 1);
}

void td_channel_send(int rank, td_stream_t stream, const char *bytes, size_t size,
                     td_countdown_t *countdown)
{
    REQUIRE(rank == PEER && stream == TD_STREAM_INPUTS && countdown != NULL);
    memcpy(shm, bytes, size);
}

void td_channel_send_token(int rank, td_stream_t stream, td_countdown_t *countdown)
{
    REQUIRE(rank == PEER && stream != TD_STREAM_OUTPUTS && countdown != NULL);
}

void td_channel_get_output(int rank, td_reader_t *tail, char *bytes, size_t size,
                           td_countdown_t *countdown)
{
    REQUIRE(countdown != NULL);
    if (tail != NULL && td_wire_get(tail, size) == NULL) {
        td_channel_reject(rank, "a cut-off result");
    }
    memset(bytes, 1, size);
}

char *__wrap_td_shm_of(int rank)
{
    return rank == PEER ? shm : NULL;
}

void __wrap_td_shm_prepare(int rank, uint64_t offset, size_t size)
{
    REQUIRE(rank == PEER && offset + size <= SHM_SIZE);
}

static void touch(char *const *rooms, td_value_t begin, size_t size)
{
    if (rooms[begin.buffer] != NULL) {
        memset(rooms[begin.buffer] + begin.offset, 0, size);
    }
}

static void lay_out(td_offer_t offer)
{
    td_binding_counts_t count = offer.task->count;
    char **rooms = (char **)td_allocate_zeroed(count.buffers + 1, sizeof *rooms);
    for (size_t i = 0; i < count.buffers; i++) {
        size_t size = offer.buffers[i].size;
        rooms[i] = size <= LARGEST_LAID_OUT ? td_allocate(size + (size == 0)) : NULL;
    }
    for (size_t i = 0; i < offer.task->input_count; i++) {
        td_piece_t piece = offer.inputs[i];
        REQUIRE(!td_wire_is_inline(offer.buffers, piece, offer.task->input_count) ||
                td_wire_get(&offer.contents, piece.size) != NULL);
        touch(rooms, piece.begin, piece.size);
    }
    for (size_t i = 0; i < count.parameters; i++) {
        uint64_t buffer = offer.parameters[i].buffer;
        REQUIRE(buffer == TD_NO_BUFFER || buffer < count.buffers);
    }
    for (size_t i = 0; i < count.pointers; i++) {
        touch(rooms, offer.pointers[i].slot, sizeof(void *));
    }
    for (size_t i = 0; i < count.pieces; i++) {
        touch(rooms, offer.outputs[i].begin, offer.outputs[i].size);
    }
    for (size_t i = 0; i < count.buffers; i++) {
        free(rooms[i]);
    }
    free((void *)rooms);
}

/* The tail holds the answer to an offer, and then its result. */
static bool complete_outgoing(td_reader_t *tail)
{
    char *small = td_allocate_zeroed(SMALL, 1), *large = td_allocate_zeroed(LARGE, 1);
    td_shipment_t *shipment = td_allocate(sizeof *shipment + td_shipment_size(2));
    td_shipment_init(shipment, PEER, 2, shipment + 1, NULL);
    td_manifest_t *manifest = &shipment->manifest;
    for (size_t i = 0; i < 2; i++) {
        size_t size = i == 0 ? SMALL : LARGE, skipped = i == 0 ? 8 : 0;
        manifest->descriptors[i] = (td_descriptor_t){.size = size};
        manifest->sources[i] = (td_source_buffer_t){.bytes = i == 0 ? small : large};
        TD_ARRAY_PUSH(&manifest->inputs, (td_piece_t){{i, 0}, size});
        TD_ARRAY_PUSH(&manifest->outputs, (td_piece_t){{i, skipped}, size - skipped});
    }
    volatile bool is_valid = false;
    if (setjmp(rejected) == 0) {
        td_shipment_send_inputs(shipment, tail);
        td_shipment_receive_outputs(shipment, tail);
        REQUIRE(small[0] == 0);
        is_valid = true;
    }
    td_shipment_clear(shipment);
    free(shipment);
    free(small);
    free(large);
    return is_valid;
}

static bool offer(void *left, const td_deal_t *deal, td_candidate_t *task_p)
{
    *task_p = (td_candidate_t){TD_MILLISECOND, LARGE, LARGE, LARGE, 0, 0, 0};
    return (*(int *)left)-- > 0 && td_deal_merit(deal, *task_p) > 0;
}

static void greet(void *context, int rank)
{
    REQUIRE(context != NULL && rank >= 0 && rank < RANKS);
}

static void hint(void *context, int rank, int origin, uint64_t span)
{
    greet(context, rank);
    REQUIRE(origin >= 0 && origin < RANKS && span <= RANKS);
}

static void read_records(td_reader_t message, td_agent_t *agent, td_forecast_t own,
                         const td_actions_t *actions)
{
    for (const td_record_t *record = NULL;
         (record = td_wire_get_record(&message, RANKS)) != NULL;) {
        td_offer_t offer;
        if (record->kind == TD_RECORD_HINT) {
            td_agent_hint(agent, (int)record->subject, record->value, actions);
        } else if (record->kind == TD_RECORD_OFFER) {
            if (td_wire_get_offer(&message, &offer) != TD_OK) {
                return;
            }
            td_agent_admit(agent, own, offer.terms);
            lay_out(offer);
        } else if (record->kind == TD_RECORD_ACCEPT && !complete_outgoing(&message)) {
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    td_reader_t message = {(const char *)data, (const char *)data + size};
    td_header_t header;
    if (!td_wire_get_header(&message, &header)) {
        return 0;
    }
    int tasks = 20;
    const td_actions_t actions = {&tasks, offer, NULL, greet, hint};
    const td_forecast_t own = {.backlog = TD_SECOND,
                               .surplus = TD_SECOND / 2,
                               .task_time = TD_MILLISECOND,
                               .busy_for = TD_SECOND,
                               .width = 1,
                               .is_guess = size % 16 == 0};
    td_agent_t *agent = td_agent_create(0, RANKS);
    td_agent_hear(agent, PEER, header.outlook, 10 * TD_SECOND);
    read_records(message, agent, own, &actions);
    td_agent_step(agent, own, 10 * TD_SECOND, &actions);
    td_agent_destroy(agent);
    return 0;
}
