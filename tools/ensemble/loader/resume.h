/* resume.h: what a folder holds from earlier runs.
 *
 * A result belongs to its arguments and setup, wherever their line now stands. The folder itself
 * holds only results of the present lines, under their present names. All others move into a folder
 * earlier-N inside it, with a table of their own, and return from there if their arguments do. A
 * row counts only beside files of its sizes, so a kill at any step costs at most a second run of an
 * instance.
 */
#pragma once

#include "folder.h"

/* Exits if the folder holds results. Otherwise it leaves an empty table. */
void td_resume_refuse(td_folder_t *folder);

/* Sets is_done for the instances that have succeeded, and returns their number. Unless it only
 * looks, it leaves their rows and files in the folder, and no others. */
uint32_t td_resume(td_folder_t *folder, bool only_looks, bool *is_done);
