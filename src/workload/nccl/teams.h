/* A collective's ranks by NVLink domain. The ranks of one domain are a *team*. */
#pragma once

#include "workload/collective.h"

/* Teams come in the order of their first ranks, and a team's ranks in their own. */
typedef struct {
    uint32_t count;
    uint32_t least_size, most_size;
    uint32_t adapter_count; /* of the team that has most */
    uint32_t *firsts;       /* where each team begins in `ranks`, and then their end */
    uint32_t *ranks;
    uint32_t *team_of, *index_of; /* each rank; the second is in `ranks` */
} WeftTeams;

WeftTeams weft_teams_of(const WeftCollective *collective);
void weft_teams_clear(WeftTeams *teams);

static inline uint32_t weft_team_size(const WeftTeams *teams, uint32_t team)
{
    return teams->firsts[team + 1] - teams->firsts[team];
}

static inline uint32_t weft_place_in_team(const WeftTeams *teams, uint32_t rank)
{
    return teams->index_of[rank] - teams->firsts[teams->team_of[rank]];
}

/* A place past the last wraps round. */
static inline uint32_t weft_team_member(const WeftTeams *teams, uint32_t team, uint32_t place)
{
    return teams->ranks[teams->firsts[team] + place % weft_team_size(teams, team)];
}
