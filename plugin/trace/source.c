#include "trace/source.h"

#include "support/sanitizer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns NULL if there is none. */
static const char *search(const td_module_t *module, const char *short_name)
{
    const char *line = strrchr(short_name, ':');
    if (line == NULL) {
        return NULL;
    }
    td_source_t wanted;
    snprintf(wanted.text, sizeof wanted.text, ";%.*s;%d;", (int)(line - short_name), short_name,
             atoi(line + 1));
    td_interval_t span = module->constants[0];
    const char *at = td_sanitizer_search((char *)span.begin, (char *)span.end, wanted.text);
    while ((uintptr_t)at > span.begin) {
        if (*--at == ';') {
            return at;
        }
    }
    return NULL;
}

static td_source_t find(const td_kernel_t *kernel, const char *short_name, const char *location)
{
    location = td_source_is_known(location) ? location : search(kernel->module, short_name);
    return td_source_is_known(location) ? td_source_of(location) : (td_source_t){""};
}

td_source_t td_source_of_region(const td_kernel_t *kernel, const char *location)
{
    char *name = td_names_of_kernel(kernel->name);
    td_source_t source = find(kernel, name, location);
    if (source.text[0] == '\0') {
        snprintf(source.text, sizeof source.text, "%s", name);
    }
    free(name);
    return source;
}

td_name_t td_title_of_region(const td_kernel_t *kernel, const char *location)
{
    char *name = td_names_of_kernel(kernel->name);
    td_name_t title = td_names_title(name, find(kernel, name, location).text);
    free(name);
    return title;
}
