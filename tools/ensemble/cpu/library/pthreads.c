/* Keys and the ends of threads. A key's destructor is the program's code, so it must run while the
 * thread still belongs to the instance. C11's threads are put on top. */
#include "../runtime.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <threads.h>

typedef struct {
    void *(*body)(void *);
    int (*c11_body)(void *);
    void *argument;
} start_t;

/* A key's generation is odd while it exists, and a value counts only with the current one. */
static struct {
    atomic_uint generation;
    void (*destructor)(void *);
} keys[PTHREAD_KEYS_MAX];

static _Thread_local struct {
    unsigned generation;
    void *value;
} *values;

int td_libc_pthread_key_create(pthread_key_t *key_p, void (*destructor)(void *))
{
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        unsigned old = keys[key].generation;
        if (old % 2 == 0 && atomic_compare_exchange_strong(&keys[key].generation, &old, old + 1)) {
            keys[key].destructor = destructor;
            *key_p = key;
            return 0;
        }
    }
    return EAGAIN;
}

static bool exists(pthread_key_t key)
{
    return key < PTHREAD_KEYS_MAX && keys[key].generation % 2 == 1;
}

int td_libc_pthread_key_delete(pthread_key_t key)
{
    return exists(key) ? (keys[key].generation++, 0) : EINVAL;
}

void *td_libc_pthread_getspecific(pthread_key_t key)
{
    bool is_set = values != NULL && exists(key) && values[key].generation == keys[key].generation;
    return is_set ? values[key].value : NULL;
}

int td_libc_pthread_setspecific(pthread_key_t key, const void *value)
{
    if (!exists(key)) {
        return EINVAL;
    }
    if (values == NULL && (values = calloc(PTHREAD_KEYS_MAX, sizeof *values)) == NULL) {
        return ENOMEM;
    }
    values[key].generation = keys[key].generation;
    values[key].value = (void *)value;
    return 0;
}

static void destroy_values(void *unused)
{
    (void)unused;
    for (int i = 0; values != NULL && i < PTHREAD_DESTRUCTOR_ITERATIONS * PTHREAD_KEYS_MAX; i++) {
        pthread_key_t key = i % PTHREAD_KEYS_MAX;
        void *value = td_libc_pthread_getspecific(key);
        if (value != NULL && keys[key].destructor != NULL) {
            values[key].value = NULL;
            keys[key].destructor(value);
        }
    }
    free(values);
    values = NULL;
}

static void *run_thread(void *argument)
{
    start_t start = *(start_t *)argument;
    free(argument);
    void *result = NULL;
    pthread_cleanup_push(destroy_values, NULL);
    result = start.body != NULL ? start.body(start.argument)
                                : (void *)(intptr_t)start.c11_body(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

static int start_thread(pthread_t *handle_p, const pthread_attr_t *attributes, start_t start)
{
    start_t *copy = malloc(sizeof *copy);
    if (copy == NULL) {
        return EAGAIN;
    }
    *copy = start;
    return td_instance_start_thread(handle_p, attributes, run_thread, copy);
}

int td_libc_pthread_create(pthread_t *handle_p, const pthread_attr_t *attributes,
                           void *(*body)(void *), void *argument)
{
    return start_thread(handle_p, attributes, (start_t){.body = body, .argument = argument});
}

void td_libc_pthread_exit(void *result)
{
    if (!td_instance_is_main_thread()) {
        td_instance_exit_thread(result);
    }
    destroy_values(NULL);
    td_instance_wait_for_threads();
    exit(EXIT_SUCCESS);
}

static int as_c11(int error)
{
    return error == 0 ? thrd_success : thrd_error;
}

int td_libc_thrd_create(thrd_t *handle_p, int (*body)(void *), void *argument)
{
    return as_c11(start_thread(handle_p, NULL, (start_t){.c11_body = body, .argument = argument}));
}

int td_libc_thrd_join(thrd_t handle, int *result_p)
{
    void *result = NULL;
    int error = pthread_join(handle, &result);
    if (result_p != NULL) {
        *result_p = (int)(intptr_t)result;
    }
    return as_c11(error);
}

int td_libc_thrd_detach(thrd_t handle)
{
    return as_c11(pthread_detach(handle));
}

void td_libc_thrd_exit(int result)
{
    td_libc_pthread_exit((void *)(intptr_t)result);
}

int td_libc_tss_create(tss_t *key_p, void (*destructor)(void *))
{
    return as_c11(td_libc_pthread_key_create(key_p, destructor));
}

void td_libc_tss_delete(tss_t key)
{
    td_libc_pthread_key_delete(key);
}

void *td_libc_tss_get(tss_t key)
{
    return td_libc_pthread_getspecific(key);
}

int td_libc_tss_set(tss_t key, void *value)
{
    return as_c11(td_libc_pthread_setspecific(key, value));
}
