/* list.h: an intrusive circular list. The head is a link that belongs to no element. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct td_link {
    struct td_link *previous, *next;
} td_link_t;

#define TD_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define TD_LIST_EMPTY(head) {&(head), &(head)}

/* The body may remove the current link. */
#define TD_LIST_FOR_EACH(link, head)                                                               \
    for (td_link_t *link = (head)->next, *link##_next = link->next; link != (head);                \
         link = link##_next, link##_next = link->next)

static inline void td_list_init(td_link_t *head)
{
    head->previous = head->next = head;
}

static inline bool td_list_is_empty(const td_link_t *head)
{
    return head->next == head;
}

static inline void td_list_prepend(td_link_t *head, td_link_t *link)
{
    link->previous = head;
    link->next = head->next;
    head->next->previous = link;
    head->next = link;
}

static inline void td_list_append(td_link_t *head, td_link_t *link)
{
    td_list_prepend(head->previous, link);
}

static inline td_link_t *td_list_remove(td_link_t *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    return link;
}

/* NULL if the list is empty. */
static inline td_link_t *td_list_pop(td_link_t *head)
{
    td_link_t *first = head->next;
    if (first == head) {
        return NULL;
    }
    head->next = first->next;
    first->next->previous = head;
    return first;
}

/* Moves every element of source to the end of head. */
static inline void td_list_splice(td_link_t *head, td_link_t *source)
{
    if (!td_list_is_empty(source)) {
        source->next->previous = head->previous;
        head->previous->next = source->next;
        source->previous->next = head;
        head->previous = source->previous;
        td_list_init(source);
    }
}
