#include "rtl/scopes.h"

#include "support/log.h"

#include <stdlib.h>

/* A scope that is missed only costs another napper. */
enum { SCOPES_SEARCHED = 16 };

pthread_mutex_t td_scopes_lock = PTHREAD_MUTEX_INITIALIZER;
static td_link_t teams = TD_LIST_EMPTY(teams);
static td_link_t spare_teams = TD_LIST_EMPTY(spare_teams); /* so that a bell is never freed */
static _Thread_local int serial_teams;

/* libomp reuses a task team's memory, in rare cases with a napper still queued in it. */
td_team_t *td_team_of(const llvm_task_header_t *header)
{
    int threads = omp_get_num_threads(), level = omp_get_level();
    TD_LIST_FOR_EACH (link, &teams) {
        td_team_t *team = TD_CONTAINER(link, td_team_t, link);
        if (team->key == header->task_team && team->threads == threads && team->level == level) {
            return team;
        }
    }
    return NULL;
}

static td_team_t *add_team(const llvm_task_header_t *header)
{
    td_link_t *spare = td_list_pop(&spare_teams);
    td_team_t *team =
        spare != NULL ? TD_CONTAINER(spare, td_team_t, link) : td_allocate_zeroed(1, sizeof *team);
    team->key = header->task_team;
    team->threads = omp_get_num_threads();
    team->level = omp_get_level();
    team->first_thread = pthread_self();
    serial_teams += team->threads == 1;
    td_list_init(&team->scopes);
    td_list_init(&team->landed);
    td_list_prepend(&teams, &team->link);
    return team;
}

td_scope_t *td_scope_of(const llvm_task_header_t *header, bool is_hold)
{
    td_team_t *team = td_team_of(header);
    team = team != NULL ? team : add_team(header);
    /* Each thread's hold is a scope of its own. */
    const void *key = is_hold ? (void *)&serial_teams : team->threads == 1 ? header->parent : NULL;
    int searched = 0;
    TD_LIST_FOR_EACH (link, &team->scopes) {
        td_scope_t *scope = TD_CONTAINER(link, td_scope_t, link);
        if (scope->key == key) {
            td_list_prepend(&team->scopes, td_list_remove(link));
            return scope;
        }
        if (++searched == SCOPES_SEARCHED) {
            break;
        }
    }
    td_scope_t *scope = td_allocate(sizeof *scope);
    *scope = (td_scope_t){.team = team, .key = key};
    td_list_prepend(&team->scopes, &scope->link);
    return scope;
}

void td_scope_add_napper(td_scope_t *scope)
{
    scope->nappers++;
    scope->team->nappers++;
}

void td_scope_retire_napper(td_scope_t *scope)
{
    td_team_t *team = scope->team;
    if (--scope->nappers == 0) {
        free(TD_CONTAINER(td_list_remove(&scope->link), td_scope_t, link));
    }
    if (--team->nappers == 0) {
        serial_teams -= team->threads == 1;
        td_list_prepend(&spare_teams, td_list_remove(&team->link));
    }
}

void td_scope_count_away(td_scope_t *scope, int change)
{
    if (scope != NULL) {
        scope->away += change;
        scope->team->away += change;
    }
}

void td_scopes_forget(void)
{
    pthread_mutex_init(&td_scopes_lock, NULL);
    td_list_init(&teams);
    td_list_init(&spare_teams);
    serial_teams = 0;
}

bool td_scopes_in_serial_team(void)
{
    if (serial_teams == 0 || omp_get_num_threads() > 1) {
        return false;
    }
    int level = omp_get_level();
    bool has_team = false;
    pthread_mutex_lock(&td_scopes_lock);
    TD_LIST_FOR_EACH (link, &teams) {
        const td_team_t *team = TD_CONTAINER(link, td_team_t, link);
        has_team |= team->threads == 1 && team->level == level &&
                    pthread_equal(team->first_thread, pthread_self());
    }
    pthread_mutex_unlock(&td_scopes_lock);
    return has_team;
}
