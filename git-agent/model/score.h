/* Scores, and the measurements behind them. */
#pragma once

#include "lib/json.h"

enum goal {
	GOAL_NONE,
	GOAL_MAXIMIZE,
	GOAL_MINIMIZE,
};

/* `{}` is no score. A known one is finite. */
struct score {
	bool known;
	double value;
};

/* No score unless `value` is finite. */
struct score score_of(double value);

/* A number, or null. */
json_object *score_to_json(struct score score);

/* By how much `value` is better than `over`; negative if it is worse. */
double score_gain(double value, double over, enum goal goal);

/* Repeated measurements of one commit. */
struct series {
	double *v;
	size_t nr;
};

/* No score if the series is empty. */
struct score series_mean(const struct series *series);
struct score series_median(const struct series *series);

/* Whether every measurement is exactly `value`. */
bool series_is_all(const struct series *series, double value);

/* A candidate's measurements, and those of the best so far that were taken in turn with them. */
struct samples {
	struct series candidate, best;
};

/* Null while there are none. */
json_object *samples_to_json(const struct samples *samples);
void samples_from_json(struct samples *out, json_object *json);

void samples_append(struct samples *to, const struct samples *from);

/* Moves `from` into `to`, releasing what that held. */
void samples_move(struct samples *to, struct samples *from);
void samples_release(struct samples *samples);
