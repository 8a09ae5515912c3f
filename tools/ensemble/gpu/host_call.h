/* host_call.h: what a team on the GPU and server.c on its host say to each other through LLVM's
 * RPC.
 *
 * rpc_host_call() needs the address of a host function, and returns nothing. So each team opens
 * TD_GREETING_PATH, reads the address, and takes the host's FILE as its channel: the server pushes
 * each reply back into that, and the team reads it with fread(). Its first call gets it a channel
 * that has no descriptor. */
#pragma once

#include <stdint.h>

enum { TD_GREETING_DESCRIPTOR = 1000 };
#define TD_GREETING_PATH "/proc/self/fd/1000"
#define TD_GREETING_MAGIC UINT64_C(0x7464656e73656d31)

typedef struct {
    uint64_t magic;
    void *serve;         /* takes a td_message_t */
    uint64_t stack_size; /* of each thread on the GPU */
} td_greeting_t;

/* Any other number is that of a system call. */
enum {
    TD_HOST_SPILL = -1,      /* id, stream, offset, bytes; has no reply */
    TD_HOST_OPEN = -2,       /* path, flags, mode */
    TD_HOST_CLOSE = -3,      /* descriptor */
    TD_HOST_GETENV = -4,     /* name, text, offset; gives the length from there on */
    TD_HOST_STRERROR = -5,   /* number, text */
    TD_HOST_SPLIT_TIME = -6, /* seconds, whether local, struct tm */
    TD_HOST_MKTIME = -7,     /* struct tm, time_t */
    TD_HOST_STRFTIME = -8,   /* format, struct tm, text */
    TD_HOST_CHANNEL = -9,    /* gives a FILE */
    TD_HOST_ALLOCATE = -10,  /* size; gives an address on the GPU */
    TD_HOST_FREE = -11,      /* address */
};

typedef enum {
    TD_VALUE,
    TD_DESCRIPTOR, /* the instance's number for a file */
    TD_INPUT,
    TD_OUTPUT,         /* a call has at most one output */
    TD_COUNTED_OUTPUT, /* the result says how much of it was filled */
} td_argument_kind_t;

typedef struct {
    uint64_t value; /* or the address on the GPU */
    uint32_t size;
    td_argument_kind_t kind;
} td_argument_t;

/* TD_PAYLOAD bounds the output, and the inputs together. */
enum { TD_ARGUMENTS = 4, TD_PAYLOAD = 4096 };

typedef struct {
    int64_t what;
    td_argument_t arguments[TD_ARGUMENTS];
} td_call_t;

typedef struct {
    void *channel;
    td_call_t call;
    char inputs[TD_PAYLOAD]; /* in a row; only these are sent */
} td_message_t;

/* The output follows. */
typedef struct {
    int64_t result; /* minus errno if it failed */
    uint64_t size;
} td_reply_t;
