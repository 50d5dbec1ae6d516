/* Chooses between all threads and one, by which is handling more events a second. On a busy machine
 * a thread that waits for a core holds up the others at every barrier. The partitions stay as they
 * are, so the choice cannot change a result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros at first. */
typedef struct {
    bool is_alone;
    bool is_trial;           /* this bout measures the present way afresh */
    int64_t spent_us;        /* in this bout */
    uint64_t events;         /* in this bout */
    double events_per_us[2]; /* lately: together, and alone */
    int64_t until_trial_us;
} WeftPace;

/* How long to go on in the present way before the next call of weft_pace_record. */
int64_t weft_pace_bout_left_us(const WeftPace *pace);
void weft_pace_record(WeftPace *pace, uint64_t events, int64_t spent_us);
