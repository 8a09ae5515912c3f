/* launch.h: the arguments and the environment with which a CPU runs a request. Any thread. */
#pragma once

#include "batch.h"
#include "bytes.h"
#include "server/protocol.h"

typedef struct {
    td_command_t header;
    td_bytes_t strings;
    td_bytes_t kind;            /* equal for those that one server can run */
    const char *folder, *input; /* in the batch's text; or "" */
    bool loads_from_folder;     /* libraries may be found there, so its server starts in it */
} td_launch_t;

/* The value that the job was started with, or NULL. The name ends in its `=`. */
const char *td_first_variable(const char *name);

td_launch_t td_launch_make(const td_request_t *request, const char *text,
                           const td_welcome_t *program);

/* What a server for it is started with. */
td_launch_t td_launch_for_server(const td_launch_t *launch);

/* A failure shows in the report, or in its absence. */
void td_launch_send(const td_launch_t *launch, int control, const int *descriptors, int count);
void td_launch_free(td_launch_t *launch);
