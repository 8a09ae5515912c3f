/* table.h: results.csv, which has a row for each finished instance of a folder. An error ends the
 * job. */
#pragma once

#include "arguments.h"
#include "batch.h"

#include <stdio.h>

#define TD_TABLE_NAME "results.csv"

typedef struct {
    uint32_t line, ordinal;
    int status, signal;
    double seconds, cpu_seconds;
    uint64_t size[TD_STREAMS];
    uint64_t peak_bytes; /* 0 if this and the CPU's time are unknown */
    uint32_t attempts;
    td_ending_t ending;
    char device[12];
    char name[24];   /* of its files, without .out or .err */
    char *arguments; /* as td_table_arguments() gives them */
    char *setup;     /* as td_setup_describe() gives it */
} td_row_t;

/* The rows own their arguments and setup. */
typedef TD_ARRAY(td_row_t) td_rows_t;

/* Replaces the text by what the table has for the instance. */
void td_table_arguments(const td_instance_t *instance, td_bytes_t *text);

/* A missing table has no rows, and an unfinished last row does not count. Reads the
 * columns of any release. */
td_rows_t td_table_read(int folder, const char *path_of_folder);

/* Replaces the table in one step, by the rows in order. */
void td_table_write(int folder, const char *path_of_folder, td_rows_t *rows);

void td_table_put_row(FILE *stream, const td_row_t *row);
void td_table_free(td_rows_t *rows);
