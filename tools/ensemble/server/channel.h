/* channel.h: whole messages with descriptors, over a socket. They return false with errno set.
 *
 * This folder calls the kernel through syscall(). It runs before the constructors of libraries that
 * wrap the C library, in programs that may have a `read` or `kill` of their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_DESCRIPTORS = 3 };

bool td_channel_send(int socket, const void *bytes, size_t size, const int *descriptors, int count);

/* Descriptors that do not come are -1, and the others close on exec. The end of the stream is
 * ECONNRESET. */
bool td_channel_receive(int socket, void *bytes, size_t size, int *descriptors, int count);
