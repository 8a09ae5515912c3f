/* folder.h: the folder of -o. An instance counts as finished once its row is in the table, which is
 * after its files are whole. No file is ever written over. An error ends the job. One thread at a
 * time. */
#pragma once

#include "options.h"
#include "table.h"

typedef struct {
    const char *path;
    const td_options_t *options;
    int descriptor;
    td_arguments_t *arguments;
    int line_digits, ordinal_digits;
    FILE *table; /* open for appending, from the first row on */
    td_bytes_t scratch;
} td_folder_t;

typedef struct {
    char text[32];
} td_file_name_t;

/* Makes it, and keeps other runs out of it until the process ends. For a dry run
 * it does neither, and the descriptor is -1 if there is none. */
td_folder_t td_folder_open(const td_options_t *options, td_arguments_t *arguments);

/* Sets the line, ordinal, name, arguments and setup. Those two last until the next call. */
void td_folder_identify(td_folder_t *folder, uint32_t instance, td_row_t *row);

td_file_name_t td_folder_file(const td_row_t *row, int stream);

/* The table must exist. Rows are safe from a kill once they are flushed. */
void td_folder_append(td_folder_t *folder, const td_row_t *row);
void td_folder_flush(td_folder_t *folder);

/* Writes the instance's files, and appends its row. */
void td_folder_add(td_folder_t *folder, const td_request_t *request, const td_result_t *result,
                   const char *device);

/* Puts the table in order. */
void td_folder_close(td_folder_t *folder);
