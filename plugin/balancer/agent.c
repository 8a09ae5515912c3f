/* What a rank hears from the others and tells them, and when it asks for tasks. */
#include "balancer/agent_state.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Asking for a task and getting it, with room for progress threads that wake late. */
#define REFILL_TIME (3 * TD_MILLISECOND)

#define LONGEST_PAUSE (16 * TD_MILLISECOND)

/* Smaller transfers say more about latency than about bandwidth. */
enum { SMALLEST_TIMED = 64 << 10 };

/* Up to this many ranks are all neighbours. */
enum { SMALL_JOB = 8 };

enum { MOST_OTHER_ORIGINS = 4 };

static int compare(const void *left, const void *right)
{
    return ((const td_contact_t *)left)->rank - ((const td_contact_t *)right)->rank;
}

td_contact_t *td_contacts_find(td_contacts_t *contacts, int rank)
{
    td_contact_t key = {.rank = rank, .heard = {.width = 1}};
    td_contact_t **node = (td_contact_t **)tsearch(&key, &contacts->by_rank, compare);
    if (node == NULL) {
        td_fatal("out of memory: cannot record the load of rank %d", rank);
    }
    if (*node == &key) {
        *node = memcpy(td_allocate(sizeof key), &key, sizeof key);
    }
    return *node;
}

static void note_hunger(td_contacts_t *contacts, td_contact_t *contact)
{
    if (!contact->is_listed_hungry) {
        contact->is_listed_hungry = true;
        TD_ARRAY_PUSH(&contacts->hungry, contact);
    }
}

static void add_neighbour(td_contacts_t *contacts, int rank)
{
    td_contact_t *contact = td_contacts_find(contacts, rank);
    if (!contact->is_neighbour) {
        contact->is_neighbour = contact->knows_hunger = true;
        contact->heard.horizon = REFILL_TIME;
        TD_ARRAY_PUSH(&contacts->informed, contact);
        note_hunger(contacts, contact);
    }
}

/* Ranks start idle, so each neighbour is taken to be hungry, and to know that this rank is. */
static void meet_neighbours(td_contacts_t *contacts, int self, int ranks)
{
    for (int distance = 1; distance < ranks; distance += ranks <= SMALL_JOB ? 1 : distance) {
        add_neighbour(contacts, (self + distance) % ranks);
        add_neighbour(contacts, (self + ranks - distance) % ranks);
    }
    contacts->neighbour_count = contacts->informed.count;
}

static void note_origin(td_contacts_t *contacts, td_contact_t *contact)
{
    td_contact_list_t *informed = &contacts->informed;
    if (contact->is_neighbour) {
        return;
    }
    size_t index = contacts->neighbour_count;
    while (index < informed->count && informed->items[index] != contact) {
        index++;
    }
    if (index == contacts->neighbour_count + MOST_OTHER_ORIGINS) {
        index = contacts->neighbour_count; /* the oldest makes way */
    } else if (index == informed->count) {
        TD_ARRAY_PUSH(informed, contact);
    }
    for (; index + 1 < informed->count; index++) {
        informed->items[index] = informed->items[index + 1];
    }
    informed->items[index] = contact;
}

void td_contacts_note_offer(td_contacts_t *contacts, td_contact_t *contact, td_time_t now)
{
    contact->fed_at = now;
    if (!contact->is_listed_fed) {
        contact->is_listed_fed = true;
        TD_ARRAY_PUSH(&contacts->fed, contact);
    }
}

static int common_divisor(int a, int b)
{
    while (b != 0) {
        int rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

td_agent_t *td_agent_create(int self, int ranks)
{
    td_agent_t *agent = td_allocate(sizeof *agent);
    *agent = (td_agent_t){.self = self, .ranks = ranks};
    meet_neighbours(&agent->contacts, self, ranks);
    /* Steps of the golden ratio visit every rank, and any run of them is spread over the job. */
    agent->hints.stride = 1 + (int)(0.618 * ranks);
    while (common_divisor(agent->hints.stride, ranks) != 1) {
        agent->hints.stride++;
    }
    agent->hints.cursor = self;
    return agent;
}

void td_agent_destroy(td_agent_t *agent)
{
    tdestroy(agent->contacts.by_rank, free);
    free((void *)agent->contacts.fed.items);
    free((void *)agent->contacts.informed.items);
    free((void *)agent->contacts.hungry.items);
    free(agent);
}

/* The running task may end early, and the next one's data must arrive first. */
td_time_t td_agent_horizon(const td_agent_t *agent, td_forecast_t own)
{
    td_time_t ahead = td_time_of((double)own.task_time * (1.25 - 1 / own.width));
    ahead = own.reserve > ahead ? own.reserve : ahead;
    return own.occupied_for > 0 ? 0
                                : REFILL_TIME + ahead + (td_time_t)(2 * agent->transfer_time.value);
}

td_time_t td_agent_pause(const td_agent_t *agent, td_time_t now)
{
    td_time_t part = agent->traded_at != 0 ? (now - agent->traded_at) / 16 : 0;
    return part < TD_MILLISECOND ? TD_MILLISECOND : part < LONGEST_PAUSE ? part : LONGEST_PAUSE;
}

/* The busiest origins are asked first, so that the others need not take in later what they send. */
static td_time_t horizon_for(const td_agent_t *agent, const td_contact_t *contact,
                             td_time_t horizon, td_time_t now)
{
    return 5 * td_contact_backlog(contact, now) >= 4 * agent->latest_finish ? horizon : horizon / 2;
}

td_outlook_t td_agent_tell(td_agent_t *agent, int rank, td_forecast_t own, td_time_t now)
{
    td_contact_t *contact = td_contacts_find(&agent->contacts, rank);
    td_time_t horizon = horizon_for(agent, contact, td_agent_horizon(agent, own), now);
    contact->knows_hunger = own.backlog < horizon;
    /* A rank that has found itself slow warns those that have yet to. */
    double usual_pace = agent->pace.value * NOTABLE_PACE < 1 ? agent->pace.value : 0;
    return (td_outlook_t){.backlog = own.backlog,
                          .surplus = own.surplus,
                          .horizon = horizon,
                          .work = own.busy + own.backlog,
                          .width = (float)own.width,
                          .byte_time = (float)agent->byte_time.value,
                          .pace = (float)td_trend_or(&contact->pace, usual_pace)};
}

/* Late in a step, as the rank runs dry or returns a result, it has been given all its work. */
static void note_work(const td_agent_t *agent, td_contact_t *contact)
{
    td_residence_update(&contact->residence, &agent->last_step);
    td_residence_note_work(&contact->residence, contact->heard.work);
}

void td_agent_hear(td_agent_t *agent, int rank, td_outlook_t outlook, td_time_t now)
{
    td_contact_t *contact = td_contacts_find(&agent->contacts, rank);
    contact->warned_at = outlook.pace != contact->heard.pace ? now : contact->warned_at;
    if (outlook.byte_time > 2 * contact->heard.byte_time ||
        2 * outlook.pace < contact->heard.pace) {
        contact->probes = 0;
    }
    contact->heard = outlook;
    contact->heard_at = now;
    contact->has_spoken = true;
    if (td_contact_is_hungry(contact)) {
        note_work(agent, contact);
        note_hunger(&agent->contacts, contact);
    }
    if (outlook.surplus > 0) {
        note_origin(&agent->contacts, contact);
    }
}

void td_agent_hint(td_agent_t *agent, int origin, uint64_t span, const td_actions_t *actions)
{
    for (uint64_t half = span / 2; half > 0; span -= half, half = span / 2) {
        uint64_t rank = (agent->self + (span - half) * agent->hints.stride) % agent->ranks;
        actions->hint(actions->context, (int)rank, origin, half);
    }
    if (origin != agent->self) {
        td_contact_t *contact = td_contacts_find(&agent->contacts, origin);
        if (!contact->is_neighbour) {
            contact->heard.surplus += contact->heard.surplus == 0;
            contact->has_spoken = contact->knows_hunger = false;
            note_origin(&agent->contacts, contact);
        }
    }
}

bool td_agent_admit(td_agent_t *agent, td_forecast_t own, td_terms_t terms)
{
    /* Own tasks that have only just started are probably as long as the offered one. */
    if (own.is_guess && own.task_time < terms.time) {
        own.backlog = td_time_of((double)own.backlog * (double)terms.time / (double)own.task_time);
    }
    td_time_t ahead = own.backlog - (terms.is_early ? own.surplus + own.task_time : 0);
    bool admits = own.backlog <= terms.deadline &&
                  (terms.is_urgent || 2 * (ahead - terms.batch) < 3 * td_agent_horizon(agent, own));
    agent->has_admitted |= admits;
    return admits;
}

void td_agent_transferred(td_agent_t *agent, size_t bytes, td_time_t time)
{
    td_trend_add(&agent->transfer_time, 1 + (double)time);
    if (bytes >= SMALLEST_TIMED) {
        td_trend_add(&agent->byte_time, (1 + (double)time) / (double)bytes);
    }
}

void td_agent_answered(td_agent_t *agent, int rank, td_terms_t terms, td_time_t round_trip)
{
    td_contacts_find(&agent->contacts, rank)->unanswered -= terms.time;
    td_trend_add(&agent->round_trip, 1 + (double)round_trip);
}

void td_agent_begin_step(td_agent_t *agent, td_program_step_t last)
{
    agent->last_step = last;
    agent->last_step.targets = agent->targets;
    agent->targets = 0;
}

void td_agent_note_result(td_agent_t *agent, int rank)
{
    td_contact_t *contact = td_contacts_find(&agent->contacts, rank);
    note_work(agent, contact);
    agent->targets += contact->result_step != contact->residence.step;
    contact->result_step = contact->residence.step;
}

bool td_agent_knows_hunger(const td_agent_t *agent)
{
    for (size_t i = 0; i < agent->contacts.hungry.count; i++) {
        if (td_contact_is_hungry(agent->contacts.hungry.items[i])) {
            return true;
        }
    }
    return false;
}

void td_agent_note_follower(td_agent_t *agent, int rank)
{
    td_residence_t *residence = &td_contacts_find(&agent->contacts, rank)->residence;
    td_residence_update(residence, &agent->last_step);
    residence->hosted_step = residence->step;
}

void td_agent_refused_all(td_agent_t *agent, int rank)
{
    td_contacts_find(&agent->contacts, rank)->fed_at = 0;
}

void td_agent_link_measured(td_agent_t *agent, int rank, td_link_speed_t speed)
{
    td_contacts_find(&agent->contacts, rank)->link = speed;
}

void td_agent_rest(td_agent_t *agent, int rank, td_time_t until)
{
    td_contacts_find(&agent->contacts, rank)->rest_until = until;
}

void td_agent_timed(td_agent_t *agent, int rank, td_time_t own_time, td_time_t time)
{
    /* The same small sum on both sides hides the noise in the times of tiny tasks. */
    const double noise = 10 * TD_MICROSECOND;
    double pace = ((double)time + noise) / ((double)own_time + noise);
    td_contact_t *contact = td_contacts_find(&agent->contacts, rank);
    double believed = td_contact_pace(contact);
    if (contact->is_probed && pace * NOTABLE_PACE < believed) {
        contact->pace = (td_trend_t){0};
    }
    contact->is_probed = false;
    td_trend_add(&contact->pace, pace);
    contact->probes = contact->pace.value > 2 * believed ? 0 : contact->probes;
    td_trend_add(&agent->pace, pace);
}

bool td_agent_is_probing(td_agent_t *agent, int rank)
{
    return td_contacts_find(&agent->contacts, rank)->is_probed;
}

double td_agent_pace(td_agent_t *agent, int rank)
{
    return td_contact_pace(td_contacts_find(&agent->contacts, rank));
}

static void find_latest_finish(td_agent_t *agent, td_time_t now)
{
    agent->latest_finish = 0;
    for (size_t i = 0; i < agent->contacts.informed.count; i++) {
        const td_contact_t *contact = agent->contacts.informed.items[i];
        td_time_t finish = contact->heard.surplus > 0 ? td_contact_backlog(contact, now) : 0;
        agent->latest_finish = finish > agent->latest_finish ? finish : agent->latest_finish;
    }
}

/* Between hungry and well supplied, a rank that is being fed stays silent. */
static void inform(td_step_t *step, td_contact_t *contact, td_time_t horizon)
{
    td_time_t backlog = step->own.backlog;
    td_time_t threshold = horizon_for(step->agent, contact, horizon, step->now);
    bool is_supplied =
        horizon == 0 || backlog - step->own.remote > 2 * horizon + step->own.task_time;
    if (contact->knows_hunger ? contact->is_neighbour && is_supplied : backlog < threshold) {
        contact->knows_hunger = !contact->knows_hunger;
        step->actions->greet(step->actions->context, contact->rank);
    }
    if (!contact->knows_hunger && horizon > 0) {
        td_step_again_in(step, backlog - (backlog < horizon ? threshold : horizon));
    }
}

td_time_t td_agent_step(td_agent_t *agent, td_forecast_t own, td_time_t now,
                        const td_actions_t *actions)
{
    td_step_t step = {agent, own, now, TD_NEVER, actions};
    if (agent->has_admitted || (agent->traded_at == 0 && own.backlog > 0)) {
        agent->traded_at = now;
        agent->has_admitted = false;
    }
    find_latest_finish(agent, now);
    if (own.surplus > 0) {
        td_step_offer(&step);
    }
    if (own.remote > 0) {
        td_step_give_back(&step);
    }
    td_time_t horizon = td_agent_horizon(agent, step.own);
    for (size_t i = 0; i < agent->contacts.informed.count; i++) {
        td_contact_t *contact = agent->contacts.informed.items[i];
        if (contact->is_neighbour || contact->heard.surplus > 0) {
            inform(&step, contact, horizon);
        }
    }
    if (own.occupied_for > 0) {
        td_step_again_in(&step, own.backlog + own.occupied_for);
    }
    if (own.is_guess) {
        td_step_again_in(&step, own.task_time);
    }
    return step.due;
}
