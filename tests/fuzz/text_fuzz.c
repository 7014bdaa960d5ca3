/* What people write or edit. It is only parsed: no path or address in it is ever opened. */
#include "cli/scenario/scenario.h"
#include "common/config/config.h"
#include "common/crypto/keyring.h"
#include "services/capture/recording.h"
#include "services/coordinator/sheet/columns.h"
#include "services/coordinator/state/calendar.h"
#include "services/liveness/design.h"
#include "tests/fuzz/fuzz.h"

#define MANIFEST "{\"format\": \"veingate-recording\", \"version\": 1}"

static char *text_of(vg_span input) {
    return g_utf8_make_valid((const char *)input.data, (gssize)input.size);
}

/* What an export writes, an import must read back the same. */
static vg_status read_cell(vg_arena *arena, vg_column *column, const char *text, PbDateOrder order) {
    vg_date_style style = {.order = order};
    vg_must(vg_time_zone("America/Sao_Paulo", &style.zone));
    PbSubject *subject = vg_new(arena, PbSubject), *again = vg_new(arena, PbSubject);
    VG_TRY(vg_column_parse(arena, column, text, style, subject));
    const char *written = vg_column_text(arena, column, subject);
    vg_must(vg_column_parse(arena, column, written, style, again));
    g_assert_cmpstr(written, ==, vg_column_text(arena, column, again));
    return vg_ok();
}

static vg_status read_value(vg_span input) {
    g_autoptr(vg_arena) arena = vg_arena_new();
    static const char *const NAMES[] = {"valid_from", "valid_until", "badges", "groups", "suspended"};
    uint64_t choice = vg_fuzz_take(&input, 1);
    g_autofree char *text = text_of(input);
    return read_cell(arena, vg_column_named(NAMES[choice % G_N_ELEMENTS(NAMES)]), text, choice % 3);
}

static vg_status read_sheet(vg_span input) {
    static const char *const ENCODINGS[] = {"", "windows-1252", "utf-16le", "shift_jis"};
    g_autoptr(vg_arena) arena = vg_arena_new();
    const char *encoding = ENCODINGS[vg_fuzz_take(&input, 1) % G_N_ELEMENTS(ENCODINGS)];
    vg_sheet sheet;
    VG_TRY(vg_sheet_read(arena, input, encoding, vg_rate_subject_header, &sheet));
    for (size_t row = 1; row < sheet.n_rows; row++)
        for (size_t i = 0; i < MIN(sheet.rows[row].n_cells, sheet.rows[0].n_cells); i++) {
            vg_column *column = vg_column_named(sheet.rows[0].cells[i]);
            g_assert(g_utf8_validate(sheet.rows[row].cells[i], -1, NULL));
            if (column)
                VG_TRY(read_cell(arena, column, sheet.rows[row].cells[i], PB_DATE_ORDER_DAY_FIRST));
        }
    return vg_ok();
}

static vg_status read_schedule(vg_span input) {
    int64_t time_us = (int64_t)vg_fuzz_take(&input, 4) * G_USEC_PER_SEC;
    g_autofree char *text = text_of(input);
    g_auto(GStrv) windows = g_strsplit(text, "\n", -1);
    bool covered;
    return vg_schedule_covers(windows, g_strv_length(windows), "Europe/London", time_us, &covered);
}

static vg_status read_configuration(vg_span input) {
    g_autofree char *path = vg_scratch_file("veingate.ini", input);
    g_autoptr(vg_config) config = NULL;
    VG_TRY(vg_config_read(path, &config));
    const char *host;
    int port;
    return vg_split_address(config->arena, config->redis_address, &host, &port);
}

static vg_status read_keys(vg_span input) {
    g_autofree char *path = vg_scratch_file("keys", input);
    g_autoptr(vg_keyring) ring = NULL;
    VG_TRY(vg_keyring_open(path, &ring));
    int64_t id;
    VG_TRY(vg_keyring_newest(ring, VG_KEY_MASTER, &id));
    g_auto(vg_key) key = {0};
    return vg_keyring_get(ring, VG_KEY_TEMPLATE, id, &key);
}

static vg_status read_design(vg_span input) {
    g_autofree char *text = text_of(input);
    vg_design design;
    VG_TRY(vg_design_parse(text, &design));
    g_autofree char *spelt = vg_design_text(&design);
    vg_must(vg_design_parse(spelt, &design));
    return vg_ok();
}

static vg_status read_recording(vg_span input) {
    bool as_manifest = vg_fuzz_take(&input, 1) % 2;
    vg_span sound = vg_span_of_text(MANIFEST);
    g_free(vg_scratch_file("recording/recording.json", as_manifest ? input : sound));
    g_free(vg_scratch_file("recording/frames/live/a/1/capture.json", input));
    g_autofree char *folder = vg_scratch_path("recording");
    g_autoptr(GPtrArray) captures = NULL;
    g_autoptr(GArray) frames = NULL;
    VG_TRY(vg_recording_list(folder, &captures));
    return as_manifest ? vg_ok() : vg_recording_frames(folder, captures->pdata[0], &frames);
}

static vg_status read_scenario(vg_span input) {
    /* With no slash, plain or escaped, its patterns stay within the scratch folder. */
    if (memchr(input.data, '/', input.size) || memmem(input.data, input.size, "u002", 4))
        return vg_ok();
    g_autofree char *path = vg_scratch_file("recording/live/a/scenario.txt", input);
    g_autoptr(vg_arena) arena = vg_arena_new();
    vg_scenario scenario;
    return vg_scenario_read(arena, path, &scenario);
}

#define KEY "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"

static const struct {
    vg_fuzz_reader *reader;
    const char *text;
} SEEDS[] = {
    {read_value, "\x05"
                 "2027-01-31T08:00:00.5+01:00"},
    {read_value, "\x05"
                 "0001-01-01 00:00"},
    {read_value, "\x01"
                 "31/01/2027 8:00 pm"},
    {read_value, "\x01"
                 "31 Dec 9999"},
    {read_value, "\x06"
                 "31.01.2027"},
    {read_value, "\x02"
                 "H10301:12:3456|12:7;99"},
    {read_value, "\x03"
                 "staff, night\\, late|caf\xc3\xa9"},
    {read_value, "\x04"
                 "yes"},
    {read_sheet,
     "\x04\xef\xbb\xbfStaff\r\nName;Badges;Valid until\r\n\"a\"\"b\";12:7;31/01/2027\r\n;;\r\n'=c;;\r\n"},
    {read_sheet, "\x01name,display_name,groups,suspended\nann,Ren\xe9,\"a,b\",no\n"},
    {read_sheet, "\x04sep=\t\nname\tconsent time\nann\t2027-01-31\n"},
    {read_schedule, "timemon-fri 08:00-18:00\nsat,sun 22:00-06:00\nfri-mon 00:00-24:00"},
    {read_configuration, "[site]\nversion = 1\n[coordinator]\nlisten = 0.0.0.0:1\nthreads = 2\nstore = a.db\n"
                         "[redis]\naddress = [::1]:1 ; cache\n[matching]\nfalse_match_rate = 1e-5\n"
                         "[device a]\ndriver = replay\nfolder = b\n[device b]\naddress = localhost:1\n"},
    {read_keys, "veingate-keys 1\naudit 1 " KEY "\nmaster 2 " KEY "\ntemplate 2 " KEY "\n"},
    {read_recording, "1" MANIFEST},
    {read_recording,
     "0{\"frames\": [{\"offset_us\": 0, \"light\": null}, {\"offset_us\": 9, \"light\": 0.5}]}"},
    {read_scenario,
     "{\"version\": 1, \"name\": \"a\", \"steps\": [{\"call\": \"enrol\", \"subject\": \"a\", "
     "\"device\": \"b\", \"replace\": true, \"expect\": \"accept\"}, {\"call\": \"identify\", \"door\": "
     "\"c\", "
     "\"captures\": [\"*.png\", \"1.png\"], \"expect\": \"reject\", \"reason\": \"no_match\"}]}"},
    {read_design, "whole patches=2 local:contrast:7:3,4 grey:sign:15:5,5,4,4:1,4"},
};

static void start(void) {
    g_free(vg_scratch_file("recording/live/a/1.png", vg_span_of_text("")));
    for (size_t i = 0; i < G_N_ELEMENTS(SEEDS); i++)
        vg_fuzz_seed(SEEDS[i].reader, vg_span_of_text(SEEDS[i].text));
}

const vg_fuzz_target vg_target = {start,
                                  {read_value, read_sheet, read_schedule, read_configuration, read_keys,
                                   read_design, read_recording, read_scenario},
                                  3000};
