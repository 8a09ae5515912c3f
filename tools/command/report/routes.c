#include "report/routes.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* In the tags of records. */
enum { IS_HEAD = 1, IS_REPLY = 2 };

enum { MOST_BLOCKS = 50, BUSIEST = 8 };

typedef struct {
    size_t from, to;
    double links, bytes;
} td_route_t;

/* Endpoints that are next to each other by name share a block. */
typedef struct {
    TD_ARRAY(const td_container_t *) endpoints;
    size_t *places; /* among the endpoints, by container */
    size_t block_size, blocks;
    td_route_t cells[MOST_BLOCKS][MOST_BLOCKS], busiest[BUSIEST];
} td_matrix_t;

void td_routes_add_endpoint(td_routes_t *routes, const td_container_t *container)
{
    while (routes->is_endpoint.count <= container->index) {
        TD_ARRAY_PUSH(&routes->is_endpoint, false);
    }
    routes->is_endpoint.items[container->index] = true;
}

/* Returns false unless the half completes the waiting one. */
static bool try_to_pair(td_routes_t *routes, td_record_t half)
{
    td_record_t other = routes->waiting;
    if (!routes->is_waiting || other.key != half.key || ((other.tag ^ half.tag) & IS_HEAD) == 0) {
        return false;
    }
    bool is_reply = (half.tag & IS_REPLY) != 0, is_to = ((half.tag & IS_HEAD) != 0) != is_reply;
    uint64_t from = is_to ? other.index : half.index, to = is_to ? half.index : other.index;
    double bytes = half.amount > other.amount ? half.amount : other.amount;
    td_sorter_add(&routes->links,
                  (td_record_t){.key = from << 32 | to, .amount = bytes, .tag = half.tag});
    routes->is_waiting = false;
    return true;
}

void td_routes_add_end(td_routes_t *routes, const td_entity_t *end, double bytes, bool is_reply)
{
    td_routes_add_endpoint(routes, end->container);
    td_record_t half = {.key = end->link,
                        .time = (double)end->start,
                        .amount = bytes,
                        .tag = (end->is_link_head ? IS_HEAD : 0) | (is_reply ? IS_REPLY : 0),
                        .index = (uint32_t)end->container->index};
    if (!try_to_pair(routes, half)) {
        if (routes->is_waiting) {
            td_sorter_add(&routes->halves, routes->waiting);
        }
        routes->waiting = half;
        routes->is_waiting = true;
    }
}

static void pair_the_rest(td_routes_t *routes)
{
    if (routes->is_waiting) {
        td_sorter_add(&routes->halves, routes->waiting);
        routes->is_waiting = false;
    }
    for (td_record_t half; td_sorter_take(&routes->halves, &half);) {
        if (!try_to_pair(routes, half)) {
            routes->waiting = half;
            routes->is_waiting = true;
        }
    }
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp((*(const td_container_t *const *)left)->name,
                      (*(const td_container_t *const *)right)->name);
}

static void place_endpoints(td_matrix_t *matrix, const td_routes_t *routes, const td_trace_t *trace)
{
    for (size_t i = 0; i < routes->is_endpoint.count; i++) {
        if (routes->is_endpoint.items[i]) {
            TD_ARRAY_PUSH(&matrix->endpoints, trace->containers.items[i]);
        }
    }
    size_t count = matrix->endpoints.count;
    if (count > 0) {
        qsort((void *)matrix->endpoints.items, count, sizeof(td_container_t *), compare_names);
    }
    matrix->places = td_allocate(trace->containers.count * sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        matrix->places[matrix->endpoints.items[i]->index] = i;
    }
    matrix->block_size = count > 0 ? (count - 1) / MOST_BLOCKS + 1 : 1;
    matrix->blocks = (count + matrix->block_size - 1) / matrix->block_size;
}

static void add_route(td_matrix_t *matrix, td_route_t route)
{
    td_route_t *cell =
        &matrix->cells[route.from / matrix->block_size][route.to / matrix->block_size];
    cell->links += route.links;
    cell->bytes += route.bytes;
    for (size_t i = 0; i < BUSIEST; i++) {
        if (route.links > matrix->busiest[i].links) {
            memmove(&matrix->busiest[i + 1], &matrix->busiest[i], (BUSIEST - 1 - i) * sizeof route);
            matrix->busiest[i] = route;
            break;
        }
    }
}

static void put_route(FILE *stream, size_t *written_p, td_route_t route)
{
    if (route.links > 0) {
        fprintf(stream, "%s{\"from\":%zu,\"to\":%zu,\"links\":%.0f,\"bytes\":%.0f}",
                (*written_p)++ > 0 ? "," : "", route.from, route.to, route.links, route.bytes);
    }
}

static void put_matrix(FILE *stream, const td_matrix_t *matrix)
{
    fprintf(stream, "{\"blockSize\":%zu,\"names\":[", matrix->block_size);
    for (size_t i = 0; i < matrix->endpoints.count; i++) {
        fputs(i > 0 ? "," : "", stream);
        td_put_json_text(stream, matrix->endpoints.items[i]->name);
    }
    fputs("],\"cells\":[", stream);
    size_t written = 0;
    for (size_t from = 0; from < matrix->blocks; from++) {
        for (size_t to = 0; to < matrix->blocks; to++) {
            td_route_t cell = matrix->cells[from][to];
            put_route(stream, &written, (td_route_t){from, to, cell.links, cell.bytes});
        }
    }
    fputs("],\"busiest\":[", stream);
    written = 0;
    for (size_t i = 0; i < BUSIEST; i++) {
        put_route(stream, &written, matrix->busiest[i]);
    }
    fputs("]}", stream);
}

void td_routes_write(td_routes_t *routes, const td_trace_t *trace, FILE *stream)
{
    td_matrix_t *matrix = td_allocate_zeroed(1, sizeof *matrix);
    pair_the_rest(routes);
    place_endpoints(matrix, routes, trace);
    td_route_t route = {0};
    for (td_record_t link; td_sorter_take(&routes->links, &link);) {
        size_t from = matrix->places[link.key >> 32], to = matrix->places[(uint32_t)link.key];
        if (from != route.from || to != route.to) {
            add_route(matrix, route);
            route = (td_route_t){.from = from, .to = to};
        }
        route.links += (link.tag & IS_REPLY) == 0;
        route.bytes += link.amount;
    }
    add_route(matrix, route);
    if (matrix->busiest[0].links > 0) {
        put_matrix(stream, matrix);
    } else {
        fputs("null", stream);
    }
    free((void *)matrix->endpoints.items);
    free(matrix->places);
    free(matrix);
}

void td_routes_free(td_routes_t *routes)
{
    td_sorter_clear(&routes->halves);
    td_sorter_clear(&routes->links);
    free(routes->is_endpoint.items);
}
