/* The input is an environment, one variable a line. Settings that load are within their limits. */
#include "support/settings.h"
#include "fuzz.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_VARIABLES = 16 };

static void check_values(void)
{
    for (size_t i = 0; i < td_setting_count; i++) {
        const td_setting_t *setting = &td_settings[i];
        int64_t value = td_setting_value(setting);
        if (value == TD_AUTO) {
            REQUIRE(strcmp(setting->fallback, "auto") == 0);
        } else if (value != 0 || strcmp(setting->fallback, "off") != 0) {
            REQUIRE(value >= setting->least && (setting->most == 0 || value <= setting->most));
        }
    }
    REQUIRE(memchr(td_config.trace_path, '\0', sizeof td_config.trace_path) != NULL);
}

/* A line that starts with = is for the setting that its next byte selects, new ones included. */
static char *make_variable(const char *line)
{
    if (line[0] != '=' || line[1] == '\0') {
        return strdup(line);
    }
    char *variable = NULL;
    const char *name = td_settings[(unsigned char)line[1] % td_setting_count].name;
    REQUIRE(asprintf(&variable, "%s=%s", name, line + 2) > 0);
    return variable;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *rest = text;
    char *variables[MOST_VARIABLES + 1] = {0}, **real = environ;
    for (size_t i = 0; i < MOST_VARIABLES && rest != NULL; i++) {
        variables[i] = make_variable(strsep(&rest, "\n"));
    }
    environ = variables;
    td_status_t status = td_settings_load();
    environ = real;
    if (status == TD_OK) {
        check_values();
    }
    for (size_t i = 0; i < MOST_VARIABLES; i++) {
        free(variables[i]);
    }
    free(text);
    return 0;
}
