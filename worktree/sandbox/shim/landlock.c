/*
 * A read-only mount does not stop a connection to a socket on it, nor a write to a
 * FIFO. Landlock does. Sockets that the command makes itself are always in its reach.
 */
#include "worktree/sandbox/landlock.h"

#include "worktree/sandbox/shim/shim.h"

#define ACCESS_WRITE ((uint64_t)1 << 1)
/* Any rule about files forbids moving them between folders, unless this allows it. */
#define ACCESS_MOVE ((uint64_t)1 << 13)
#define ACCESS_CONNECT ((uint64_t)1 << 16)
#define SCOPE_SIGNALS ((uint64_t)1 << 1)
#define RULE_BENEATH 1

struct ruleset {
	uint64_t files, network, scopes;
};

/* It fails for what has no path, such as a pipe, and the kernel restricts none of those. */
static void allow_descriptor(int ruleset, int fd, uint64_t access)
{
	const struct __attribute__((packed)) {
		uint64_t access;
		int32_t fd;
	} rule = { access, fd };

	if (access && fd >= 0)
		syscall(SYS_landlock_add_rule, ruleset, RULE_BENEATH, &rule, 0);
}

static void allow_path(int ruleset, const char *path, uint64_t access)
{
	AUTO_CLOSE int fd = access ? open(path, O_PATH | O_CLOEXEC) : -1;

	allow_descriptor(ruleset, fd, access);
}

static struct ruleset choose_rules(const struct orders *orders)
{
	long version = landlock_version();
	struct ruleset rules = {};

	if (version >= LANDLOCK_FOR_MOVES && orders->list[ORDERS_WRITABLE].nr)
		rules.files |= ACCESS_MOVE | ACCESS_WRITE;
	if (version >= LANDLOCK_FOR_SOCKETS && !orders->settings.widened)
		rules.files |= ACCESS_MOVE | ACCESS_CONNECT;
	if (version >= LANDLOCK_FOR_SIGNALS && !orders->settings.provided.init)
		rules.scopes = SCOPE_SIGNALS;
	return rules;
}

int landlock_prepare(int *ruleset, const struct orders *orders, struct error *err)
{
	struct ruleset rules = choose_rules(orders);

	if (!rules.files && !rules.scopes)
		return 0;
	*ruleset = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0);
	if (*ruleset < 0)
		return error_errno(err, "cannot make the Landlock rules");
	allow_path(*ruleset, "/", rules.files & ACCESS_MOVE);
	strvec_for_each(path, &orders->list[ORDERS_WRITABLE])
		allow_path(*ruleset, path, rules.files & ACCESS_WRITE);
	strvec_for_each(path, &orders->list[ORDERS_GRANTED])
		allow_path(*ruleset, path, rules.files & (ACCESS_WRITE | ACCESS_CONNECT));
	/* Output may go to a file on the host, which /dev/stdout then opens again. */
	for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
		allow_descriptor(*ruleset, orders->stream[i], rules.files & ACCESS_WRITE);
	return 0;
}

bool landlock_enter(int ruleset)
{
	return ruleset < 0 || !syscall(SYS_landlock_restrict_self, ruleset, 0);
}
