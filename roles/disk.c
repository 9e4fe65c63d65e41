#include "roles/disk.h"

#include "lib/clock.h"
#include "lib/units.h"

/* Others may free space meanwhile, so a role with a limit of its own is counted this often. */
#define COUNT_SECONDS 2
#define COUNT_SHARE 5 /* it rests this many times as long as a count took */
/* What is kept of the work of a role that was stopped. It goes into the user's repository. */
#define KEPT_MAX (16 * MIB)

static struct room room_now(const struct disk_watch *watch)
{
	return machine_room(worktree_scratch(watch->call->worktree));
}

void disk_watch_begin(struct disk_watch *watch, const struct role_call *call)
{
	*watch = (struct disk_watch){ .call = call, .count_due = clock_now() + COUNT_SECONDS };
	clock_gettime(CLOCK_REALTIME_COARSE, &watch->since);
	watch->at_start = room_now(watch);
	tally_post(&call->limits->tally, RESOURCE_DISK, TALLY_UNKNOWN);
}

static void count(struct disk_watch *watch, bool at_once)
{
	double began = clock_now(), ended;

	if (began < watch->rested && !at_once)
		return;
	watch->written = worktree_written(watch->call->worktree, &watch->since);
	ended = clock_now();
	watch->rested = ended + (ended - began) * COUNT_SHARE;
	watch->count_due = MAX(watch->rested, ended + COUNT_SECONDS);
}

static bool is_below(struct room room, struct room floor)
{
	return room.bytes < floor.bytes || room.files < floor.files;
}

/* Of several roles, the one that has written most gives way. */
static bool is_culprit(struct disk_watch *watch, uint64_t lost, bool ended)
{
	const struct tally *tally = &watch->call->limits->tally;
	struct tally_others others;

	if (!tally->fd)
		return true;
	count(watch, ended);
	tally_post(tally, RESOURCE_DISK, watch->written);
	others = tally_read_others(tally, RESOURCE_DISK);
	return watch->written >= others.most && (!others.incomplete || watch->written > lost / 2);
}

static char *explain(struct disk_watch *watch, const char *format, uint64_t bytes)
{
	AUTO_FREE char *size = units_format_size(bytes);

	watch->exceeded = true;
	tally_post(&watch->call->limits->tally, RESOURCE_DISK, TALLY_YIELDING);
	return xasprintf(format, size);
}

char *disk_watch_check(struct disk_watch *watch, bool ended)
{
	const struct sandbox_limits *limits = watch->call->limits;
	uint64_t own = limits->own[RESOURCE_DISK], lost;
	struct room room, half = { watch->at_start.bytes / 2, watch->at_start.files / 2 };

	if (watch->exceeded || own == LIMIT_LIFTED)
		return NULL;
	room = room_now(watch);
	lost = watch->at_start.bytes - MIN(watch->at_start.bytes, room.bytes);
	if (own && (ended || lost > own || clock_now() > watch->count_due))
		count(watch, ended);
	if (own && watch->written > own)
		return explain(watch, "it wrote more than %s; --max-disk allows more", own);

	if (!is_below(room, limits->reserve)) {
		tally_post(&limits->tally, RESOURCE_DISK, TALLY_UNKNOWN);
		return NULL;
	}
	/* A role is not blamed for a disk that was nearly full before it began. */
	if (!is_culprit(watch, lost, ended) || !is_below(room, half))
		return NULL;
	return explain(watch,
		       "the cache's disk is nearly full (%s free); make room, or move the cache "
		       "with XDG_CACHE_HOME",
		       room.bytes);
}

void disk_watch_end(struct disk_watch *watch)
{
	const struct sandbox_limits *limits = watch->call->limits;
	uint64_t keep = MIN(KEPT_MAX, watch->at_start.bytes / 8);

	/* Half, so that the file which was cut off at the limit is not among what is kept. */
	if (limits->own[RESOURCE_DISK])
		keep = MIN(keep, limits->own[RESOURCE_DISK] / 2);
	if (watch->exceeded)
		worktree_shed(watch->call->worktree, &watch->since, keep);
	tally_post(&limits->tally, RESOURCE_DISK, 0);
}
