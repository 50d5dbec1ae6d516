/* How a setting is declared, given a value and read. */
#pragma once

#include "base/steps.h"
#include "base/units.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    WEFT_SETTING_COUNT,
    WEFT_SETTING_REAL,
    WEFT_SETTING_TIME,
    WEFT_SETTING_SIZE,
    WEFT_SETTING_RATE,
    WEFT_SETTING_FLAG,
    WEFT_SETTING_CHOICE,
    WEFT_SETTING_TEXT,
    WEFT_SETTING_PATH,   /* in a scenario, relative to that file */
    WEFT_SETTING_FABRIC, /* a spec such as torus:4x4, or else a path */
} WeftSettingType;

/* A value that a program has added to a CHOICE, and what it stands for. */
typedef struct {
    const char *name;
    const void *meaning;
} WeftAddedChoice;

/* The one declaration of a setting. Each folder keeps a table of these, ended by a NULL name. */
typedef struct {
    const char *name;
    WeftSettingType type;
    /* As a user would type it. If it is "auto", a user may also type that. */
    const char *initial;
    /* For numbers: inclusive, in picoseconds, bytes or bits a second. */
    double minimum, maximum;
    WeftNameAt *choices; /* for CHOICE, without "auto"; of a PATH, built-in names */
    bool (*check)(const char *text, GError **error); /* optional: of TEXT, or an unknown CHOICE */
    const char *help;                                /* one line */
    bool is_per_class; /* each class of traffic may have its own value */
    bool is_output;    /* of a PATH: weft writes the file */
    /* Optional: what it has no effect without, in words for the user. "KEY=a, b or c" asks for one
     * of those values; "KEY" or "KEY above 0" for any but 0, auto or none. */
    const char *needs;
    const char *former_initial;  /* optional: an earlier default, which stored results spell out */
    const GArray *added_choices; /* optional: the WeftAddedChoice that follow `choices` */
} WeftSetting;

/* The names that a CHOICE takes, added ones included; NULL past the last, and for other types. */
const char *weft_setting_choice_at(const WeftSetting *setting, size_t index);

/* A value for each setting of some tables. */
typedef struct WeftSettings WeftSettings;

WeftSettings *weft_settings_new(void);
/* Adds a table's settings at their initial values, before any copy is made. The table must outlive
 * `settings`. */
void weft_settings_declare(WeftSettings *settings, const WeftSetting *table);
/* Puts a declaration in the place of that of the same name, from which it differs only in its added
 * choices. It must outlive `settings`. */
void weft_settings_widen(WeftSettings *settings, const WeftSetting *wider);
WeftSettings *weft_settings_copy(const WeftSettings *settings);
void weft_settings_free(WeftSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSettings, weft_settings_free)

/* Who is told of the set-up that is done with these settings, or with later copies of them. */
void weft_settings_set_steps(WeftSettings *settings, WeftSteps steps);
WeftSteps weft_settings_steps(const WeftSettings *settings);

/* The declarations in order; NULL past the last. */
const WeftSetting *weft_settings_declaration(const WeftSettings *settings, size_t index);
/* The declaration of a key that a user typed. */
const WeftSetting *weft_settings_find(const WeftSettings *settings, const char *key,
                                      GError **error);

/* Checks and stores a user's value. A refusal names the key and changes nothing. */
bool weft_settings_set(WeftSettings *settings, const char *key, const char *text, GError **error);
/* The same for "key=value". */
bool weft_settings_assign(WeftSettings *settings, const char *assignment, GError **error);
/* Records what "auto" turned out to mean. A key that has a value keeps it. `text` must be valid. */
void weft_settings_resolve(WeftSettings *settings, const char *key, const char *text);
/* Changes a default, as a machine's preset does. A key that was set or resolved keeps its value. */
void weft_settings_suggest(WeftSettings *settings, const char *key, const char *text);
/* Puts a value in the place of a default or a preset's, even where a stored result spells that out,
 * and keeps it from later suggestions. Any other value that was set stays. */
void weft_settings_disown(WeftSettings *settings, const char *key, const char *text);

/* Whether a key has its declared value, however either was spelt. */
bool weft_settings_is_initial(const WeftSettings *settings, const char *key);
/* The number that a preset gave the key or would have given it, in its base unit; or `otherwise`.
 */
double weft_settings_suggested(const WeftSettings *settings, const char *key, double otherwise);
/* Whether it has a value that neither its declaration nor a preset gave or would have given. */
bool weft_settings_is_chosen(const WeftSettings *settings, const char *key);

/* Readers. The key must be declared, of that type, and (for all but the first two) not auto. */
bool weft_settings_is_auto(const WeftSettings *settings, const char *key);
const char *weft_settings_text(const WeftSettings *settings, const char *key); /* any type */
uint64_t weft_settings_count(const WeftSettings *settings, const char *key);
double weft_settings_real(const WeftSettings *settings, const char *key);
WeftTime weft_settings_time_ps(const WeftSettings *settings, const char *key);
uint64_t weft_settings_bytes(const WeftSettings *settings, const char *key);
double weft_settings_bits_per_s(const WeftSettings *settings, const char *key);
bool weft_settings_flag(const WeftSettings *settings, const char *key);
size_t weft_settings_choice(const WeftSettings *settings, const char *key); /* its index */
/* The meaning of a CHOICE's value if a program added it, else NULL. The key may be auto. */
const void *weft_settings_added_choice(const WeftSettings *settings, const char *key);

/* Counts, reals and flags as JSON's own; the rest as text that weft_settings_set takes back. */
json_t *weft_settings_value_to_json(const WeftSettings *settings, const char *key);
/* Every setting, nested by its dots. Saved to a file, this is a scenario; its paths are absolute,
 * so that the file may be in any folder. */
json_t *weft_settings_to_json(const WeftSettings *settings);
