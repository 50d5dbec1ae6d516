#include "workload/nccl/teams.h"

static void number_teams(WeftTeams *teams, const WeftCollective *collective)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* from 1 */
    bool has_nvlink = collective->links.node_bits_per_s > 0;
    for (uint32_t rank = 0; rank < collective->rank_count; rank++) {
        void *domain =
            GUINT_TO_POINTER(has_nvlink ? collective->seats[rank].domain : collective->hosts[rank]);
        uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, domain));
        if (number == 0) {
            number = ++teams->count;
            g_hash_table_insert(numbers, domain, GUINT_TO_POINTER(number));
        }
        teams->team_of[rank] = number - 1;
    }
}

static void list_ranks(WeftTeams *teams, uint32_t rank_count)
{
    teams->firsts = g_new0(uint32_t, teams->count + 1);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        teams->index_of[rank] = teams->firsts[teams->team_of[rank] + 1]++;
    for (uint32_t team = 0; team < teams->count; team++)
        teams->firsts[team + 1] += teams->firsts[team];
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        teams->index_of[rank] += teams->firsts[teams->team_of[rank]];
        teams->ranks[teams->index_of[rank]] = rank;
    }
}

static uint32_t count_adapters(const WeftTeams *teams, uint32_t team, const uint32_t *hosts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = teams->firsts[team]; i < teams->firsts[team + 1]; i++)
        g_hash_table_add(seen, GUINT_TO_POINTER(hosts[teams->ranks[i]]));
    return g_hash_table_size(seen);
}

WeftTeams weft_teams_of(const WeftCollective *collective)
{
    uint32_t rank_count = collective->rank_count;
    WeftTeams teams = { .least_size = rank_count,
                        .ranks = g_new(uint32_t, rank_count),
                        .team_of = g_new(uint32_t, rank_count),
                        .index_of = g_new(uint32_t, rank_count) };
    number_teams(&teams, collective);
    list_ranks(&teams, rank_count);
    for (uint32_t team = 0; team < teams.count; team++) {
        uint32_t size = weft_team_size(&teams, team);
        teams.least_size = MIN(teams.least_size, size);
        teams.most_size = MAX(teams.most_size, size);
        if (size > teams.adapter_count)
            teams.adapter_count =
                MAX(teams.adapter_count, count_adapters(&teams, team, collective->hosts));
    }
    return teams;
}

void weft_teams_clear(WeftTeams *teams)
{
    g_free(teams->firsts);
    g_free(teams->ranks);
    g_free(teams->team_of);
    g_free(teams->index_of);
}
