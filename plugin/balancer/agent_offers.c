/* The half of agent.h that chooses the ranks to send tasks to, or to give them back for. */
#include "balancer/agent_state.h"

#include <math.h>
#include <stdlib.h>

/* Until they are measured. */
#define USUAL_ROUND_TRIP (150.0 * TD_MICROSECOND)
#define USUAL_BYTE_TIME 0.2

/* A network that is faster is taken to send by itself. */
#define BYTE_TIME_OF_RDMA 0.8

/* A higher measure would keep tasks from moving, and so never be corrected. */
#define LONGEST_ROUND_TRIP (2.0 * TD_MILLISECOND)

#define LONGEST_HESITATION (3 * TD_MILLISECOND)
#define LONGEST_STALL TD_SECOND
#define LARGEST_BATCH (16 * TD_MILLISECOND)
#define LARGEST_BATCH_BYTES 1e6 /* more would cost the other rank fresh memory, and its cache */

/* Only neighbours say when their hunger ends, so that of other ranks is forgotten. */
#define LIFETIME_OF_HUNGER (20 * TD_MILLISECOND)

enum { DEAD_BANDS_IN_STEP = 8 };

enum { FEWEST_HINTED = 4, HINTED_FOR_EACH_RECRUIT = 4 };

/* The time between probes, in units of what one may cost. */
static const double probe_pauses[] = {0, 4, 16, 64};
enum { LAST_PROBE_PAUSE = sizeof probe_pauses / sizeof *probe_pauses - 1 };

static td_time_t latency_of(const td_agent_t *agent)
{
    return (td_time_t)fmin(td_trend_or(&agent->round_trip, USUAL_ROUND_TRIP), LONGEST_ROUND_TRIP);
}

static size_t count_well_linked(const td_contact_list_t *contacts)
{
    enum { MOST_COUNTED = 64 };
    size_t count = 0;
    for (size_t i = 0; i < contacts->count && i < MOST_COUNTED; i++) {
        count += !td_link_is_slow(contacts->items[i]->link);
    }
    return count;
}

/* Ranks on fast links may work off the backlog long before this one alone would. */
static void heed_link(const td_step_t *step, const td_contact_t *contact, td_deal_t *deal)
{
    if (!td_link_is_slow(contact->link)) {
        return;
    }
    const td_agent_t *agent = step->agent;
    size_t hungry = count_well_linked(&agent->contacts.hungry);
    size_t fed = count_well_linked(&agent->contacts.fed);
    deal->latency = contact->link.latency > deal->latency ? contact->link.latency : deal->latency;
    deal->byte_time = fmax(deal->byte_time, contact->link.byte_time);
    deal->link_wait = agent->link_free_at > step->now ? agent->link_free_at - step->now : 0;
    deal->longest_haul = 1 + step->own.backlog / 2 / (td_time_t)(1 + (hungry > fed ? hungry : fed));
}

/* A step that has far outlasted the last is no repetition of it. */
static td_time_t dead_band_of(const td_step_t *step, const td_contact_t *contact)
{
    td_time_t usual = step->agent->last_step.busy;
    return step->own.busy_for > 2 * usual ? 0
           : contact->residence.has_slack ? usual / DEAD_BANDS_IN_STEP
                                          : usual;
}

static td_deal_t deal_with(const td_step_t *step, td_contact_t *contact)
{
    td_residence_update(&contact->residence, &step->agent->last_step);
    td_deal_t deal = {.rank = contact->rank,
                      .own_backlog = step->own.backlog,
                      .own_overrun = step->own.overrun,
                      .other_backlog = td_contact_backlog(contact, step->now),
                      .latency = latency_of(step->agent),
                      .own_width = step->own.width,
                      .other_width = contact->heard.width,
                      .pace = td_contact_pace(contact),
                      .byte_time =
                          contact->heard.byte_time > 0 ? contact->heard.byte_time : USUAL_BYTE_TIME,
                      .sends_by_cpu = contact->heard.byte_time > BYTE_TIME_OF_RDMA,
                      .residence = contact->residence,
                      .dead_band = dead_band_of(step, contact)};
    heed_link(step, contact, &deal);
    return deal;
}

static bool is_being_fed(const td_step_t *step, const td_contact_t *contact)
{
    double patience = 3 * (double)step->own.task_time * td_contact_pace(contact) +
                      2 * (double)contact->heard.horizon;
    return contact->fed_at != 0 && (double)(step->now - contact->fed_at) < patience;
}

static bool is_in_crew(const td_step_t *step, const td_contact_t *contact)
{
    return td_contact_pace(contact) <= NOTABLE_PACE && step->now >= contact->rest_until &&
           is_being_fed(step, contact);
}

static void drop_the_unfed(const td_step_t *step, td_contact_list_t *fed)
{
    size_t kept = 0;
    for (size_t i = 0; i < fed->count; i++) {
        td_contact_t *contact = fed->items[i];
        contact->is_listed_fed = is_being_fed(step, contact);
        fed->items[kept] = contact;
        kept += contact->is_listed_fed;
    }
    fed->count = kept;
}

/* A rank that feeds thousands cannot count them at every step. */
static const td_crew_t *crew_of(const td_step_t *step)
{
    td_crew_t *crew = &step->agent->crew;
    td_contact_list_t *fed = &step->agent->contacts.fed;
    if (step->now - crew->counted_at < (td_time_t)fed->count * TD_MICROSECOND) {
        return crew;
    }
    drop_the_unfed(step, fed);
    *crew = (td_crew_t){.counted_at = step->now};
    for (size_t i = 0; i < fed->count; i++) {
        const td_contact_t *contact = fed->items[i];
        if (is_in_crew(step, contact)) {
            double rate = contact->heard.width / td_contact_pace(contact) / step->own.width;
            crew->rate += rate;
            /* The task that it holds is probably no shorter than the one that runs here. */
            double least = step->own.is_guess ? (double)step->own.task_time : 0;
            crew->work += rate * fmax((double)td_contact_backlog(contact, step->now), least);
            crew->members++;
        }
    }
    return crew;
}

/* When this rank and its crew would be done, if they shared their work evenly. */
static td_time_t level_with_crew(const td_step_t *step)
{
    const td_crew_t *crew = crew_of(step);
    return td_time_of(((double)step->own.backlog + crew->work) / (1 + crew->rate));
}

static void note_departure(td_step_t *step, td_time_t *part, td_candidate_t task)
{
    td_time_t share = td_time_of((double)task.time / step->own.width);
    step->own.backlog -= share < step->own.backlog ? share : step->own.backlog;
    *part -= share < *part ? share : *part;
}

static bool offer(td_step_t *step, td_contact_t *contact, const td_deal_t *deal)
{
    td_candidate_t task;
    if (!step->actions->offer(step->actions->context, deal, &task)) {
        return false;
    }
    double bytes = (double)(task.bytes_out + task.bytes_back);
    step->agent->traded_at = step->now;
    td_trend_add(&step->agent->offer_bytes, 1 + bytes);
    if (contact->link.byte_time > 0) {
        step->agent->link_free_at =
            step->now + deal->link_wait + td_time_of(bytes * contact->link.byte_time);
    }
    step->agent->hints.recruits += !is_being_fed(step, contact);
    contact->unanswered += td_deal_terms(deal, task).time;
    td_contacts_note_offer(&step->agent->contacts, contact, step->now);
    note_departure(step, &step->own.surplus, task);
    if (task.bytes_settled > 0) {
        td_residence_note_move(&contact->residence,
                               1 + td_time_of((double)task.time / deal->own_width),
                               td_time_of((double)task.bytes_settled * deal->byte_time));
    }
    return true;
}

/* Within a step, only a rank that has fallen far behind loses its data. Early in one, the tasks
 * that this rank will run itself have yet to be created. */
bool td_agent_follows_data(td_agent_t *agent, int rank, td_forecast_t own, td_candidate_t task,
                           td_time_t now, td_terms_t *terms_p)
{
    td_contact_t *contact = td_contacts_find(&agent->contacts, rank);
    td_deal_t deal = deal_with(&(td_step_t){.agent = agent, .own = own, .now = now}, contact);
    const td_program_step_t *last = &agent->last_step;
    td_time_t share = 1 + td_time_of((double)task.time / own.width);
    double fetch = (double)deal.latency + (double)task.bytes_recalled * deal.byte_time;
    double here = fmax((double)own.backlog, (double)(last->busy - (now - last->ended)));
    bool is_alone = here == 0 && deal.other_backlog == 0 && (double)deal.latency > fetch / 8;
    double slack = 2 * fetch + 1.5 * (double)task.time + (double)last->busy / 2;
    if (td_residence_wants(&contact->residence, -share) || is_alone ||
        (!td_deal_is_worth_following(&deal, task) && fetch < LONGEST_ROUND_TRIP) ||
        (double)deal.other_backlog > here + slack) {
        td_residence_note_move(&contact->residence, -share, td_time_of(2 * fetch));
        return false;
    }
    *terms_p = td_deal_terms(&deal, task);
    contact->unanswered += terms_p->time;
    td_contacts_note_offer(&agent->contacts, contact, now);
    /* Those that start a step need no haste, but a result may have released this one. */
    agent->traded_at = agent->targets > 0 ? now : agent->traded_at;
    return true;
}

/* Each exchange wakes both progress threads, so there are few while the end is far off. */
static td_time_t batch_of(const td_step_t *step)
{
    size_t fed = step->agent->contacts.fed.count, hungry = step->agent->contacts.hungry.count;
    td_time_t batch = step->own.surplus / 16 / (td_time_t)(1 + (fed > hungry ? fed : hungry));
    double tasks = floor(LARGEST_BATCH_BYTES /
                         td_trend_or(&step->agent->offer_bytes, LARGEST_BATCH_BYTES + 1));
    return (td_time_t)fmin(fmin((double)batch, LARGEST_BATCH), tasks * (double)step->own.task_time);
}

/* A few long tasks or one stall make a rank or its link seem slow. If that keeps all tasks from it,
 * nothing corrects the belief, so it gets one now and then when new work begins. */
static void probe(td_step_t *step, td_contact_t *contact)
{
    td_deal_t deal = deal_with(step, contact);
    td_time_t began = step->now - step->own.busy_for;
    double cost = (double)step->own.task_time * deal.pace + (double)deal.latency +
                  step->agent->offer_bytes.value * deal.byte_time;
    bool seems_slow = deal.pace > NOTABLE_PACE || deal.byte_time > 2 * USUAL_BYTE_TIME ||
                      (double)deal.latency > 2 * USUAL_ROUND_TRIP;
    td_time_t unfed = step->now - contact->fed_at;
    bool is_due = contact->fed_at < began && contact->warned_at < began &&
                  (double)unfed >= probe_pauses[contact->probes] * cost;
    /* A guess grows with the running task, so waiting would never tip the balance. */
    bool is_stalled =
        step->own.is_guess && step->own.overrun > LONGEST_STALL && unfed > LONGEST_STALL;
    if (!seems_slow || (!is_due && !is_stalled)) {
        return;
    }
    deal.pace = fmin(deal.pace, 1);
    deal.latency = (td_time_t)fmin((double)deal.latency, USUAL_ROUND_TRIP);
    deal.byte_time = fmin(deal.byte_time, USUAL_BYTE_TIME);
    heed_link(step, contact, &deal);
    if (offer(step, contact, &deal)) {
        contact->is_probed = true;
        contact->probes += contact->probes < LAST_PROBE_PAUSE;
    }
}

/* A slow rank competes not with this one alone, but with all that work off its backlog. */
static bool feed(td_step_t *step, td_contact_t *contact)
{
    td_deal_t deal = deal_with(step, contact);
    deal.batch = batch_of(step);
    if (deal.other_backlog >= contact->heard.horizon + deal.batch ||
        deal.link_wait >= contact->heard.horizon) {
        return false;
    }
    /* Tasks of unknown length may be long, so a rank gets one at a time. */
    if (step->own.is_guess && is_being_fed(step, contact) &&
        contact->heard.backlog + contact->unanswered > 0) {
        return false;
    }
    if (deal.pace > NOTABLE_PACE && step->own.overrun < step->own.task_time) {
        td_time_t finish = level_with_crew(step) + 3 * step->own.task_time / 4;
        deal.own_backlog = finish < deal.own_backlog ? finish : deal.own_backlog;
    }
    if (offer(step, contact, &deal)) {
        return true;
    }
    probe(step, contact);
    return false;
}

static int compare_finishes(const void *left, const void *right, void *context)
{
    const td_step_t *step = context;
    const td_contact_t *contacts[] = {*(td_contact_t *const *)left, *(td_contact_t *const *)right};
    double finishes[2];
    for (size_t i = 0; i < 2; i++) {
        finishes[i] = (double)td_contact_backlog(contacts[i], step->now) +
                      (double)step->own.task_time * td_contact_pace(contacts[i]);
    }
    if (finishes[0] != finishes[1]) {
        return finishes[0] < finishes[1] ? -1 : 1;
    }
    /* Among equals, each origin starts behind itself, and so with a different rank. */
    int ranks = step->agent->ranks, self = step->agent->self;
    return (contacts[0]->rank + ranks - self) % ranks - (contacts[1]->rank + ranks - self) % ranks;
}

static void drop_the_sated(td_step_t *step)
{
    td_contact_list_t *hungry = &step->agent->contacts.hungry;
    size_t kept = 0;
    for (size_t i = 0; i < hungry->count; i++) {
        td_contact_t *contact = hungry->items[i];
        contact->is_listed_hungry =
            td_contact_is_hungry(contact) &&
            (contact->is_neighbour ||
             step->now - contact->heard_at < LIFETIME_OF_HUNGER + step->own.task_time);
        hungry->items[kept] = contact;
        kept += contact->is_listed_hungry;
    }
    hungry->count = kept;
}

/* One task each in turn, so that a few tasks spread over as many ranks. */
static void feed_the_hungry(td_step_t *step)
{
    td_contact_list_t *hungry = &step->agent->contacts.hungry;
    qsort_r((void *)hungry->items, hungry->count, sizeof(td_contact_t *), compare_finishes, step);
    for (size_t eager = hungry->count; eager > 0;) {
        size_t kept = 0;
        for (size_t i = 0; i < eager && step->own.surplus > 0; i++) {
            td_contact_t *contact = hungry->items[i];
            if (step->now < contact->rest_until) {
                td_step_again_in(step, contact->rest_until - step->now);
            } else if (feed(step, contact)) {
                hungry->items[i] = hungry->items[kept];
                hungry->items[kept++] = contact;
            }
        }
        eager = kept;
    }
}

/* One task at a time. That binds nobody, as the rank's own tasks can still move. */
static void feed_early(td_step_t *step, td_contact_t *contact)
{
    td_deal_t deal = deal_with(step, contact);
    td_time_t horizon = contact->heard.horizon, surplus = step->own.surplus;
    /* What was heard may be out of date, but the rank would have asked if it had less. */
    deal.other_backlog = deal.other_backlog > horizon ? deal.other_backlog : horizon;
    deal.early_tasks = (double)surplus * step->own.width / (double)step->own.task_time;
    td_time_t bound = contact->heard.backlog - contact->heard.surplus;
    td_time_t until_far_behind = 2 * deal.other_backlog - surplus;
    if (until_far_behind < 0 && deal.pace <= NOTABLE_PACE && contact->unanswered == 0 &&
        bound - (step->now - contact->heard_at) < horizon + step->own.task_time &&
        step->now - contact->fed_at > step->own.task_time / 2) {
        offer(step, contact, &deal);
    }
    if (deal.other_backlog < surplus) {
        td_step_again_in(step, until_far_behind > surplus / 16 ? until_far_behind : surplus / 16);
    }
}

/* If all ranks asked at once near the end, this one's link could not serve them. */
static void feed_ahead_of_need(td_step_t *step)
{
    const td_contacts_t *contacts = &step->agent->contacts;
    for (size_t i = 0; i < contacts->neighbour_count && step->own.surplus > 0; i++) {
        td_contact_t *contact = contacts->informed.items[i];
        if (!step->own.is_guess && !td_contact_is_hungry(contact) && contact->heard.surplus > 0 &&
            step->now >= contact->rest_until) {
            feed_early(step, contact);
        }
    }
}

static td_contact_t *soonest_in_crew(td_step_t *step)
{
    const td_contact_list_t *fed = &step->agent->contacts.fed;
    td_contact_t *best = NULL;
    for (size_t i = 0; i < fed->count; i++) {
        if (is_in_crew(step, fed->items[i]) &&
            (best == NULL || compare_finishes((void *)&fed->items[i], (void *)&best, step) < 0)) {
            best = fed->items[i];
        }
    }
    return best;
}

/* A slow rank must not start a task that outlasts what the faster ones need for all the rest. */
static void hand_over_the_rest(td_step_t *step)
{
    const td_crew_t *crew = crew_of(step);
    td_time_t next_finish = step->own.backlog - step->own.surplus + step->own.task_time;
    if (crew->rate <= NOTABLE_PACE * (double)crew->members ||
        ((double)step->own.surplus + crew->work) / crew->rate >= (double)next_finish) {
        return;
    }
    /* Until shortly before then, more ranks may turn up to share the rest. */
    td_time_t slack =
        step->own.backlog - step->own.surplus - td_agent_horizon(step->agent, step->own);
    if (slack > 0) {
        td_step_again_in(step, slack);
        return;
    }
    for (td_contact_t *contact = NULL;
         step->own.surplus > 0 && (contact = soonest_in_crew(step));) {
        td_deal_t deal = deal_with(step, contact);
        deal.own_backlog = next_finish;
        deal.is_urgent = true;
        if (!offer(step, contact, &deal)) {
            return;
        }
    }
}

/* Hints go to more ranks, and sooner, the more have responded to the last ones. */
static void spread_hints(td_step_t *step)
{
    td_agent_t *agent = step->agent;
    if (agent->contacts.neighbour_count + 1 == (size_t)agent->ranks) {
        return;
    }
    const td_crew_t *crew = crew_of(step);
    size_t recruits = agent->hints.recruits;
    td_time_t level = level_with_crew(step);
    if (crew->members + recruits == 0 || step->own.surplus == 0 || level < step->own.task_time ||
        level < 4 * latency_of(agent)) {
        return;
    }
    td_time_t pause = TD_MILLISECOND + 4 * latency_of(agent);
    /* With ranks yet to be found, the work may be over long before the crew would be done. */
    td_time_t patience = step->own.busy_for / 8 + step->own.task_time;
    pause += recruits > 0 ? 0 : patience < level / 4 ? patience : level / 4;
    if (step->now >= agent->hints.sent_at + pause) {
        /* A rank may have forgotten a hint, so a large crew means a wide search even without
         * recruits. */
        size_t more = recruits > 0 ? HINTED_FOR_EACH_RECRUIT * recruits : crew->members;
        uint64_t span = (uint64_t)fmin(agent->ranks, (double)(FEWEST_HINTED + more));
        int first = (agent->hints.cursor + agent->hints.stride) % agent->ranks;
        agent->hints.cursor =
            (int)((agent->hints.cursor + span * agent->hints.stride) % agent->ranks);
        agent->hints.recruits = 0;
        agent->hints.sent_at = step->now;
        if (first == agent->self) {
            td_agent_hint(agent, agent->self, span, step->actions);
        } else {
            step->actions->hint(step->actions->context, first, agent->self, span);
        }
    }
    td_step_again_in(step, agent->hints.sent_at + pause - step->now);
}

/* Ranks start a step at slightly different times. The first must not take the others for idle, and
 * waits for a small share of its backlog. */
static td_time_t hesitation(td_forecast_t own)
{
    const double guessed_time = 4 * TD_MILLISECOND;
    double scale = own.is_guess ? fmax(1, guessed_time / (double)own.task_time) : 1;
    return (td_time_t)fmin((double)own.surplus * scale / 128, LONGEST_HESITATION);
}

/* A running task may outlast its prediction, and then change the case for moving the others. */
static void look_again_soon(td_step_t *step)
{
    td_time_t quarter = (step->own.task_time + step->own.overrun) / 4;
    td_time_t pause = td_agent_pause(step->agent, step->now);
    td_step_again_in(step, quarter > pause ? quarter : pause);
}

void td_step_offer(td_step_t *step)
{
    drop_the_sated(step);
    bool has_takers = step->agent->contacts.hungry.count > 0;
    if (has_takers && step->own.busy_for < hesitation(step->own)) {
        td_step_again_in(step, hesitation(step->own) - step->own.busy_for);
        return;
    }
    if (has_takers) {
        feed_the_hungry(step);
    }
    feed_ahead_of_need(step);
    hand_over_the_rest(step);
    spread_hints(step);
    if (has_takers && step->own.surplus > 0) {
        look_again_soon(step);
    }
}

static void give_back_for(td_step_t *step, td_contact_t *contact)
{
    td_candidate_t task;
    for (int origin = 0; step->own.remote > 0;) {
        td_deal_t deal = deal_with(step, contact);
        /* It has travelled once, and may have to twice more. */
        deal.latency = 2 * deal.latency + step->own.task_time / 4;
        if (!step->actions->give_back(step->actions->context, &deal, &task, &origin)) {
            return;
        }
        if (origin != contact->rank) {
            step->actions->hint(step->actions->context, contact->rank, origin, 1);
        }
        contact->heard.backlog =
            deal.other_backlog - contact->unanswered + td_deal_terms(&deal, task).time;
        contact->heard.horizon += td_deal_terms(&deal, task).time;
        contact->heard_at = step->now;
        note_departure(step, &step->own.remote, task);
    }
}

/* Only tasks that are held up, or came in error: what this rank knows of others is too stale to
 * even out the end. */
void td_step_give_back(td_step_t *step)
{
    td_agent_t *agent = step->agent;
    td_time_t ahead = step->own.backlog - step->own.surplus - step->own.remote;
    ahead = ahead > LARGEST_BATCH ? ahead - LARGEST_BATCH : 0; /* which may be arriving */
    td_time_t soonest_holdup = td_agent_horizon(agent, step->own) + step->own.task_time;
    td_time_t excess = step->own.is_overfed ? step->own.remote : 0;
    if (ahead / 2 + step->own.overrun + excess > soonest_holdup) {
        for (size_t i = 0; i < agent->contacts.informed.count && step->own.surplus == 0; i++) {
            td_contact_t *contact = agent->contacts.informed.items[i];
            if (contact->is_neighbour ? td_contact_is_hungry(contact) : contact->has_spoken) {
                give_back_for(step, contact);
            }
        }
    }
    td_step_again_in(step, soonest_holdup + step->own.remote + step->own.overrun / 4);
}
