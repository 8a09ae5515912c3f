#include "rtl/ompt_devices.h"

#include "executor/loading.h"
#include "executor/numbering.h"
#include "rtl/devices.h"
#include "rtl/ompt_tool.h"
#include "support/log.h"
#include "support/settings.h"

#include <pthread.h>
#include <string.h>

typedef struct device {
    struct device *next;
    int number;
    bool is_ours;
    const char *type;
    void *handle;
    const td_module_t *_Atomic newest; /* of the modules that the tool has been told of */
    atomic_bool is_introduced;
    bool is_in_callback;
} device_t;

/* Guards the changes, and so keeps other threads' events back until the tool knows their device.
 * A callback may itself use one, so this lies outside the order of lock.h. */
static pthread_mutex_t introducing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static device_t *_Atomic devices;

static device_t *find(int number, bool is_ours)
{
    device_t *device = devices;
    while (device != NULL && (device->number != number || device->is_ours != is_ours)) {
        device = device->next;
    }
    return device;
}

static device_t *add(int number, bool is_ours, const char *type, void *handle)
{
    pthread_mutex_lock(&introducing);
    device_t *device = find(number, is_ours);
    if (device == NULL) {
        device = td_allocate(sizeof *device);
        *device = (device_t){.next = devices,
                             .number = number,
                             .is_ours = is_ours,
                             .type = memcpy(td_allocate(strlen(type) + 1), type, strlen(type) + 1),
                             .handle = is_ours ? device : handle};
        devices = device;
    }
    pthread_mutex_unlock(&introducing);
    return device;
}

static void load(const device_t *device, const td_module_t *module)
{
    const llvm_binary_t *binary = module->descriptor;
    ompt_device_load_t *callback = TD_OMPT_CALLBACK(device_load);
    td_image_t image = module->cpu_image;
    if (image.bytes == NULL && binary->image_count > 0) {
        image = td_image_of(binary->images);
    }
    if (callback != NULL) {
        callback(device->number, NULL, -1, NULL, image.size, (void *)image.bytes, NULL,
                 (uintptr_t)module);
    }
}

static void introduce(device_t *device)
{
    const td_module_t *newest = device->is_ours ? td_modules() : NULL;
    if (device->is_introduced && device->newest == newest) {
        return;
    }
    pthread_mutex_lock(&introducing);
    if (!device->is_in_callback) {
        device->is_in_callback = true;
        ompt_device_initialize_t *initialize = TD_OMPT_CALLBACK(device_initialize);
        if (!device->is_introduced && initialize != NULL) {
            initialize(device->number, device->type, device->handle, td_ompt_lookup, NULL);
        }
        newest = device->is_ours ? td_modules() : NULL;
        for (const td_module_t *module = newest; module != NULL && module != device->newest;
             module = module->next) {
            if (module->loaded) {
                load(device, module);
            }
        }
        device->newest = newest;
        device->is_introduced = true;
        device->is_in_callback = false;
    }
    pthread_mutex_unlock(&introducing);
}

int td_ompt_llvm_device(int number)
{
    device_t *device = find(number, false);
    if (device != NULL) {
        introduce(device);
    }
    return number;
}

int td_ompt_device(int number)
{
    int shown = td_device_shown_number(number);
    if (td_device_number_is_ours(number)) {
        device_t *device = find(shown, true);
        introduce(device != NULL ? device : add(shown, true, "targetDART", NULL));
    } else {
        td_ompt_llvm_device(number);
    }
    return shown;
}

static void unload(const device_t *device, const td_module_t *module)
{
    ompt_device_unload_t *callback = TD_OMPT_CALLBACK(device_unload);
    if (callback != NULL) {
        callback(device->number, (uintptr_t)module);
    }
}

void td_ompt_unload(const td_module_t *module)
{
    for (const device_t *device = devices; device != NULL && td_ompt_is_on; device = device->next) {
        for (const td_module_t *known = device->newest; known != NULL; known = known->next) {
            if (known == module) {
                unload(device, module);
            }
        }
    }
}

static void finalize(const device_t *device)
{
    ompt_device_finalize_t *callback = TD_OMPT_CALLBACK(device_finalize);
    if (device != NULL && device->is_introduced && callback != NULL) {
        callback(device->number);
    }
}

void td_ompt_finalize_devices(void)
{
    if (!atomic_exchange(&td_ompt_is_on, false)) {
        return;
    }
    for (const device_t *device = devices; device != NULL; device = device->next) {
        for (const td_module_t *module = device->newest; module != NULL; module = module->next) {
            if (module->loaded) {
                unload(device, module);
            }
        }
        if (device->is_ours) {
            finalize(device);
        }
    }
}

void td_ompt_on_llvm_initialize(int number, const char *type, void *handle, ompt_lookup_t *lookup,
                                const char *documentation)
{
    (void)lookup;
    (void)documentation;
    device_t *device = add(number, false, type, handle);
    if (td_config.default_device == TD_DEFAULT_DEVICE_OFF) {
        introduce(device);
    }
}

void td_ompt_on_llvm_load(int number, const char *file, int64_t offset, void *address_in_file,
                          size_t size, void *on_host, void *on_device, uint64_t module)
{
    const device_t *device = find(number, false);
    ompt_device_load_t *callback = TD_OMPT_CALLBACK(device_load);
    if (callback != NULL && (td_unseen_calls == 0 || (device != NULL && device->is_introduced))) {
        callback(td_ompt_llvm_device(number), file, offset, address_in_file, size, on_host,
                 on_device, module);
    }
}

void td_ompt_on_llvm_finalize(int number)
{
    finalize(find(number, false));
}
