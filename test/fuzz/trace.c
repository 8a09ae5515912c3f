/* The input is a Paje trace or pj_dump's CSV. Its length selects a command and its options. */
#include "command.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct {
        int (*command)(int, char **);
        char *words[8];
    } uses[] = {
        {td_command_metrics, {"metrics", "-"}},
        {td_command_metrics, {"metrics", "-", "--json", "--weighted", "--normalise"}},
        {td_command_metrics, {"metrics", "-", "--loads", "--unit=ms", "--discard=i*"}},
        {td_command_report, {"report", "-", "-o", "-"}},
        {td_command_report, {"report", "-", "--json"}},
        {td_command_export, {"export", "-", "-o", "-"}},
    };
    size_t use = size % (sizeof uses / sizeof *uses);
    run_command(uses[use].command, uses[use].words + 1, data, size);
    return 0;
}
