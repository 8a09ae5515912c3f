/* OpenMP has no wait for any one of several tasks. So each batch is followed by a task that fulfils
 * the event for which the main thread waits. That thread runs these tasks itself. */
#include "flights.h"

#include <omp.h>
#include <stdbool.h>

static td_flight_t *landed, **landed_end = &landed;
static omp_event_handle_t any_landing;
static bool is_awaited;

static void land(td_flight_t *flight)
{
    flight->next = NULL;
    *landed_end = flight;
    landed_end = &flight->next;
    if (is_awaited) {
        is_awaited = false;
        omp_fulfill_event(any_landing);
    }
}

void td_flights_submit(td_flight_t *flight)
{
    td_ensemble_submit(&flight->batch);
#pragma omp task depend(in : flight->batch.results[0])
    land(flight);
}

td_flight_t *td_flights_wait(void)
{
    if (landed == NULL) {
        omp_event_handle_t event = any_landing; /* detach replaces it */
#pragma omp task detach(event) depend(out : any_landing)
        {
        }
        any_landing = event;
        is_awaited = landed == NULL; /* creating a task may run others */
        if (!is_awaited) {
            omp_fulfill_event(event);
        }
#pragma omp taskwait depend(in : any_landing)
    }
    td_flight_t *flights = landed;
    landed = NULL;
    landed_end = &landed;
    return flights;
}
