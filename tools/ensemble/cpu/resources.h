/* resources.h: the files, mappings, children and threads that an instance holds. */
#pragma once

#include "instance.h"

/* Gives a new instance its standard streams, on copies of these descriptors. */
bool td_resources_open(td_instance_t *instance, const int files[TD_STANDARD_FILES]);

/* For an instance without threads. */
void td_resources_release(td_instance_t *instance);

/* The rest is for the instance's threads. */

void td_resources_add(td_resource_t resource);

/* By address, or by descriptor if that is NULL. The lock must be held while the result is used. */
td_resource_t *td_resources_find(td_instance_t *instance, const void *address, int descriptor);
void td_resources_remove(td_instance_t *instance, td_resource_t *resource);

/* Returns false if the instance did not hold it. */
bool td_resources_drop(const void *address);

/* Under a guard, takes the result of a call that opens a descriptor. Ends the guard, and returns
 * the number for the program. */
int td_adopt(int descriptor);

struct stat;
int td_libc_stat(const char *path, struct stat *status_p);
int td_libc_lstat(const char *path, struct stat *status_p);
int td_libc_close(int number);
int td_libc_fflush(FILE *stream);
FILE *td_libc_fdopen(int number, const char *mode);
int td_libc_fclose(FILE *stream);

/* The descriptor behind one of the program's numbers. */
static inline int td_real(int number)
{
    return number >= 0 && number < TD_STANDARD_FILES ? td_self->instance->standard[number] : number;
}

/* A path of the program as the process must name it. It lasts until the end of the block. */
#define TD_PATH(path) td_resolve(path, (char[TD_LONGEST_PATH]){""})
enum { TD_LONGEST_PATH = 4096 + 1 };
const char *td_resolve(const char *path, char room[TD_LONGEST_PATH]);

/* 1 for /dev/stdout, for example, and -1 for other paths. */
int td_standard_named(const char *path);
