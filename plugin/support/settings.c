#include "support/settings.h"

#include "support/log.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\r\n\v\f"

enum { LONGEST_TEXT = 1535 };

td_config_t td_config;

static bool parse_word(const char *words, const char *text, int64_t *index_p)
{
    for (int64_t index = 0; *words != '\0'; index++) {
        size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncasecmp(words, text, length) == 0) {
            *index_p = index;
            return true;
        }
        words += length + (words[length] == '|');
    }
    return false;
}

static bool parse_choice(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    return parse_word(setting->takes, text, value_p);
}

static bool parse_switch(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    (void)setting;
    int64_t index = 0;
    if (!parse_word("0|1|off|on|no|yes|false|true", text, &index)) {
        return false;
    }
    *value_p = index % 2;
    return true;
}

static bool parse_presence(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    (void)text;
    *value_p = td_setting_text(setting) != setting->fallback;
    return true;
}

static bool parse_count(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (*end != '\0' || value < setting->least || value > setting->most) {
        return false;
    }
    *value_p = value;
    return true;
}

static bool parse_size(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    (void)setting;
    char *unit = NULL;
    errno = 0;
    long long count = strtoll(text, &unit, 10);
    if (!isdigit((unsigned char)*text) || errno != 0) {
        return false;
    }
    int64_t spelling = 0; /* three for each power of 1024 */
    unit += strspn(unit, BLANKS);
    if (!parse_word("|B|bytes|K|KB|KiB|M|MB|MiB|G|GB|GiB|T|TB|TiB", unit, &spelling)) {
        return false;
    }
    int64_t shift = 10 * (spelling / 3);
    if (count > INT64_MAX >> shift) {
        return false;
    }
    *value_p = count << shift;
    return true;
}

/* In millionths. Not strtod, which follows the locale. */
static bool parse_decimal(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    int64_t value = 0;
    bool has_digits = text[strcspn(text, "0123456789")] != '\0';
    for (; isdigit((unsigned char)*text) && value <= setting->most; text++) {
        value = 10 * value + (int64_t)TD_MILLION * (*text - '0');
    }
    if (*text == '.') {
        for (int64_t unit = TD_MILLION / 10; isdigit((unsigned char)*++text); unit /= 10) {
            value += unit * (*text - '0');
        }
    }
    *value_p = value;
    return has_digits && *text == '\0' && value >= setting->least && value <= setting->most;
}

static bool parse_period(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    return (parse_switch(setting, text, value_p) && *value_p == 0) ||
           parse_decimal(setting, text, value_p);
}

/* The count comes first, and the numbers follow it. */
static bool parse_list(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    int64_t count = 0;
    while (count < setting->most && isdigit((unsigned char)*text)) {
        char *end = NULL;
        value_p[++count] = strtoll(text, &end, 10);
        text = end + strspn(end, BLANKS);
        text += *text == ',' && text[1] != '\0' ? 1 + strspn(text + 1, BLANKS) : 0;
    }
    *value_p = count;
    return *text == '\0' && count >= setting->least;
}

/* Whether there is one comes first, and the path follows it. TD_TRACE=1 names no file. */
static bool parse_path(const td_setting_t *setting, const char *text, int64_t *value_p)
{
    if (parse_switch(setting, text, value_p)) {
        return *value_p == 0;
    }
    *value_p = 1;
    return memccpy(value_p + 1, text, '\0', TD_LONGEST_PATH + 1) != NULL;
}

const td_setting_t td_settings[] = {
    {
        .name = "TD_POLICY",
        .fallback = "predictive",
        .takes = "demand|fine|off|scatter|predictive|coarse",
        .doc = "How tasks move between ranks. See balancing.md#policies.",
        .parse = parse_choice,
        .same_on_all_ranks = true,
        .offset = offsetof(td_config_t, policy),
    },
    {
        .name = "SKIP_FINE_GRAINED_SCHEDULING",
        .fallback = "unset",
        .takes = "any value, even 0",
        .doc = "Turns the policy off, unless it is `scatter`, and leaves the coarse rounds that "
               "td_phase_progress starts. `OFFLOAD` tasks still leave a rank that cannot run them. "
               "See balancing.md#coarse-rounds.",
        .parse = parse_presence,
        .same_on_all_ranks = true,
        .offset = offsetof(td_config_t, skips_fine),
    },
    {
        .name = "TD_FINE_THRESHOLD",
        .fallback = "3",
        .takes = "a whole number from 1 to 1000000",
        .doc = "The `fine` policy moves a task when two ranks differ by more tasks than this.",
        .parse = parse_count,
        .least = 1,
        .most = 1000000,
        .offset = offsetof(td_config_t, fine_threshold),
    },
    {
        .name = "TD_SCATTER_SEED",
        .fallback = "1",
        .takes = "a whole number from 0 to 1000000000",
        .doc = "Decides where the `scatter` policy sends each task.",
        .parse = parse_count,
        .most = 1000000000,
        .offset = offsetof(td_config_t, scatter_seed),
    },
    {
        .name = "TD_REMOTE_MEMORY",
        .fallback = "auto",
        .takes = "auto, or a size such as 512M or 4G",
        .doc =
            "Memory that a rank lends to tasks of other ranks, in powers of 1024. `auto` is half "
            "of the rank's share of the node's free memory, within its control group's limit.",
        .parse = parse_size,
        .offset = offsetof(td_config_t, remote_memory),
    },
    {
        .name = "TD_LEND_CORES",
        .fallback = "1",
        .takes = "0 or 1",
        .doc = "Whether busy ranks run slices and tasks on the idle cores of their node's other "
               "ranks. `TD_POLICY=off` implies 0. See slices.md#lent-cores.",
        .parse = parse_switch,
        .same_on_all_ranks = true,
        .offset = offsetof(td_config_t, lends_cores),
    },
    {
        .name = "TD_MPI_WAIT",
        .fallback = "sleep",
        .takes = "sleep|spin",
        .doc = "Whether the program's blocking MPI calls sleep when their core is wanted or the "
               "wait is long, or always poll. See usage.md#mpi.",
        .parse = parse_choice,
        .offset = offsetof(td_config_t, mpi_wait),
    },
    {
        .name = "TD_NOWAIT",
        .fallback = "async",
        .takes = "async|task",
        .doc = "With `task`, a `nowait` region is an ordinary host task that waits for its kernel, "
               "so each thread has only one under way. See usage.md#creating-and-waiting.",
        .parse = parse_choice,
        .offset = offsetof(td_config_t, nowait),
    },
    {
        .name = "TD_START_TIMEOUT",
        .fallback = "auto",
        .takes = "auto, off, or seconds from 0.01 to 1000000",
        .doc = "How long a rank waits at start-up for ranks that may lack the plugin. `auto` is "
               "20 s, and 50 ms for each rank. See usage.md#mpi.",
        .parse = parse_period,
        .least = TD_MILLION / 100,
        .most = (int64_t)TD_MILLION * TD_MILLION,
        .offset = offsetof(td_config_t, start_timeout),
    },
    {
        .name = "TD_DEFAULT_DEVICE",
        .fallback = "off",
        .takes = "off|any|cpu|offload",
        .doc = "The program sees this targetDART device as its only one, number 0, which is also "
               "the default device. See "
               "usage.md#programs-without-device-clauses.",
        .parse = parse_choice,
        .offset = offsetof(td_config_t, default_device),
    },
    {
        .name = "TD_SPECULATE",
        .fallback = "0",
        .takes = "0 or 1",
        .doc = "Tasks that are overdue on another rank also run on their own, so a kernel may run "
               "twice. See guarantees.md#slow-and-frozen-ranks.",
        .parse = parse_switch,
        .offset = offsetof(td_config_t, speculates),
    },
    {
        .name = "TD_WATCHDOG",
        .fallback = "off",
        .takes = "off, or seconds from 0.01 to 1000000",
        .doc =
            "A rank on which no task or transfer has ended for this long says what it is waiting "
            "for. See guarantees.md#the-watchdog.",
        .parse = parse_period,
        .least = TD_MILLION / 100,
        .most = (int64_t)TD_MILLION * TD_MILLION,
        .offset = offsetof(td_config_t, watchdog),
    },
    {
        .name = "TD_SUMMARY",
        .fallback = "0",
        .takes = "0 or 1",
        .doc = "At the end, each rank prints what it created, ran and moved.",
        .parse = parse_switch,
        .offset = offsetof(td_config_t, summary),
    },
    {
        .name = "TD_TRACE",
        .fallback = "off",
        .takes = "off, or the path of a file",
        .doc = "Rank 0 writes a Paje trace of the job to this file. See traces.md#the-report.",
        .parse = parse_path,
        .same_on_all_ranks = true,
        .offset = offsetof(td_config_t, trace),
    },
    {
        .name = "TD_IMAGE_DIR",
        .fallback = "off",
        .takes = "off, or the path of a folder",
        .doc = "Keeps the kernels' code there as files, for a profiler that attaches later and for "
               "core files. See tools.md#perf.",
        .parse = parse_path,
        .offset = offsetof(td_config_t, keeps_images),
    },
    {
        .name = "TD_EXECUTORS_PER_DEVICE",
        .alias = "TD_EXECUTERS_PER_DEVICE",
        .fallback = "3",
        .takes = "a whole number from 1 to 16",
        .doc = "Executor threads for each accelerator. Two or more overlap copies with kernels.",
        .parse = parse_count,
        .least = 1,
        .most = 16,
        .offset = offsetof(td_config_t, executors_per_device),
    },
    {
        .name = "TD_MANAGEMENT",
        .fallback = "auto",
        .takes = "auto, or 3 to 256 CPU indices such as 0,0,1,2",
        .doc = "The CPUs, counted within the rank's own, of the scheduler, the receiver, the "
               "executors of each accelerator and the CPU executor. See gpus.md#placement.",
        .parse = parse_list,
        .least = 3,
        .most = TD_LONGEST_LIST,
        .offset = offsetof(td_config_t, management_count),
    },
    {
        .name = "TD_EXECUTOR_NPROCS",
        .fallback = "auto",
        .takes = "auto, or a whole number from 1 to 1024",
        .doc = "Without TD_MANAGEMENT, spreads the executors over this many CPUs from the rank's "
               "third on.",
        .parse = parse_count,
        .least = 1,
        .most = 1024,
        .offset = offsetof(td_config_t, executor_cpus),
    },
    {
        .name = "TD_EMULATE_ACCELERATORS",
        .fallback = "0",
        .takes = "a whole number from 0 to 4",
        .doc = "For testing: accelerators with memory of their own, emulated on the CPU, in place "
               "of any GPUs.",
        .parse = parse_count,
        .most = 4,
        .offset = offsetof(td_config_t, emulated_accelerators),
    },
    {
        .name = "TD_EMULATE_MEMORY",
        .fallback = "auto",
        .takes = "auto, or a size such as 512M or 4G",
        .doc = "The memory of each emulated accelerator; `auto` sets no limit.",
        .parse = parse_size,
        .offset = offsetof(td_config_t, emulated_memory),
    },
    {
        .name = "TD_EMULATE_SPEED",
        .fallback = "1",
        .takes = "a number from 0.001 to 1",
        .doc = "The speed of each emulated accelerator, relative to one CPU thread.",
        .parse = parse_decimal,
        .least = TD_MILLION / 1000,
        .most = TD_MILLION,
        .offset = offsetof(td_config_t, emulated_speed),
    },
};

const size_t td_setting_count = sizeof td_settings / sizeof *td_settings;

static const char *read_variable(const char *name)
{
    const char *text = name != NULL ? getenv(name) : NULL;
    return text != NULL && text[strspn(text, BLANKS)] != '\0' ? text : NULL;
}

static const char *spelling_in_use(const td_setting_t *setting)
{
    bool by_alias = read_variable(setting->name) == NULL && read_variable(setting->alias) != NULL;
    return by_alias ? setting->alias : setting->name;
}

const char *td_setting_text(const td_setting_t *setting)
{
    const char *text = read_variable(spelling_in_use(setting));
    return text != NULL ? text : setting->fallback;
}

static int64_t *field_of(const td_setting_t *setting)
{
    return (int64_t *)((char *)&td_config + setting->offset);
}

int64_t td_setting_value(const td_setting_t *setting)
{
    return *field_of(setting);
}

/* Blanks around a value are dropped: job scripts saved with CRLF leave one at the end. */
static bool load(const td_setting_t *setting)
{
    const char *text = td_setting_text(setting);
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (strchr(BLANKS, text[length - 1]) != NULL) {
        length--;
    }
    char trimmed[LONGEST_TEXT + 1] = "";
    memcpy(trimmed, text, length < LONGEST_TEXT ? length : LONGEST_TEXT);
    if (strcasecmp(trimmed, "auto") == 0 && strcmp(setting->fallback, "auto") == 0) {
        *field_of(setting) = TD_AUTO;
        return true;
    }
    if (length <= LONGEST_TEXT && setting->parse(setting, trimmed, field_of(setting))) {
        return true;
    }
    td_note("error: %s cannot be \"%s\"; it takes %s", spelling_in_use(setting), trimmed,
            setting->takes);
    return false;
}

static size_t edit_distance(const char *typed, size_t typed_length, const char *known)
{
    size_t row[LONGEST_TEXT + 1], known_length = strlen(known);
    for (size_t k = 0; k <= known_length; k++) {
        row[k] = k;
    }
    for (size_t t = 0; t < typed_length; t++) {
        size_t diagonal = row[0]++;
        for (size_t k = 1; k <= known_length; k++) {
            size_t replace = diagonal + (toupper((unsigned char)typed[t]) != known[k - 1]);
            size_t skip = 1 + (row[k] < row[k - 1] ? row[k] : row[k - 1]);
            diagonal = row[k];
            row[k] = replace < skip ? replace : skip;
        }
    }
    return row[known_length];
}

static bool is_named(const char *entry, size_t length, const char *name)
{
    return name != NULL && strlen(name) == length && memcmp(entry, name, length) == 0;
}

static void warn_if_unknown(const char *entry)
{
    size_t length = strcspn(entry, "="), least = SIZE_MAX;
    const char *nearest = NULL;
    for (const td_setting_t *known = td_settings; known < td_settings + td_setting_count; known++) {
        if (is_named(entry, length, known->name) || is_named(entry, length, known->alias)) {
            return;
        }
        size_t distance = edit_distance(entry, length, known->name);
        if (distance < least) {
            least = distance;
            nearest = known->name;
        }
    }
    td_warn("%.*s is not a setting and is ignored; did you mean %s?", (int)length, entry, nearest);
}

/* An ensemble's file reads the first before the plugin is loaded, and sets the others. */
static bool is_of_ensembles(const char *entry)
{
    return is_named(entry, strcspn(entry, "="), "TD_ENSEMBLE") ||
           strncmp(entry, "TD_INSTANCE", strlen("TD_INSTANCE")) == 0;
}

td_status_t td_settings_load(void)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, "TD_", 3) == 0 && !is_of_ensembles(*entry)) {
            warn_if_unknown(*entry);
        }
    }
    bool valid = true;
    for (size_t i = 0; i < td_setting_count; i++) {
        valid &= load(&td_settings[i]);
    }
    return valid ? TD_OK : TD_ERR_INVALID;
}
