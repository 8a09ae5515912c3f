#include "balancer/contacts.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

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

static void add_neighbour(td_contacts_t *contacts, int rank, td_time_t horizon)
{
    td_contact_t *contact = td_contacts_find(contacts, rank);
    if (!contact->is_neighbour) {
        contact->is_neighbour = contact->knows_hunger = true;
        contact->heard.horizon = horizon;
        TD_ARRAY_PUSH(&contacts->informed, contact);
        td_contacts_note_hunger(contacts, contact);
    }
}

void td_contacts_init(td_contacts_t *contacts, int self, int ranks, td_time_t horizon)
{
    *contacts = (td_contacts_t){0};
    for (int distance = 1; distance < ranks; distance += ranks <= SMALL_JOB ? 1 : distance) {
        add_neighbour(contacts, (self + distance) % ranks, horizon);
        add_neighbour(contacts, (self + ranks - distance) % ranks, horizon);
    }
    contacts->neighbour_count = contacts->informed.count;
}

void td_contacts_destroy(td_contacts_t *contacts)
{
    tdestroy(contacts->by_rank, free);
    free((void *)contacts->fed.items);
    free((void *)contacts->informed.items);
    free((void *)contacts->hungry.items);
}

void td_contacts_note_origin(td_contacts_t *contacts, td_contact_t *contact)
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

void td_contacts_note_hunger(td_contacts_t *contacts, td_contact_t *contact)
{
    if (!contact->is_listed_hungry) {
        contact->is_listed_hungry = true;
        TD_ARRAY_PUSH(&contacts->hungry, contact);
    }
}

void td_contacts_note_offer(td_contacts_t *contacts, td_contact_t *contact, td_time_t now)
{
    contact->fed_at = now;
    if (!contact->is_listed_fed) {
        contact->is_listed_fed = true;
        TD_ARRAY_PUSH(&contacts->fed, contact);
    }
}
