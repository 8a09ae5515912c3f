#include "export/export.h"

#include "base/messages.h"
#include "commands.h"

#include <stdlib.h>
#include <string.h>

int td_command_export(int argc, char **argv)
{
    td_options_t options = td_options_parse(TD_FOR_EXPORT, argc, argv);
    const char *suffix = strrchr(options.output, '.');
    if (suffix == NULL || strcmp(suffix, TD_OTF2_SUFFIX) != 0) {
        td_export_perfetto(&options);
    } else {
#ifdef TD_HAS_OTF2
        td_export_otf2(&options);
#else
        td_fail("this targetDART was built without OTF2; install libotf2-trace-dev or another "
                "OTF2 3 that pkg-config finds, and build it again");
#endif
    }
    td_options_free(&options);
    return EXIT_SUCCESS;
}
