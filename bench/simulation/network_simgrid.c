/* A network on SimGrid. One actor keeps the ranks' timers. Each rank sends through two more, so
 * that bulk data shares its link with other messages without holding them up. */
#include "agenda.h"
#include "network.h"

#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/semaphore.h>
#include <stdio.h>
#include <stdlib.h>

/* Waking an actor for every timer is too slow for thousands of ranks. The ranks see exact times,
 * but their messages may leave this much later. */
#define TICK (10 * TD_MICROSECOND)

typedef struct {
    sg_sem_t semaphore;
    bool has_sleeper;
} wakeup_t;

typedef struct {
    td_link_t messages;
    wakeup_t wakeup;
} lane_t;

typedef struct {
    sim_rank_t *rank;
    sg_host_t host;
    lane_t lanes[2]; /* by is_bulk */
} node_t;

static node_t *nodes;
static int node_count;
static size_t under_way;
static bool is_over;

static td_time_t epoch, alarm_time;
static wakeup_t alarm_wakeup;

static td_time_t clock_time(void)
{
    return epoch + llround(simgrid_get_clock() * TD_SECOND);
}

/* SimGrid's clock cannot make the smallest steps. */
static double seconds_until(td_time_t time)
{
    return (double)sim_later(time - clock_time(), 10) / TD_SECOND;
}

static void wait_until(wakeup_t *wakeup, td_time_t time)
{
    wakeup->has_sleeper = true;
    if (time == TD_NEVER) {
        sg_sem_acquire(wakeup->semaphore);
    } else {
        sg_sem_acquire_timeout(wakeup->semaphore, seconds_until(time));
    }
    wakeup->has_sleeper = false;
}

/* Other actors may run meanwhile, so this must not be called from within a rank. */
static void ring(wakeup_t *wakeup)
{
    if (wakeup->has_sleeper) {
        wakeup->has_sleeper = false;
        sg_sem_release(wakeup->semaphore);
    }
}

void sim_network_send(sim_message_t *message)
{
    under_way++;
    td_list_append(&nodes[message->from].lanes[message->is_bulk].messages, &message->link);
}

static void ring_lanes(node_t *node)
{
    for (lane_t *lane = node->lanes; lane < node->lanes + 2; lane++) {
        if (is_over || !td_list_is_empty(&lane->messages)) {
            ring(&lane->wakeup);
        }
    }
}

static void run_timers(int argc, char **argv)
{
    (void)argc, (void)argv;
    for (td_time_t next = 0; (next = sim_agenda_next()) != TD_NEVER || under_way > 0;) {
        if (next <= clock_time()) {
            ring_lanes(&nodes[sim_agenda_run_next()->self]);
        } else {
            alarm_time = sim_later(next, clock_time() + TICK);
            wait_until(&alarm_wakeup, alarm_time);
        }
    }
    is_over = true;
    for (int self = 0; self < node_count; self++) {
        ring_lanes(&nodes[self]);
    }
}

static void carry(sim_message_t *message)
{
    if (message->leaves_at > clock_time()) {
        sg_actor_sleep_for(seconds_until(message->leaves_at));
    }
    node_t *recipient = &nodes[message->to];
    sg_host_sendto(nodes[message->from].host, recipient->host, (double)message->bytes);
    sim_agenda_push((sim_event_t){clock_time(), recipient->rank, message});
    under_way--;
    if (alarm_time > clock_time() + TICK) {
        ring(&alarm_wakeup);
    }
}

static void run_lane(int argc, char **argv)
{
    (void)argc, (void)argv;
    lane_t *lane = sg_actor_self_get_data();
    while (!is_over) {
        td_link_t *link = td_list_pop(&lane->messages);
        if (link != NULL) {
            carry(TD_CONTAINER(link, sim_message_t, link));
        } else {
            wait_until(&lane->wakeup, TD_NEVER);
        }
    }
}

static void start_actor(sg_host_t host, wakeup_t *wakeup, void (*code)(int, char **), void *data)
{
    *wakeup = (wakeup_t){.semaphore = sg_sem_init(0)};
    sg_actor_t actor = sg_actor_init("actor", host);
    sg_actor_set_data(actor, data);
    sg_actor_start(actor, code, 0, NULL);
}

static void start_node(node_t *node, sim_rank_t *rank)
{
    char name[32];
    snprintf(name, sizeof name, "node-%d", rank->self);
    *node = (node_t){.rank = rank, .host = sg_host_by_name(name)};
    if (node->host == NULL) {
        td_fatal("the simulated cluster has only %d nodes", rank->self);
    }
    for (lane_t *lane = node->lanes; lane < node->lanes + 2; lane++) {
        td_list_init(&lane->messages);
        start_actor(node->host, &lane->wakeup, run_lane, lane);
    }
}

/* The default network model corrects for TCP over the Internet. */
static void load_cluster(void)
{
    char *arguments[] = {"simulate",
                         "--log=root.thresh:warning",
                         "--cfg=network/model:CM02",
                         "--cfg=network/crosstraffic:0",
                         "--cfg=contexts/stack-size:128",
                         NULL};
    int count = sizeof arguments / sizeof *arguments - 1;
    simgrid_init(&count, arguments);
    simgrid_load_platform(SIM_CLUSTER_FILE);
}

td_time_t sim_network_run(sim_rank_t *ranks, int count, td_time_t start)
{
    static bool is_loaded;
    if (!is_loaded) {
        load_cluster();
        is_loaded = true;
    }
    epoch += start - clock_time();
    nodes = td_allocate(count * sizeof *nodes);
    node_count = count;
    is_over = false;
    for (int self = 0; self < count; self++) {
        start_node(&nodes[self], &ranks[self]);
    }
    start_actor(nodes[0].host, &alarm_wakeup, run_timers, NULL);
    simgrid_run();
    for (node_t *node = nodes; node < nodes + count; node++) {
        sg_sem_destroy(node->lanes[0].wakeup.semaphore);
        sg_sem_destroy(node->lanes[1].wakeup.semaphore);
    }
    sg_sem_destroy(alarm_wakeup.semaphore);
    free(nodes);
    return clock_time();
}
