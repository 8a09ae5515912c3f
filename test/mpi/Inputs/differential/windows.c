/* The creation of windows, and every kind of epoch on them. */
#include "harness.h"

enum { MANY_WINDOWS = 1500, BYTES = LONG_COUNT * sizeof(int) };

static int out[LONG_COUNT], in[LONG_COUNT];
static _Alignas(64) int exposed[LONG_COUNT];

typedef struct {
    MPI_Win handle;
    int *cells;
    MPI_Aint start_at_next; /* the displacement of the next rank's cells */
} window_t;

static void put(const window_t *window, int count)
{
    fill(out, count);
    MPI_Put(out, count, MPI_INT, next, window->start_at_next, count, MPI_INT, window->handle);
}

static void get(const window_t *window, int count)
{
    MPI_Get(in, count, MPI_INT, next, window->start_at_next, count, MPI_INT, window->handle);
}

static void fences(const window_t *window)
{
    CALL(Win_fence, MPI_MODE_NOPRECEDE, window->handle);
    put(window, LONG_COUNT);
    CALL(Win_fence, 0, window->handle);
    note_bytes(window->cells, BYTES);
    get(window, 3);
    CALL(Win_fence, MPI_MODE_NOSUCCEED, window->handle);
    take(in, 4);
}

static void general_epochs(const window_t *window)
{
    MPI_Group world, origin, target;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &previous, &origin);
    MPI_Group_incl(world, 1, &next, &target);
    CALL(Win_post, origin, 0, window->handle);
    CALL(Win_start, target, 0, window->handle);
    put(window, LONG_COUNT);
    CALL(Win_complete, window->handle);
    CALL(Win_wait, window->handle);
    note_bytes(window->cells, BYTES);
    MPI_Group_free(&world);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

/* The target may be in any other call meanwhile, and has to serve the origin from there. */
static void passive_epochs(const window_t *window)
{
    CALL(Barrier, WORLD);
    CALL(Win_lock, MPI_LOCK_EXCLUSIVE, next, 0, window->handle);
    put(window, LONG_COUNT);
    CALL(Win_flush, next, window->handle);
    get(window, LONG_COUNT);
    CALL(Win_unlock, next, window->handle);
    take(in, LONG_COUNT);
    CALL(Barrier, WORLD);

    CALL(Win_lock_all, 0, window->handle);
    int one = 1, before = -1;
    MPI_Fetch_and_op(&one, &before, MPI_INT, next, window->start_at_next, MPI_SUM, window->handle);
    CALL(Win_flush_all, window->handle);
    take(&before, 1);
    CALL(Win_unlock_all, window->handle);
    CALL(Barrier, WORLD);

    CALL(Win_lock, MPI_LOCK_SHARED, rank, 0, window->handle);
    note_bytes(window->cells, BYTES);
    CALL(Win_unlock, rank, window->handle);
}

static void use(const window_t *window)
{
    int *flavour = NULL, *unit = NULL, is_set = 0;
    MPI_Aint *size = NULL;
    MPI_Win_get_attr(window->handle, MPI_WIN_CREATE_FLAVOR, (void *)&flavour, &is_set);
    MPI_Win_get_attr(window->handle, MPI_WIN_DISP_UNIT, (void *)&unit, &is_set);
    MPI_Win_get_attr(window->handle, MPI_WIN_SIZE, (void *)&size, &is_set);
    note("  flavour %d, unit %d, size %ld", *flavour, *unit, (long)*size);
    fences(window);
    general_epochs(window);
    passive_epochs(window);
}

static void free_window(window_t *window)
{
    CALL(Win_free, &window->handle);
    note("  null window %d", window->handle == MPI_WIN_NULL);
}

static void created_window(void)
{
    window_t window = {.cells = exposed};
    COUNTED(Win_create, exposed, BYTES, sizeof(int), MPI_INFO_NULL, WORLD, &window.handle);
    use(&window);
    free_window(&window);
}

static void allocated_window(void)
{
    window_t window = {0};
    COUNTED(Win_allocate, BYTES, sizeof(int), MPI_INFO_NULL, WORLD, &window.cells, &window.handle);
    use(&window);
    free_window(&window);
}

static void shared_window(void)
{
    window_t window = {0};
    COUNTED(Win_allocate_shared, BYTES, sizeof(int), MPI_INFO_NULL, WORLD, &window.cells,
            &window.handle);
    use(&window);
    free_window(&window);
}

static void dynamic_window(void)
{
    window_t window = {.cells = exposed};
    MPI_Aint start = 0;
    CALL(Win_create_dynamic, MPI_INFO_NULL, WORLD, &window.handle);
    MPI_Win_attach(window.handle, exposed, BYTES);
    MPI_Get_address(exposed, &start);
    COUNTED(Sendrecv, &start, 1, MPI_AINT, previous, 0, &window.start_at_next, 1, MPI_AINT, next, 0,
            WORLD, MPI_STATUS_IGNORE);
    use(&window);
    MPI_Win_detach(window.handle, exposed);
    free_window(&window);
}

/* MPICH has about 2,000 communicators and needs one for each window, so none is to spare. Few of
 * the windows span the ranks: on a busy machine, each of those takes several time slices. */
static void many_windows(void)
{
    static MPI_Win windows[MANY_WINDOWS];
    int created = 0, freed = 0;
    for (int i = 0; i < MANY_WINDOWS; i++) {
        int *cell = NULL;
        MPI_Comm comm = i % 100 == 0 ? WORLD : MPI_COMM_SELF;
        created += MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, comm, &cell,
                                    &windows[i]) == MPI_SUCCESS;
    }
    for (int i = 0; i < MANY_WINDOWS; i++) {
        freed += MPI_Win_free(&windows[i]) == MPI_SUCCESS;
    }
    note("  created %d, freed %d", created, freed);
}

const scenario_t window_scenarios[] = {
    SCENARIO(created_window), SCENARIO(allocated_window), SCENARIO(shared_window),
    SCENARIO(dynamic_window), SCENARIO(many_windows),     {0},
};
