#include "git-agent/model/score.h"

struct score score_of(double value)
{
	return isfinite(value) ? (struct score){ true, value } : (struct score){};
}

json_object *score_to_json(struct score score)
{
	return score.known ? json_new_number(score.value) : NULL;
}

double score_gain(double value, double over, enum goal goal)
{
	return goal == GOAL_MINIMIZE ? over - value : value - over;
}

struct score series_mean(const struct series *series)
{
	double mean = 0;

	/* A running mean cannot overflow, and gives equal samples back exactly. */
	for (size_t i = 0; i < series->nr; i++)
		mean += series->v[i] / (double)(i + 1) - mean / (double)(i + 1);
	return score_of(series->nr ? mean : NAN);
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void series_append(struct series *to, const struct series *from)
{
	for (size_t i = 0; i < from->nr; i++)
		*ARRAY_APPEND(to->v, to->nr) = from->v[i];
}

struct score series_median(const struct series *series)
{
	struct series sorted = {};
	double median = NAN;

	series_append(&sorted, series);
	if (sorted.nr) {
		qsort(sorted.v, sorted.nr, sizeof(*sorted.v), by_value);
		median = sorted.v[(sorted.nr - 1) / 2] / 2 + sorted.v[sorted.nr / 2] / 2;
	}
	free(sorted.v);
	return score_of(median);
}

bool series_is_all(const struct series *series, double value)
{
	for (size_t i = 0; i < series->nr; i++)
		if (series->v[i] != value)
			return false;
	return true;
}

static json_object *series_to_json(const struct series *series)
{
	json_object *array = json_object_new_array();

	for (size_t i = 0; i < series->nr; i++)
		json_append(array, json_new_number(series->v[i]));
	return array;
}

json_object *samples_to_json(const struct samples *samples)
{
	json_object *json;

	if (!samples->candidate.nr && !samples->best.nr)
		return NULL;
	json = json_object_new_object();
	json_set(json, "candidate", series_to_json(&samples->candidate));
	json_set(json, "best", series_to_json(&samples->best));
	return json;
}

static void series_from_json(struct series *out, json_object *array)
{
	json_for_each(item, array)
		*ARRAY_APPEND(out->v, out->nr) = json_get_number(item, "", NAN);
}

void samples_from_json(struct samples *out, json_object *json)
{
	series_from_json(&out->candidate, json_get(json, "candidate"));
	series_from_json(&out->best, json_get(json, "best"));
}

void samples_append(struct samples *to, const struct samples *from)
{
	series_append(&to->candidate, &from->candidate);
	series_append(&to->best, &from->best);
}

void samples_move(struct samples *to, struct samples *from)
{
	samples_release(to);
	*to = *from;
	*from = (struct samples){};
}

void samples_release(struct samples *samples)
{
	free(samples->candidate.v);
	free(samples->best.v);
	*samples = (struct samples){};
}
