#include "tables.h"

#include "support/settings.h"
#include "targetdart.h"

#include <string.h>

#define NAME_AND_NUMBER(device) #device, device

static const struct {
    const char *name;
    int number;
    bool leaves;
    const char *runs_on;
} devices[] = {
    {NAME_AND_NUMBER(TARGETDART_ANY), true, "the CPU or an accelerator"},
    {NAME_AND_NUMBER(TARGETDART_CPU), true, "the CPU"},
    {NAME_AND_NUMBER(TARGETDART_OFFLOAD), true, "an accelerator"},
    {NAME_AND_NUMBER(TARGETDART_ANY_LOCAL), false, "the CPU or an accelerator"},
    {NAME_AND_NUMBER(TARGETDART_CPU_LOCAL), false, "the CPU"},
    {NAME_AND_NUMBER(TARGETDART_OFFLOAD_LOCAL), false, "an accelerator"},
};

static void print_device(td_page_t page, const char *name, const char *number, const char *runs_on,
                         bool leaves)
{
    if (page.format == TD_FORMAT_MAN) {
        fprintf(page.out, ".TP\n\\fB%s\\fR (%s)\nOn %s rank: %s.\n", name, number,
                leaves ? "any" : "its own", runs_on);
    } else {
        fprintf(page.out, "| `%s` | %s | %s | %s |\n", name, number, runs_on,
                leaves ? "yes" : "no");
    }
}

void td_print_devices(td_page_t page)
{
    if (page.format == TD_FORMAT_MARKDOWN) {
        fputs("| Constant | Value | Runs on | Leaves its rank |\n|---|---|---|---|\n", page.out);
    }
    char number[32], runs_on[64];
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
        snprintf(number, sizeof number, "%d", devices[i].number);
        print_device(page, devices[i].name, number, devices[i].runs_on, devices[i].leaves);
    }
    snprintf(number, sizeof number, "%d + n", TARGETDART_DEVICE(0));
    snprintf(runs_on, sizeof runs_on, "accelerator n, for n below %d", TARGETDART_MAX_DEVICES);
    print_device(page, "TARGETDART_DEVICE(n)", number, runs_on, false);
}

static void print_word(td_page_t page, const char *word)
{
    td_print_literal(page, word, strlen(word));
}

static void print_default(td_page_t page, const td_setting_t *setting)
{
    if (strcmp(setting->fallback, "unset") == 0 || setting->fallback[0] == '\0') {
        fputs("unset", page.out);
    } else {
        print_word(page, setting->fallback);
    }
}

static void print_values(td_page_t page, const char *takes)
{
    if (strchr(takes, '|') == NULL) {
        td_print_prose(page, takes);
        return;
    }
    while (*takes != '\0') {
        size_t length = strcspn(takes, "|");
        td_print_literal(page, takes, length);
        fputs(takes[length] == '|' ? ", " : "", page.out);
        takes += length + (takes[length] == '|');
    }
}

static void print_meaning(td_page_t page, const td_setting_t *setting)
{
    td_print_prose(page, setting->doc);
    if (setting->same_on_all_ranks) {
        fputs(" The same on all ranks.", page.out);
    }
    if (setting->alias != NULL) {
        fputs(" Also spelled ", page.out);
        print_word(page, setting->alias);
        fputs(".", page.out);
    }
}

static void print_row(td_page_t page, const td_setting_t *setting)
{
    fprintf(page.out, "| `%s` | ", setting->name);
    print_default(page, setting);
    fputs(" | ", page.out);
    print_values(page, setting->takes);
    fputs(" | ", page.out);
    print_meaning(page, setting);
    fputs(" |\n", page.out);
}

static void print_paragraph(td_page_t page, const td_setting_t *setting)
{
    fprintf(page.out, ".TP\n.B %s\n", setting->name);
    print_meaning(page, setting);
    fputs("\n.br\nTakes ", page.out);
    print_values(page, setting->takes);
    fputs(".\nDefault: ", page.out);
    print_default(page, setting);
    fputs(".\n", page.out);
}

void td_print_settings(td_page_t page)
{
    if (page.format == TD_FORMAT_MARKDOWN) {
        fputs("| Variable | Default | Takes | Meaning |\n|---|---|---|---|\n", page.out);
    }
    for (size_t i = 0; i < td_setting_count; i++) {
        (page.format == TD_FORMAT_MAN ? print_paragraph : print_row)(page, &td_settings[i]);
    }
}
