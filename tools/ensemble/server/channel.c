#include "channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(TD_MOST_DESCRIPTORS * sizeof(int))];
} rights_t;

/* The rights go with the first part. */
static bool transfer(long call, int flags, int socket, struct iovec rest, rights_t *rights,
                     int count)
{
    while (rest.iov_len > 0) {
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (count > 0) {
            message.msg_control = rights;
            message.msg_controllen = CMSG_SPACE(count * sizeof(int));
        }
        long size = syscall(call, socket, &message, flags);
        if (size > 0) {
            rest = (struct iovec){(char *)rest.iov_base + size, rest.iov_len - size};
            count = 0;
        } else if (size == 0 || errno != EINTR) {
            errno = size == 0 ? ECONNRESET : errno;
            return false;
        }
    }
    return true;
}

bool td_channel_send(int socket, const void *bytes, size_t size, const int *descriptors, int count)
{
    rights_t rights = {.room = {0}};
    rights.header = (struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    if (count > 0) {
        memcpy(CMSG_DATA(&rights.header), descriptors, count * sizeof(int));
    }
    return transfer(SYS_sendmsg, MSG_NOSIGNAL, socket, (struct iovec){(void *)bytes, size}, &rights,
                    count);
}

bool td_channel_receive(int socket, void *bytes, size_t size, int *descriptors, int count)
{
    rights_t rights = {.room = {0}};
    bool is_whole = transfer(SYS_recvmsg, MSG_CMSG_CLOEXEC, socket, (struct iovec){bytes, size},
                             &rights, count);
    for (int i = 0; i < count; i++) {
        descriptors[i] = -1;
        if (rights.header.cmsg_len >= CMSG_LEN((i + 1) * sizeof(int))) {
            memcpy(&descriptors[i], CMSG_DATA(&rights.header) + i * sizeof(int), sizeof(int));
        }
    }
    return is_whole;
}
