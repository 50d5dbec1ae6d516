#include "workload/traces/otf2_archive.h"

#include "workload/traces/readers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define ANCHOR_SUFFIX ".otf2"

/* Left to itself the library prints its errors. */
static OTF2_ErrorCode keep_quiet(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *file,
                                 G_GNUC_UNUSED uint64_t line, G_GNUC_UNUSED const char *function,
                                 OTF2_ErrorCode code, G_GNUC_UNUSED const char *format,
                                 G_GNUC_UNUSED va_list arguments)
{
    return code;
}

static bool check(WeftOtf2Archive *archive, OTF2_ErrorCode code, const char *part, GError **error)
{
    if (archive->failure) {
        g_propagate_error(error, g_steal_pointer(&archive->failure));
        return false;
    }
    return code == OTF2_SUCCESS ||
           weft_refuse(error, "%s is damaged (%s); copy the whole archive again", part,
                       OTF2_Error_GetDescription(code));
}

static bool ends_in_marks(const char *tail, size_t length, size_t padding)
{
    while (length > 0 && (tail[length - 1] == '\n' || tail[length - 1] == '\r'))
        length--;
    return length >= 2 + padding && memcmp(tail + length - 2 - padding, "\2\1", 2) == 0;
}

/* libotf2 does not notice a short read, and goes on into whatever its buffer held. So the marks
 * that end every part are looked for first. The anchor has a NUL after them. libotf2 stops at the
 * marks, so the line ends that editors and version control add do no harm. */
static bool check_whole(const char *path, size_t padding, GError **error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return weft_refuse(error, "%s cannot be opened: %s; copy the whole archive", path,
                           g_strerror(errno));
    char tail[16];
    bool is_placed = fseek(file, -(long)sizeof tail, SEEK_END) == 0;
    size_t length = is_placed ? fread(tail, 1, sizeof tail, file) : 0;
    (void)fclose(file);
    return ends_in_marks(tail, length, padding) ||
           weft_refuse(error, "%s is truncated; copy the whole archive again", path);
}

static OTF2_CallbackCode on_clock(void *context, uint64_t ticks_a_second,
                                  G_GNUC_UNUSED uint64_t origin, G_GNUC_UNUSED uint64_t length,
                                  G_GNUC_UNUSED uint64_t date)
{
    ((WeftOtf2Archive *)context)->ticks_a_second = ticks_a_second;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef self, const char *text)
{
    static const struct {
        const char *prefix;
        WeftRegionKind kind;
    } calls[] = {
        { "MPI_Neighbor_", WEFT_REGION_NEIGHBOUR_CALL },
        { "MPI_Ineighbor_", WEFT_REGION_NEIGHBOUR_CALL },
        { "MPI_Ssend", WEFT_REGION_SYNCHRONOUS_SEND },
        { "MPI_Issend", WEFT_REGION_SYNCHRONOUS_SEND },
    };
    WeftOtf2Archive *archive = context;
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (g_str_has_prefix(text, calls[i].prefix))
            g_hash_table_insert(archive->special_names, GUINT_TO_POINTER(self),
                                GUINT_TO_POINTER(calls[i].kind));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef self, OTF2_StringRef name,
                                   G_GNUC_UNUSED OTF2_StringRef canonical_name,
                                   G_GNUC_UNUSED OTF2_StringRef description, OTF2_RegionRole role,
                                   OTF2_Paradigm paradigm, G_GNUC_UNUSED OTF2_RegionFlag flags,
                                   G_GNUC_UNUSED OTF2_StringRef file,
                                   G_GNUC_UNUSED uint32_t first_line,
                                   G_GNUC_UNUSED uint32_t last_line)
{
    WeftOtf2Archive *archive = context;
    /* Score-P can put the whole program in an artificial MPI region, PARALLEL. */
    if (paradigm != OTF2_PARADIGM_MPI || role == OTF2_REGION_ROLE_ARTIFICIAL)
        return OTF2_CALLBACK_SUCCESS;
    void *kind = g_hash_table_lookup(archive->special_names, GUINT_TO_POINTER(name));
    g_hash_table_insert(archive->regions, GUINT_TO_POINTER(self),
                        kind ? kind : GUINT_TO_POINTER(WEFT_REGION_MPI_CALL));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef self,
                                     G_GNUC_UNUSED OTF2_StringRef name, OTF2_LocationType type,
                                     uint64_t event_count, OTF2_LocationGroupRef process)
{
    WeftOtf2Location *location = g_new(WeftOtf2Location, 1);
    *location =
        (WeftOtf2Location){ .id = self,
                            .event_count = event_count == OTF2_UNDEFINED_UINT64 ? 0 : event_count,
                            .process = process,
                            .is_thread = type == OTF2_LOCATION_TYPE_CPU_THREAD };
    g_hash_table_replace(((WeftOtf2Archive *)context)->locations, &location->id, location);
    return OTF2_CALLBACK_SUCCESS;
}

static bool define_ranks(WeftOtf2Archive *archive, const uint64_t *members, uint32_t count)
{
    if (archive->rank_count > 0)
        return weft_refuse(&archive->failure, "the MPI processes are defined twice");
    if (!weft_trace_check_ranks(count, &archive->failure))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        WeftOtf2Location *location = g_hash_table_lookup(archive->locations, &members[i]);
        if (!location)
            return weft_refuse(&archive->failure,
                               "rank %u is location %" PRIu64 ", which is undefined or another's",
                               i, members[i]);
        location->rank = archive->rank_count++;
        g_array_append_val(archive->threads, *location);
        g_hash_table_remove(archive->locations, &members[i]);
    }
    return true;
}

static void free_group(void *data)
{
    WeftOtf2Group *group = data;
    g_clear_pointer(&group->positions, g_hash_table_unref);
    g_free(group->ranks);
    g_free(group);
}

static bool define_group(WeftOtf2Archive *archive, OTF2_GroupRef self, WeftOtf2Group model,
                         const uint64_t *members)
{
    if (g_hash_table_contains(archive->groups, GUINT_TO_POINTER(self)))
        return weft_refuse(&archive->failure, "group %u is defined twice", self);
    WeftOtf2Group *group = g_memdup2(&model, sizeof model);
    g_hash_table_insert(archive->groups, GUINT_TO_POINTER(self), group);
    group->ranks = g_new(uint32_t, group->size);
    for (uint32_t i = 0; i < group->size; i++) {
        if (members[i] >= archive->rank_count)
            return weft_refuse(&archive->failure, "group %u has rank %" PRIu64 ", of %u ranks",
                               self, members[i], archive->rank_count);
        group->ranks[i] = (uint32_t)members[i];
    }
    return true;
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef self,
                                  G_GNUC_UNUSED OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members)
{
    bool is_sound = true;
    WeftOtf2Group model = { .is_self = type == OTF2_GROUP_TYPE_COMM_SELF,
                            .has_world_ranks = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS,
                            .size = count };
    if (paradigm == OTF2_PARADIGM_MPI && type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        is_sound = define_ranks(context, members, count);
    else if (paradigm == OTF2_PARADIGM_MPI && (model.is_self || type == OTF2_GROUP_TYPE_COMM_GROUP))
        is_sound = define_group(context, self, model, members);
    return is_sound ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode define_comm(WeftOtf2Archive *archive, OTF2_CommRef self,
                                     OTF2_GroupRef group, OTF2_GroupRef other_group)
{
    WeftOtf2Comm comm = { g_hash_table_lookup(archive->groups, GUINT_TO_POINTER(group)),
                          g_hash_table_lookup(archive->groups, GUINT_TO_POINTER(other_group)),
                          g_hash_table_size(archive->comms) };
    if (comm.group && !g_hash_table_contains(archive->comms, GUINT_TO_POINTER(self)))
        g_hash_table_insert(archive->comms, GUINT_TO_POINTER(self), g_memdup2(&comm, sizeof comm));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *context, OTF2_CommRef self,
                                 G_GNUC_UNUSED OTF2_StringRef name, OTF2_GroupRef group,
                                 G_GNUC_UNUSED OTF2_CommRef parent,
                                 G_GNUC_UNUSED OTF2_CommFlag flags)
{
    return define_comm(context, self, group, OTF2_UNDEFINED_GROUP);
}

static OTF2_CallbackCode on_intercomm(void *context, OTF2_CommRef self,
                                      G_GNUC_UNUSED OTF2_StringRef name, OTF2_GroupRef group,
                                      OTF2_GroupRef other_group, G_GNUC_UNUSED OTF2_CommRef common,
                                      G_GNUC_UNUSED OTF2_CommFlag flags)
{
    return define_comm(context, self, group, other_group);
}

static bool read_global_definitions(WeftOtf2Archive *archive, GError **error)
{
    g_autofree char *path = g_strconcat(archive->stem, ".def", NULL);
    if (!check_whole(path, 0, error))
        return false;
    OTF2_GlobalDefReader *reader = OTF2_Reader_GetGlobalDefReader(archive->reader);
    if (!reader)
        return check(archive, OTF2_ERROR_INVALID_DATA, path, error);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_comm);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_intercomm);
    OTF2_Reader_RegisterGlobalDefCallbacks(archive->reader, reader, callbacks, archive);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    if (!check(archive, OTF2_Reader_ReadAllGlobalDefinitions(archive->reader, reader, &count), path,
               error))
        return false;
    if (archive->rank_count == 0)
        return weft_refuse(error, "it has no MPI processes, and only MPI is replayed");
    return archive->ticks_a_second > 0 || weft_refuse(error, "it does not give its clock's rate");
}

static const WeftOtf2Location *location_of(const WeftOtf2Archive *archive, uint32_t thread)
{
    return &g_array_index(archive->threads, WeftOtf2Location, thread);
}

static char *part_path(const WeftOtf2Archive *archive, OTF2_LocationRef location,
                       const char *suffix)
{
    return g_strdup_printf("%s/%" PRIu64 ".%s", archive->stem, location, suffix);
}

static int compare_threads(const void *first, const void *second)
{
    const WeftOtf2Location *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : (a->id > b->id) - (a->id < b->id);
}

/* A thread that recorded nothing may have no file. */
static bool has_events(const WeftOtf2Archive *archive, const WeftOtf2Location *location)
{
    g_autofree char *path = part_path(archive, location->id, "evt");
    return location->event_count > 0 || g_file_test(path, G_FILE_TEST_EXISTS);
}

static void find_other_threads(WeftOtf2Archive *archive)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL); /* by process, from 1 */
    for (uint32_t rank = 0; rank < archive->rank_count; rank++)
        g_hash_table_insert(ranks, GUINT_TO_POINTER(location_of(archive, rank)->process),
                            GUINT_TO_POINTER(rank + 1));
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(WeftOtf2Location));
    GHashTableIter each;
    g_hash_table_iter_init(&each, archive->locations);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        WeftOtf2Location *location = value;
        void *found = g_hash_table_lookup(ranks, GUINT_TO_POINTER(location->process));
        if (!found || !location->is_thread || !has_events(archive, location))
            continue;
        location->rank = GPOINTER_TO_UINT(found) - 1;
        g_array_append_val(others, *location);
        g_hash_table_iter_remove(&each);
    }
    g_array_sort(others, compare_threads);
    g_array_append_vals(archive->threads, others->data, others->len);
}

/* They hold the mapping tables and clock offsets, which libotf2 then applies. A writer need not
 * make any, but if one rank has them and another does not, a file is lost. */
static bool read_local_definitions(WeftOtf2Archive *archive, GError **error)
{
    for (uint32_t thread = 0; thread < archive->threads->len && !archive->has_local_definitions;
         thread++) {
        g_autofree char *path = part_path(archive, location_of(archive, thread)->id, "def");
        archive->has_local_definitions = g_file_test(path, G_FILE_TEST_EXISTS);
    }
    if (!archive->has_local_definitions)
        return true;
    OTF2_Reader_OpenDefFiles(archive->reader);
    for (uint32_t thread = 0; thread < archive->threads->len; thread++) {
        g_autofree char *path = part_path(archive, location_of(archive, thread)->id, "def");
        if (!check_whole(path, 0, error))
            return false;
        OTF2_DefReader *reader =
            OTF2_Reader_GetDefReader(archive->reader, location_of(archive, thread)->id);
        uint64_t count = 0;
        OTF2_ErrorCode code =
            reader ? OTF2_Reader_ReadAllLocalDefinitions(archive->reader, reader, &count)
                   : OTF2_ERROR_INVALID_DATA;
        if (!check(archive, code, path, error))
            return false;
        OTF2_Reader_CloseDefReader(archive->reader, reader);
    }
    OTF2_Reader_CloseDefFiles(archive->reader);
    return true;
}

static bool open_reader(WeftOtf2Archive *archive, const char *anchor, GError **error)
{
    if (!g_str_has_suffix(anchor, ANCHOR_SUFFIX))
        return weft_refuse(error, "the anchor of an OTF2 archive must be named NAME" ANCHOR_SUFFIX
                                  ", beside NAME.def and the folder NAME");
    archive->stem = g_strndup(anchor, strlen(anchor) - strlen(ANCHOR_SUFFIX));
    if (!check_whole(anchor, 1, error))
        return false;
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    archive->reader = OTF2_Reader_Open(anchor);
    if (!archive->reader)
        return weft_refuse(error, "libotf2 " OTF2_VERSION " cannot open it: it is damaged, newer, "
                                  "or written through SIONlib");
    if (!check(archive, OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader), anchor, error) ||
        !read_global_definitions(archive, error))
        return false;
    find_other_threads(archive);
    return read_local_definitions(archive, error) &&
           check(archive, OTF2_Reader_OpenEvtFiles(archive->reader), archive->stem, error);
}

WeftOtf2Archive *weft_otf2_open(const char *anchor, GError **error)
{
    g_autoptr(WeftOtf2Archive) archive = g_new0(WeftOtf2Archive, 1);
    archive->threads = g_array_new(false, false, sizeof(WeftOtf2Location));
    archive->locations = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    archive->special_names = g_hash_table_new(NULL, NULL);
    archive->regions = g_hash_table_new(NULL, NULL);
    archive->groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
    archive->comms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return open_reader(archive, anchor, error) ? g_steal_pointer(&archive) : NULL;
}

void weft_otf2_close(WeftOtf2Archive *archive)
{
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);
    g_free(archive->stem);
    g_array_unref(archive->threads);
    g_hash_table_unref(archive->locations);
    g_hash_table_unref(archive->special_names);
    g_hash_table_unref(archive->regions);
    g_hash_table_unref(archive->groups);
    g_hash_table_unref(archive->comms);
    g_free(archive);
}

bool weft_otf2_read_events(WeftOtf2Archive *archive, uint32_t thread,
                           const OTF2_EvtReaderCallbacks *callbacks, void *context, GError **error)
{
    const WeftOtf2Location *location = location_of(archive, thread);
    g_autofree char *path = part_path(archive, location->id, "evt");
    if (!check_whole(path, 0, error))
        return false;
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(archive->reader, location->id);
    if (!reader)
        return check(archive, OTF2_ERROR_INVALID_DATA, path, error);
    OTF2_Reader_RegisterEvtCallbacks(archive->reader, reader, callbacks, context);
    uint64_t count = 0;
    OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(archive->reader, reader, &count);
    OTF2_Reader_CloseEvtReader(archive->reader, reader);
    if (!check(archive, code, path, error))
        return weft_otf2_blame(archive, thread, count, error);
    return count >= location->event_count ||
           weft_refuse(error, "%s is truncated: it has %" PRIu64 " of %" PRIu64 " events", path,
                       count, location->event_count);
}

bool weft_otf2_blame(const WeftOtf2Archive *archive, uint32_t thread, uint64_t event,
                     GError **error)
{
    g_prefix_error(error, "location %" PRIu64 ", event %" PRIu64 ": ",
                   location_of(archive, thread)->id, event);
    return false;
}

uint32_t weft_otf2_position(WeftOtf2Group *group, uint32_t rank)
{
    if (group->is_self)
        return 0;
    if (!group->positions) {
        group->positions = g_hash_table_new(NULL, NULL);
        for (uint32_t i = 0; i < group->size; i++)
            g_hash_table_insert(group->positions, GUINT_TO_POINTER(group->ranks[i]),
                                GUINT_TO_POINTER(i + 1));
    }
    uint32_t found =
        GPOINTER_TO_UINT(g_hash_table_lookup(group->positions, GUINT_TO_POINTER(rank)));
    return found ? found - 1 : WEFT_NONE;
}
