/* status.h: the result of a call that can fail, and a task's return code. */
#pragma once

typedef enum {
    TD_OK,
    TD_ERR_NO_MEMORY,
    TD_ERR_INVALID,  /* malformed input */
    TD_ERR_NO_IMAGE, /* the kernel is not available for this device */
    TD_ERR_DEVICE,   /* a device operation failed */
    TD_ERR_RETURNED, /* another rank gives the task back without having run it */
    TD_STATUS_COUNT
} td_status_t;

const char *td_status_text(td_status_t status);
