#include "worktree/sandbox/tally.h"

typedef uint64_t slot[TALLY_COLUMNS];

const char *resource_name(enum resource resource)
{
	static const char *const names[RESOURCES] = { "memory", "processes", "disk" };

	return names[resource];
}

void tally_post(const struct tally *tally, unsigned column, uint64_t amount)
{
	off_t at = (off_t)(tally->slot * sizeof(slot) + column * sizeof(amount));

	if (tally->fd)
		TEMP_FAILURE_RETRY(pwrite(tally->fd, &amount, sizeof(amount), at));
}

void tally_clear(const struct tally *tally)
{
	for (unsigned column = 0; column < TALLY_COLUMNS; column++)
		tally_post(tally, column, 0);
}

struct tally_others tally_read_others(const struct tally *tally, unsigned column)
{
	struct tally_others others = {};
	slot slots[128];
	ssize_t got;

	for (size_t first = 0; tally->fd && (got = pread(tally->fd, slots, sizeof(slots),
							 (off_t)(first * sizeof(slot)))) > 0;
	     first += ARRAY_SIZE(slots)) {
		for (size_t i = 0; i < got / sizeof(slot); i++) {
			uint64_t amount = first + i == tally->slot ? 0 : slots[i][column];

			if (amount == TALLY_UNKNOWN) {
				others.incomplete = true;
				continue;
			}
			others.sum += amount;
			others.most = MAX(others.most, amount);
		}
	}
	return others;
}
