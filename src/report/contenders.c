#include "report/contenders.h"

json_t *weft_contender_run(const WeftContender *one, size_t seed)
{
    return json_array_get(one->runs, one->first_run + seed);
}

double weft_mean_over_seeds(const WeftContender *one, const char *dotted_path)
{
    double sum = 0;
    for (size_t seed = 0; seed < one->run_count; seed++)
        sum += weft_number_at(weft_contender_run(one, seed), dotted_path);
    return sum / (double)one->run_count;
}

static double count_hosts(const WeftContender *one)
{
    return weft_number_at(weft_contender_run(one, 0), "fabric.hosts");
}

double weft_share_cut_off(const WeftContender *one)
{
    return one->hosts_cut_off / MAX(count_hosts(one), 1);
}

WeftLabel weft_show_cut_off(const WeftContender *one)
{
    return weft_label("%.0f of %.0f hosts", one->hosts_cut_off, count_hosts(one));
}

/* A sweep lists a run for each seed, and a comparison pools them in one. */
static void take_next_runs(WeftContender *one)
{
    one->first_run += one->run_count;
    double count = weft_number_at(one->row, "seeds") /
                   MAX(weft_number_at(weft_contender_run(one, 0), "seeds"), 1);
    double left = (double)json_array_size(one->runs) - (double)one->first_run;
    one->run_count = (size_t)MAX(MIN(count, left), 1);
    one->hosts_cut_off = 0;
    for (size_t seed = 0; seed < one->run_count; seed++) {
        double hosts = weft_number_at(weft_contender_run(one, seed), "fault_cost.hosts_cut_off");
        one->hosts_cut_off = MAX(one->hosts_cut_off, hosts);
    }
}

GArray *weft_list_contenders(json_t *study)
{
    GArray *all = g_array_new(false, false, sizeof(WeftContender));
    json_t *summary = json_object_get(study, "summary");
    WeftContender one = { .runs = json_object_get(study, "runs") };
    size_t i;
    json_array_foreach (json_object_get(study, "curves"), i, one.curve) {
        for (json_int_t left = json_integer_value(json_object_get(one.curve, "points"));
             left > 0 && all->len < json_array_size(summary); left--) {
            one.row = json_array_get(summary, all->len);
            take_next_runs(&one);
            g_array_append_val(all, one);
        }
    }
    return all;
}
