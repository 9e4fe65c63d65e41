/*
 * Limits by observation. The kernel's own, short of cgroups, are per process,
 * do not bind root, and break runtimes that reserve address space.
 */
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/sysinfo.h>

#include "lib/file.h"
#include "worktree/sandbox/shim/shim.h"

/* A census is due when a limit could be reached at these rates, within these bounds. */
#define BYTES_A_SECOND 20e9
#define PROCESSES_A_SECOND 40e3
#define SECONDS_LEAST 0.02
#define SECONDS_MOST 0.2
#define THREADS_A_PROCESS 4
#define THREADS_LEAST 4096
/* The kernel's own memory for a file in a tmpfs, however empty. */
#define INODE_BYTES KIB

struct member {
	pid_t pid, parent;
	unsigned threads;
};

struct census {
	struct member *members; /* by rising pid */
	size_t nr;
};

struct consumption {
	uint64_t private, shared;
};

static void census_release(struct census *census)
{
	free(census->members);
}

static bool read_proc(struct strbuf *out, pid_t pid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
	struct error err = {};

	return error_ignore(file_read(out, AT_FDCWD, path, MIB, &err), &err) && out->len;
}

static uint64_t read_field(const struct strbuf *text, const char *label)
{
	const char *at = strstr(strbuf_str(text), label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static int compare_members(const void *a, const void *b)
{
	return ((const struct member *)a)->pid - ((const struct member *)b)->pid;
}

/* Of /proc/PID/stat, by its number in proc(5). `end` is that of the second, the name. */
static long stat_field(const char *end, int number)
{
	while (number-- > 2 && end)
		end = strchr(end + 1, ' ');
	return end ? strtol(end, NULL, 10) : 0;
}

static void take_census(struct census *census)
{
	AUTO(strvec) names = {};
	struct error err = {};

	error_ignore(dir_list(&names, AT_FDCWD, "/proc", &err), &err);
	strvec_for_each(name, &names) {
		pid_t pid = (pid_t)strtol(name, NULL, 10);
		AUTO(strbuf) line = {};
		const char *end;

		if (pid > 0 && read_proc(&line, pid, "stat") && (end = strrchr(line.buf, ')')))
			*ARRAY_APPEND(census->members, census->nr) =
				(struct member){ pid, (pid_t)stat_field(end, 4),
						 (unsigned)stat_field(end, 20) };
	}
	if (census->nr)
		qsort(census->members, census->nr, sizeof(struct member), compare_members);
}

static bool descends_from(const struct census *census, const struct member *member, pid_t ancestor)
{
	for (size_t steps = 0; member && steps < census->nr; steps++) {
		if (member->parent == ancestor)
			return true;
		member = bsearch(&(struct member){ .pid = member->parent }, census->members,
				 census->nr, sizeof(*member), compare_members);
	}
	return false;
}

void census_signal_descendants(int signal)
{
	AUTO(census) census = {};

	take_census(&census);
	for (size_t i = 0; i < census.nr; i++)
		if (descends_from(&census, &census.members[i], getpid()))
			kill(census.members[i].pid, signal);
}

/* Once its first thread has exited, a process shows its memory only through the others. */
static pid_t find_live_thread(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
	AUTO(strvec) threads = {};
	struct error err = {};

	error_ignore(dir_list(&threads, AT_FDCWD, path, &err), &err);
	return threads.nr ? (pid_t)strtol(threads.v[threads.nr - 1], NULL, 10) : pid;
}

/* The exact count splits pages among the processes that share them, but is slow. */
static void add_consumption(struct consumption *sum, pid_t pid, bool exact)
{
	AUTO(strbuf) text = {};

	if (read_proc(&text, pid, "status") && !strstr(text.buf, "\nRssAnon:"))
		read_proc(&text, pid = find_live_thread(pid), "status");
	if (exact && read_proc(&text, pid, "smaps_rollup") && strstr(text.buf, "\nPss_Anon:")) {
		sum->private += read_field(&text, "\nPss_Anon:") + read_field(&text, "\nSwapPss:");
		sum->shared += read_field(&text, "\nPss_Shmem:");
	} else {
		sum->private += read_field(&text, "\nRssAnon:") + read_field(&text, "\nVmSwap:");
		sum->shared += read_field(&text, "\nRssShmem:");
	}
}

static uint64_t measure_files(const struct strvec *folders)
{
	uint64_t total = 0;
	struct statfs fs;

	strvec_for_each(folder, folders)
		if (!statfs(folder, &fs) && fs.f_type == TMPFS_MAGIC && !(fs.f_flags & ST_RDONLY))
			total += (uint64_t)(fs.f_blocks - fs.f_bfree) * fs.f_bsize +
				 (fs.f_files - fs.f_ffree) * INODE_BYTES;
	return total;
}

/* Adds the files in memory that a process holds open, which lie in no folder. */
static uint64_t measure_memfds(struct strvec *seen, pid_t pid, dev_t device)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/fd", pid);
	AUTO(strvec) names = {};
	AUTO(error) err = {};
	uint64_t total = 0;

	error_ignore(dir_list(&names, AT_FDCWD, folder, &err), &err);
	strvec_for_each(name, &names) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, name), *inode = NULL;
		struct stat st;

		if (stat(path, &st) < 0 || st.st_dev != device)
			continue;
		inode = xasprintf("%ju", (uintmax_t)st.st_ino);
		if (strvec_has(seen, inode))
			continue;
		strvec_push_owned(seen, steal(inode));
		total += (uint64_t)st.st_blocks * S_BLKSIZE;
	}
	return total;
}

/* What takes memory though no process need map it: memfds, and System V's segments. */
static uint64_t measure_unnamed(const struct census *census, const struct orders *orders)
{
	AUTO_CLOSE int sample = memfd_create("sample", MFD_CLOEXEC);
	AUTO(strvec) seen = {};
	struct shm_info segments = {};
	struct stat st;
	uint64_t total;

	if (orders_isolate(orders, CLONE_NEWIPC))
		shmctl(0, SHM_INFO, (struct shmid_ds *)&segments);
	total = (uint64_t)(segments.shm_rss + segments.shm_swp) * sysconf(_SC_PAGESIZE);
	for (size_t i = 0; i < census->nr && !fstat(sample, &st); i++)
		total += measure_memfds(&seen, census->members[i].pid, st.st_dev);
	return total;
}

static uint64_t measure_memory(const struct census *census, const struct orders *orders, bool exact)
{
	uint64_t files = measure_files(&orders->list[ORDERS_IN_MEMORY]);
	struct consumption sum = {};

	for (size_t i = 0; i < census->nr; i++)
		add_consumption(&sum, census->members[i].pid, exact);
	if (exact)
		files += measure_unnamed(census, orders);
	/* A mapped file in /dev/shm is in both counts. */
	return sum.private * KIB + MAX(sum.shared * KIB, files);
}

static void list_descendants(struct census *ours)
{
	AUTO(census) all = {};

	take_census(&all);
	for (size_t i = 0; i < all.nr; i++)
		if (descends_from(&all, &all.members[i], getpid()))
			*ARRAY_APPEND(ours->members, ours->nr) = all.members[i];
}

/* How much this command may use, given what the others use now. */
static uint64_t allowance(const struct sandbox_limits *limits, enum resource resource)
{
	uint64_t own = limits->own[resource], shared = limits->shared[resource];
	uint64_t others = tally_read_others(&limits->tally, resource).sum;

	return MIN(own ? own : UINT64_MAX, shared ? shared - MIN(shared, others) : UINT64_MAX);
}

static double seconds_to_limit(const struct sandbox_limits *limits, const uint64_t *used)
{
	double memory = (double)allowance(limits, RESOURCE_MEMORY) - (double)used[RESOURCE_MEMORY];
	double processes =
		(double)allowance(limits, RESOURCE_PROCESSES) - (double)used[RESOURCE_PROCESSES];
	double seconds = MIN(memory / BYTES_A_SECOND, processes / PROCESSES_A_SECOND);

	return MIN(MAX(seconds, SECONDS_LEAST), SECONDS_MOST);
}

static uint64_t machine_shared_memory(void)
{
	struct sysinfo info = {};

	sysinfo(&info);
	return (uint64_t)info.sharedram * info.mem_unit;
}

double census_begin(struct census_state *state, const struct orders *orders)
{
	const struct sandbox_limits *limits = &orders->settings.limits;

	state->shared_at_start = machine_shared_memory();
	if (!limits->shared[RESOURCE_MEMORY] && !limits->shared[RESOURCE_PROCESSES])
		return 0;
	return seconds_to_limit(limits, (uint64_t[RESOURCES]){});
}

uint64_t census_thread_limit(const struct sandbox_limits *limits)
{
	uint64_t own = limits->own[RESOURCE_PROCESSES], shared = limits->shared[RESOURCE_PROCESSES];

	return shared ? MAX((own ? own : shared) * THREADS_A_PROCESS, THREADS_LEAST) : 0;
}

/* The quick count overstates what processes share, and misses what none of them maps. */
static uint64_t find_memory(const struct census *census, const struct census_state *state,
			    const struct orders *orders)
{
	uint64_t quick = measure_memory(census, orders, false), shared = machine_shared_memory();
	uint64_t unseen = shared - MIN(shared, state->shared_at_start);

	if (quick + unseen <= allowance(&orders->settings.limits, RESOURCE_MEMORY))
		return quick;
	return measure_memory(census, orders, true);
}

static struct sandbox_excess find_excess(const struct sandbox_limits *limits,
					 const struct census *census, const uint64_t *used)
{
	uint64_t threads = 0, thread_limit = census_thread_limit(limits);

	for (enum resource resource = 0; resource < RESOURCE_DISK; resource++) {
		if (limits->own[resource] && used[resource] > limits->own[resource])
			return (struct sandbox_excess){ EXCESS_OWN, resource };
		if (used[resource] > allowance(limits, resource) &&
		    used[resource] >= tally_read_others(&limits->tally, resource).most)
			return (struct sandbox_excess){ EXCESS_SHARED, resource };
	}
	for (size_t i = 0; i < census->nr; i++)
		threads += census->members[i].threads;
	if (thread_limit && threads > thread_limit)
		return (struct sandbox_excess){ limits->own[RESOURCE_PROCESSES] ? EXCESS_OWN
										: EXCESS_SHARED,
						RESOURCE_PROCESSES };
	return (struct sandbox_excess){ EXCESS_NONE };
}

double census_check(struct sandbox_excess *excess, struct census_state *state,
		    const struct orders *orders)
{
	const struct sandbox_limits *limits = &orders->settings.limits;
	AUTO(census) census = {};
	uint64_t used[RESOURCES] = {};
	struct sandbox_excess found;

	list_descendants(&census);
	used[RESOURCE_PROCESSES] = census.nr;
	used[RESOURCE_MEMORY] = find_memory(&census, state, orders);
	for (enum resource resource = 0; resource < RESOURCE_DISK; resource++)
		tally_post(&limits->tally, resource, used[resource]);

	found = find_excess(limits, &census, used);
	/* The others may have posted overestimates, so give them time to count exactly. */
	if (found.kind == EXCESS_SHARED && used[found.resource] <= limits->shared[found.resource] &&
	    !state->warned) {
		state->warned = true;
		return SECONDS_MOST;
	}
	state->warned = false;
	*excess = found;
	if (found.kind)
		tally_post(&limits->tally, found.resource, TALLY_YIELDING);
	return seconds_to_limit(limits, used);
}
