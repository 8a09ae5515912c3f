/* contacts.h: what one rank believes of the others that it talks to. Pure. */
#pragma once

#include "balancer/agent.h"
#include "scheduler/trend.h"
#include "support/array.h"

typedef struct {
    int rank;
    bool is_neighbour, has_spoken;
    td_outlook_t heard;
    td_time_t heard_at;
    td_time_t unanswered; /* offered to it, and not yet part of what was heard */
    td_time_t fed_at, rest_until;
    td_link_speed_t link;
    td_residence_t residence;
    uint64_t result_step; /* the latest in which it has returned a result */
    td_trend_t pace;
    td_time_t warned_at; /* when the pace that it tells of last changed */
    int probes;          /* since it last seemed to become much slower */
    bool is_probed;      /* the next of its times is to decide its pace */
    bool is_listed_hungry, is_listed_fed;
    bool knows_hunger; /* it believes that this rank wants tasks */
} td_contact_t;

typedef TD_ARRAY(td_contact_t *) td_contact_list_t;

typedef struct {
    void *by_rank;
    /* Those that this rank keeps informed: its neighbours, and then its latest other origins. */
    td_contact_list_t informed;
    size_t neighbour_count;
    td_contact_list_t hungry, fed; /* may hold some that no longer are */
} td_contacts_t;

/* Ranks start idle, so each neighbour is taken to be hungry, and to know that this rank is. */
void td_contacts_init(td_contacts_t *contacts, int self, int ranks, td_time_t horizon);
void td_contacts_destroy(td_contacts_t *contacts);

/* Adds the contact if it is new. It lasts as long as the others. */
td_contact_t *td_contacts_find(td_contacts_t *contacts, int rank);

void td_contacts_note_origin(td_contacts_t *contacts, td_contact_t *contact);
void td_contacts_note_hunger(td_contacts_t *contacts, td_contact_t *contact);
void td_contacts_note_offer(td_contacts_t *contacts, td_contact_t *contact, td_time_t now);

static inline bool td_contact_is_hungry(const td_contact_t *contact)
{
    return contact->heard.backlog < contact->heard.horizon;
}

/* If it has worked steadily since it was last heard. */
static inline td_time_t td_contact_backlog(const td_contact_t *contact, td_time_t now)
{
    td_time_t left = contact->heard.backlog - (now - contact->heard_at);
    return (left > 0 ? left : 0) + contact->unanswered;
}

/* Only an origin can measure it. */
static inline double td_contact_pace(const td_contact_t *contact)
{
    return td_trend_or(&contact->pace, contact->heard.pace > 0 ? 1 / contact->heard.pace : 1);
}
