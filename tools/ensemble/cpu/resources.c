#include "resources.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool td_resources_open(td_instance_t *instance, const int files[TD_STANDARD_FILES])
{
    for (int i = 0; i < TD_STANDARD_FILES; i++) {
        const char *mode = i == STDIN_FILENO ? "r" : "w";
        instance->standard[i] = fcntl(files[i], F_DUPFD_CLOEXEC, TD_STANDARD_FILES);
        instance->streams[i] = fdopen(instance->standard[i], mode);
        /* nohup, for one, leaves a stdin that cannot be read. */
        if (instance->streams[i] == NULL && i == STDIN_FILENO) {
            close(instance->standard[i]);
            instance->streams[i] = fopen("/dev/null", "re");
        }
        if (instance->streams[i] == NULL) {
            return false;
        }
        instance->standard[i] = fileno(instance->streams[i]);
    }
    setvbuf(instance->streams[STDERR_FILENO], NULL, _IONBF, 0);
    return true;
}

static void close_stream(const td_instance_t *instance, FILE *stream)
{
    __fsetlocking(stream, FSETLOCKING_BYCALLER); /* a stopped thread may hold its lock */
    if (!instance->flushes_streams) {
        __fpurge(stream);
    }
    fclose(stream);
}

static void release(const td_instance_t *instance, td_resource_t resource)
{
    switch (resource.kind) {
    case TD_DESCRIPTOR:
        close(resource.number);
        break;
    case TD_STREAM:
        close_stream(instance, resource.address);
        break;
    case TD_FOLDER:
        closedir(resource.address);
        break;
    case TD_MAPPING:
        munmap(resource.address, resource.size);
        break;
    case TD_CHILD:
        waitpid(resource.child, NULL, WNOHANG);
        break;
    case TD_PTHREAD:
        pthread_detach((pthread_t)resource.address);
        break;
    }
}

/* The newest first, which is the order in which exit flushes. */
void td_resources_release(td_instance_t *instance)
{
    for (size_t i = instance->resources.count; i-- > 0;) {
        release(instance, instance->resources.items[i]);
    }
    free(instance->resources.items);
    for (int i = TD_STANDARD_FILES; i-- > 0;) {
        close_stream(instance, instance->streams[i]);
    }
    if (instance->locale != NULL) {
        freelocale(instance->locale);
    }
}

void td_resources_add(td_resource_t resource)
{
    td_instance_t *instance = td_lock();
    TD_ARRAY_PUSH(&instance->resources, resource);
    td_unlock();
}

td_resource_t *td_resources_find(td_instance_t *instance, const void *address, int descriptor)
{
    for (size_t i = instance->resources.count; i-- > 0;) {
        td_resource_t *resource = &instance->resources.items[i];
        if (address != NULL ? resource->address == address
                            : descriptor > 0 && resource->number == descriptor) {
            return resource;
        }
    }
    return NULL;
}

void td_resources_remove(td_instance_t *instance, td_resource_t *resource)
{
    const td_resource_t *last = &instance->resources.items[--instance->resources.count];
    for (; resource < last; resource++) {
        resource[0] = resource[1];
    }
}

bool td_resources_drop(const void *address)
{
    td_instance_t *instance = td_lock();
    td_resource_t *resource = td_resources_find(instance, address, -1);
    if (resource != NULL) {
        td_resources_remove(instance, resource);
    }
    td_unlock();
    return resource != NULL;
}

static size_t in_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

/* The program may give up any part of a mapping. Needs the lock. */
static void forget_pages(td_instance_t *instance, char *begin, size_t size)
{
    char *end = begin + in_pages(size);
    for (size_t i = instance->resources.count; i-- > 0;) {
        td_resource_t old = instance->resources.items[i];
        char *old_begin = old.address;
        if (old.kind != TD_MAPPING || old_begin >= end || old_begin + old.size <= begin) {
            continue;
        }
        td_resources_remove(instance, &instance->resources.items[i]);
        if (old_begin < begin) {
            TD_ARRAY_PUSH(&instance->resources, (td_resource_t){.kind = TD_MAPPING,
                                                                .address = old_begin,
                                                                .size = begin - old_begin});
        }
        if (end < old_begin + old.size) {
            TD_ARRAY_PUSH(&instance->resources,
                          (td_resource_t){.kind = TD_MAPPING,
                                          .address = end,
                                          .size = old_begin + old.size - end});
        }
    }
}

static void note_pages(td_instance_t *instance, void *address, size_t size)
{
    forget_pages(instance, address, size);
    TD_ARRAY_PUSH(&instance->resources,
                  (td_resource_t){.kind = TD_MAPPING, .address = address, .size = in_pages(size)});
}

void *td_libc_mmap(void *wish, size_t size, int access, int flags, int number, off_t offset)
{
    td_instance_t *instance = td_lock();
    void *address = mmap(wish, size, access, flags, td_real(number), offset);
    if (address != MAP_FAILED) {
        note_pages(instance, address, size);
    }
    td_unlock();
    return address;
}
TD_ALIAS(mmap64, mmap);

int td_libc_munmap(void *address, size_t size)
{
    td_instance_t *instance = td_lock();
    int result = munmap(address, size);
    if (result == 0) {
        forget_pages(instance, address, size);
    }
    td_unlock();
    return result;
}

/* The last argument is optional, and Linux reads it only if the flags ask for it. */
void *td_libc_mremap(void *old, size_t old_size, size_t size, int flags, void *wish)
{
    td_instance_t *instance = td_lock();
    void *address = mremap(old, old_size, size, flags, (flags & MREMAP_FIXED) != 0 ? wish : NULL);
    if (address != MAP_FAILED) {
        forget_pages(instance, old, old_size);
        note_pages(instance, address, size);
    }
    td_unlock();
    return address;
}
