/* files.h: whole reads and writes, and folders. They return false with errno set. */
#pragma once

#include "bytes.h"

#include <stdbool.h>

/* Appends what is left of the file, and fails with EFBIG as soon as that is more than `most`. */
bool td_read_all(int file, size_t most, td_bytes_t *bytes);

bool td_write_all(int file, const void *data, size_t size);

/* Makes it and its parents, where they are missing. */
bool td_make_folders(const char *path);
