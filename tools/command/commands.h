/* commands.h: the subcommands of `targetdart`. Each gets the arguments after its name and returns
 * the exit status. */
#pragma once

enum { TD_EXIT_USAGE = 2 };

int td_command_info(int argc, char **argv);
int td_command_metrics(int argc, char **argv);
int td_command_report(int argc, char **argv);
int td_command_compare(int argc, char **argv);
int td_command_export(int argc, char **argv);
int td_command_tune(int argc, char **argv);
