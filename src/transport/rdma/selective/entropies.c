#include "transport/rdma/selective/entropies.h"

#include "transport/rdma/queue_pair.h"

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
static uint8_t draw_mixed(WeftEntropies *entropies)
{
    if (entropies->recycled_count) {
        entropies->recycled_count--;
        return entropies->recycled[entropies->recycled_first++ % WEFT_MOST_RECYCLED_ENTROPIES];
    }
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

static void learn_mixed(WeftEntropies *entropies, uint8_t entropy, WeftPathNews news)
{
    if (news != WEFT_PATH_CLEAR) {
        add_penalty(entropies, entropy,
                    MIN((int)news, WEFT_PATH_SILENT - penalty_of(entropies, entropy)));
    } else if (entropies->recycled_count < WEFT_MOST_RECYCLED_ENTROPIES) {
        unsigned at = entropies->recycled_first + entropies->recycled_count++;
        entropies->recycled[at % WEFT_MOST_RECYCLED_ENTROPIES] = entropy;
    }
}

const WeftSpraying weft_oblivious_spraying = { .draw = draw_in_turn };
const WeftSpraying weft_mixed_spraying = { .draw = draw_mixed, .learn = learn_mixed };

static uint32_t salt_before_entropy(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? qp->salt : TAILQ_FIRST(&qp->responder.replies)->salt;
}

const WeftPathChoice weft_path_per_entropy = { .salt = salt_before_entropy };
