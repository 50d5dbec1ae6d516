#include "transport/rdma/selective/entropies.h"

#include "transport/rdma/queue_pair.h"

enum {
    /* So many that the timeout which may follow a thaw costs little. */
    FROZEN_DRAWS = 8192,
    /* With fewer proved values than this, one draw in so many tries another. */
    FEW_PROVED = 8,
};

void weft_entropies_start(WeftEntropies *entropies, uint32_t count, uint32_t random)
{
    static const WeftEntropies unused;
    *entropies = unused;
    entropies->count = (uint16_t)count;
    entropies->shuffle = random;
}

static uint8_t draw_in_turn(WeftEntropies *entropies)
{
    if (entropies->place == entropies->count) {
        entropies->place = 0;
        entropies->shuffle = weft_random_vary(entropies->shuffle, 1);
    }
    return (uint8_t)((entropies->place++ ^ entropies->shuffle) & (entropies->count - 1u));
}

static int penalty_of(const WeftEntropies *entropies, uint8_t entropy)
{
    return entropies->penalties[entropy / 2] >> entropy % 2 * 4 & WEFT_PATH_SILENT;
}

static void add_penalty(WeftEntropies *entropies, uint8_t entropy, int rounds)
{
    uint8_t *pair = &entropies->penalties[entropy / 2];
    *pair = (uint8_t)(*pair + rounds * (1 << entropy % 2 * 4));
}

/* A draw forgives only the first value that it passes, so that a few good ones are not worn out. */
static uint8_t draw_rested(WeftEntropies *entropies)
{
    uint8_t entropy = draw_in_turn(entropies);
    if (!penalty_of(entropies, entropy))
        return entropy;
    add_penalty(entropies, entropy, -1);
    for (uint32_t passed = 0; passed < entropies->count; passed++) {
        entropy = draw_in_turn(entropies);
        if (!penalty_of(entropies, entropy))
            break;
    }
    return entropy;
}

static uint8_t take_recycled(WeftEntropies *entropies)
{
    entropies->recycled_count--;
    return entropies->recycled[entropies->recycled_first++ % WEFT_MOST_RECYCLED_ENTROPIES];
}

static uint8_t *find_proved(WeftEntropies *entropies, uint8_t entropy)
{
    return memchr(entropies->proved, entropy, entropies->proved_count);
}

static void prove(WeftEntropies *entropies, uint8_t entropy)
{
    if (entropies->proved_count < WEFT_MOST_PROVED_ENTROPIES && !find_proved(entropies, entropy))
        entropies->proved[entropies->proved_count++] = entropy;
}

static uint8_t draw_frozen(WeftEntropies *entropies)
{
    unsigned turn = --entropies->frozen_draws, count = entropies->proved_count;
    if (count == 0 || (count < FEW_PROVED && turn % FEW_PROVED == 0))
        return draw_rested(entropies);
    return entropies->recycled_count ? take_recycled(entropies) : entropies->proved[turn % count];
}

static uint8_t draw_mixed(WeftEntropies *entropies)
{
    if (G_UNLIKELY(entropies->frozen_draws))
        return draw_frozen(entropies);
    return entropies->recycled_count ? take_recycled(entropies) : draw_rested(entropies);
}

/* A dead link takes many values with it, and to find each would cost a timeout. Only the latest
 * answers are likely to have come since it died. */
static void freeze(WeftEntropies *entropies, uint8_t lost)
{
    if (!entropies->frozen_draws) {
        unsigned end = entropies->recycled_first + entropies->recycled_count;
        entropies->proved_count = 0;
        for (unsigned age = 1; age <= entropies->recycled_ever; age++)
            prove(entropies, entropies->recycled[(end - age) % WEFT_MOST_RECYCLED_ENTROPIES]);
    }
    entropies->frozen_draws = FROZEN_DRAWS;
    entropies->recycled_first += entropies->recycled_count;
    entropies->recycled_count = 0;
    uint8_t *place = find_proved(entropies, lost);
    if (place)
        *place = entropies->proved[--entropies->proved_count];
}

static void learn_mixed(WeftEntropies *entropies, uint8_t entropy, WeftPathNews news)
{
    if (news == WEFT_PATH_SILENT)
        freeze(entropies, entropy);
    else if (entropies->frozen_draws)
        prove(entropies, entropy);
    if (news != WEFT_PATH_CLEAR) {
        add_penalty(entropies, entropy,
                    MIN((int)news, WEFT_PATH_SILENT - penalty_of(entropies, entropy)));
    } else if (entropies->recycled_count < WEFT_MOST_RECYCLED_ENTROPIES) {
        unsigned at = entropies->recycled_first + entropies->recycled_count++;
        entropies->recycled[at % WEFT_MOST_RECYCLED_ENTROPIES] = entropy;
        if (entropies->recycled_ever < WEFT_MOST_PROVED_ENTROPIES)
            entropies->recycled_ever++;
    }
}

const WeftSpraying weft_oblivious_spraying = { .draw = draw_in_turn };
const WeftSpraying weft_mixed_spraying = { .draw = draw_mixed, .learn = learn_mixed };

static uint32_t salt_before_entropy(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? qp->salt : TAILQ_FIRST(&qp->responder.replies)->salt;
}

const WeftPathChoice weft_path_per_entropy = { .salt = salt_before_entropy };
