/* The GPU's end of host_call.h. One thread of a team at a time talks to the host. */
#include "team.h"

enum { BAD_DESCRIPTOR = 9, TOO_MANY_FILES = 24, NAME_TOO_LONG = 36 }; /* Linux's errno */
enum { FIRST_FILE = 3 };

static bool greet(td_host_t *host)
{
    void *file = host->message.channel = td_rpc_fopen(TD_GREETING_PATH, "re");
    if (file == NULL) {
        return false;
    }
    bool is_greeted =
        td_rpc_fread(&host->greeting, 1, sizeof host->greeting, file) == sizeof host->greeting &&
        host->greeting.magic == TD_GREETING_MAGIC;
    int64_t channel = is_greeted ? td_host_call(&(td_call_t){.what = TD_HOST_CHANNEL}) : 0;
    td_rpc_fclose(file);
    host->message.channel = channel > 0 ? (void *)channel : NULL;
    return channel > 0;
}

/* One team at a time, since a GPU holds more teams than a process usually has descriptors. */
bool td_host_connect(void)
{
    static int lock;
    td_lock(&lock);
    bool is_connected = greet(&td_team()->host);
    td_unlock(&lock);
    return is_connected;
}

void td_host_disconnect(void)
{
    if (td_team()->host.message.channel != NULL) {
        td_rpc_fclose(td_team()->host.message.channel);
    }
}

/* The call is in the message, and the lock is held. */
__attribute__((noinline)) static int64_t exchange(td_host_t *host)
{
    td_message_t *message = &host->message;
    size_t size = 0;
    void *output = NULL;
    for (int i = 0; i < TD_ARGUMENTS; i++) {
        td_argument_t *argument = &message->call.arguments[i];
        if (argument->kind == TD_DESCRIPTOR) {
            if (argument->value >= TD_MOST_FILES || host->files[argument->value] == 0) {
                return -BAD_DESCRIPTOR;
            }
            argument->value = host->files[argument->value] - 1;
        } else if (argument->kind == TD_INPUT) {
            if (argument->size > TD_PAYLOAD - size) {
                return -NAME_TOO_LONG;
            }
            td_move(message->inputs + size, (void *)argument->value, argument->size);
            size += argument->size;
        } else if (argument->kind != TD_VALUE) {
            output = (void *)argument->value;
        }
    }
    td_rpc_host_call(host->greeting.serve, message, offsetof(td_message_t, inputs) + size);
    td_reply_t reply = {0};
    if (message->call.what != TD_HOST_SPILL) {
        td_rpc_fread(&reply, 1, sizeof reply, message->channel);
    }
    if (reply.size > 0) {
        td_rpc_fread(output, 1, reply.size, message->channel);
    }
    return reply.result;
}

static int64_t open_file(td_host_t *host)
{
    int number = FIRST_FILE;
    while (number < TD_MOST_FILES && host->files[number] != 0) {
        number++;
    }
    int64_t result = number < TD_MOST_FILES ? exchange(host) : -TOO_MANY_FILES;
    if (result < 0) {
        return result;
    }
    host->files[number] = (int)result + 1;
    return number;
}

__attribute__((noinline)) int64_t td_host_call(const td_call_t *call)
{
    td_host_t *host = &td_team()->host;
    td_lock(&host->lock);
    host->message.call = *call;
    int64_t result = call->what == TD_HOST_OPEN ? open_file(host) : exchange(host);
    if (call->what == TD_HOST_CLOSE && call->arguments[0].value < TD_MOST_FILES) {
        host->files[call->arguments[0].value] = 0;
    }
    td_unlock(&host->lock);
    return result;
}

void td_host_close_files(void)
{
    for (int number = FIRST_FILE; number < TD_MOST_FILES; number++) {
        if (td_team()->host.files[number] != 0) {
            td_host_call(&(td_call_t){TD_HOST_CLOSE, {{.value = number, .kind = TD_DESCRIPTOR}}});
        }
    }
}

__attribute__((noinline)) void td_output(int stream, const void *bytes, size_t size)
{
    td_team_t *team = td_team();
    td_lock(&team->host.lock);
    uint64_t *written = &team->result->size[stream];
    while (size > 0) {
        size_t room = *written < TD_HEAD_SIZE ? TD_HEAD_SIZE - *written : TD_PAYLOAD;
        size_t part = size < room ? size : room;
        if (*written < TD_HEAD_SIZE) {
            td_move(team->result->head[stream] + *written, bytes, part);
        } else {
            team->host.message.call = (td_call_t){TD_HOST_SPILL,
                                                  {{.value = team->request->id},
                                                   {.value = stream},
                                                   {.value = *written},
                                                   {(uintptr_t)bytes, part, TD_INPUT}}};
            exchange(&team->host);
        }
        *written += part;
        bytes = (const char *)bytes + part;
        size -= part;
    }
    td_unlock(&team->host.lock);
}
