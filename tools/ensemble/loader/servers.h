/* servers.h: this rank's keeper and fork servers; see server/protocol.h. Any thread. */
#pragma once

#include "launch.h"

typedef struct {
    pid_t pid;
    int control;
    int pipes[TD_STREAMS]; /* non-blocking; -1 if its instances write to the process's streams */
    td_bytes_t kind;
    bool is_loaded;
} td_server_t;

/* First of all, on the main thread. */
void td_servers_open(void);

const td_welcome_t *td_servers_welcome(void);

/* An idle one for the launch, or a new one. `folder` is the instance's, or -1. Returns NULL with
 * errno set. */
td_server_t *td_server_take(const td_launch_t *launch, int folder);

void td_server_give_back(td_server_t *server);

/* What is left below it goes on until the job ends. */
void td_server_dismiss(td_server_t *server, bool has_orphans);

void td_servers_dismiss_idle(void);

/* To each instance and its children. Servers heed only SIGSTOP, SIGCONT and SIGKILL. */
void td_servers_signal(int signal);

/* Gives what the instances have left behind a moment to end, and warns if it does not. */
void td_servers_await_orphans(void);

/* Kills all, and returns when they are gone. No server can be taken afterwards. */
void td_servers_close(void);
