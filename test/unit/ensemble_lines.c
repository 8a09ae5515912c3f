// RUN: %unit/ensemble_lines
#include "pattern.h"
#include "quoting.h"
#include "unit.h"

#include <stdlib.h>

static td_pattern_t pattern;
static td_bytes_t words, line;

/* With the instances quoted, and a | between them. */
static const char *expansion_of(const char *text)
{
    if (!td_pattern_parse(&pattern, text, strlen(text))) {
        return "malformed";
    }
    td_bytes_clear(&line);
    for (uint64_t i = 0; i < td_pattern_count(&pattern); i++) {
        td_pattern_expand(&pattern, i, &words);
        td_bytes_add_text(&line, i > 0 ? "|" : "");
        td_quote_words(&words, &line);
    }
    return line.data;
}

TEST(braces_expand_as_in_bash)
{
    static const char *const cases[][2] = {
        {"{1..3}", "1|2|3"},
        {"{1..-1}", "1|0|-1"},
        {"{-01..1}", "-01|000|001"},
        {"{1..10..4}", "1|5|9"},
        {"{9..1..-4}", "9|5|1"},
        {"{X..Z}", "X|Y|Z"},
        {"x {,-v}", "x|x -v"},
        {"{'',a}", "''|a"},
        {"{a,{b,c}d}e", "ae|bde|cde"},
        {"{a,'b,c d'}", "a|'b,c d'"},
        {"{{1..2}}", "'{1}'|'{2}'"},
        {"{../a,b}", "../a|b"},
        {" # {1..2}", ""},
        {"{1..2..0}", "malformed"},
        {"{0.1..0.5}", "malformed"},
        {"{a..Z}", "malformed"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(expansion_of(cases[i][0]), cases[i][1]);
    }
}

TEST(what_would_not_be_read_as_it_looks_is_malformed)
{
    static const char *const cases[][2] = {
        {u8"\u2013n 3", "malformed"},
        {u8"--x \u2212"
         "1",
         "malformed"},
        {u8"1e\u2212"
         "5",
         "malformed"},
        {"a \x96n", "malformed"},
        {u8"'a\u2013"
         "b' \u00d6",
         u8"'a\u2013"
         "b' '\u00d6'"},
        {"C:\\data\\in.txt", "malformed"},
        {"..\\in.txt", "malformed"},
        {"--in=D:\\{a,b}", "malformed"},
        {"data\\{1..3}.txt", "malformed"},
        {"..\\{a,b}", "malformed"},
        {"x\\{1,2\\} \\{a,b} x\\{", "'x{1,2}' '{a,b}' 'x{'"},
        {"\\\\server\\share", "malformed"},
        {"\"\\\\server\\share\"", "malformed"},
        {"'C:\\data' \"C:\\data\" C:\\\\data", "'C:\\data' 'C:\\data' 'C:\\data'"},
        {"a\\ b \\{1,2\\} \\#", "'a b' '{1,2}' '#'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_string_equal(expansion_of(cases[i][0]), cases[i][1]);
    }
}

TEST(counts_do_not_overflow)
{
    const char *text = "{1..4294967296}{1..4294967296} {a,b}";
    assert_true(td_pattern_parse(&pattern, text, strlen(text)));
    assert_int_equal(td_pattern_count(&pattern), UINT64_MAX);
}

TEST(quoted_words_are_read_back)
{
    td_bytes_t original = {0};
    for (int trial = 0; trial < 3000; trial++) {
        td_bytes_clear(&original);
        for (size_t size = random_below(20); size > 0; size--) {
            int byte = random_below(2) ? (int)random_below(256) : "'\"\\{,} #"[random_below(9)];
            td_bytes_add_char(&original, (char)(byte == '\n' || byte == '\r' ? '.' : byte));
        }
        td_bytes_add_char(&original, '\0');
        td_bytes_clear(&line);
        td_quote_words(&original, &line);
        assert_true(td_pattern_parse(&pattern, line.data, line.size));
        assert_int_equal(td_pattern_count(&pattern), 1);
        td_pattern_expand(&pattern, 0, &words);
        assert_int_equal(words.size, original.size);
        assert_memory_equal(words.data, original.data, words.size);
    }
    free(original.data);
}

TEST(any_line_is_refused_at_a_place_or_expands_into_words)
{
    for (int trial = 0; trial < 30000; trial++) {
        char text[16];
        size_t size = random_below(sizeof text);
        for (size_t i = 0; i < size; i++) {
            text[i] = "{{}},..12a '\"\\#"[random_below(15)];
        }
        if (!td_pattern_parse(&pattern, text, size)) {
            assert_in_range(pattern.problem_offset, 0, size - 1);
        } else if (td_pattern_count(&pattern) > 0) {
            td_pattern_expand(&pattern, random_below(td_pattern_count(&pattern)), &words);
            assert_true(words.size == 0 || words.data[words.size - 1] == '\0');
            assert_in_range(words.size, 0, size + 1);
        }
    }
}

RUN_TESTS(cmocka_unit_test(braces_expand_as_in_bash), cmocka_unit_test(counts_do_not_overflow),
          cmocka_unit_test(what_would_not_be_read_as_it_looks_is_malformed),
          cmocka_unit_test(quoted_words_are_read_back),
          cmocka_unit_test(any_line_is_refused_at_a_place_or_expands_into_words))
