/* The source of two libraries that matter only for their names; see cuda.c. */
typedef int td_nothing_t;
