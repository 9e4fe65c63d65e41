/* The system calls that reach past the namespaces, or that widen the kernel's attack surface. */
#include <linux/filter.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "worktree/sandbox/shim/shim.h"

/* The kernel ignores the upper half of an int argument, so the filter must too. */
#define INT_IS(index, value) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, UINT32_MAX, value)
#define HAS_FLAG(index, flag) SCMP_CMP(index, SCMP_CMP_MASKED_EQ, flag, flag)

#ifdef __s390__
#define CLONE_FLAGS_INDEX 1
#else
#define CLONE_FLAGS_INDEX 0
#endif

/* Those that need a capability fail without the filter too; they stand here as a second lock. */
static const int forbidden[] = {
	SCMP_SYS(add_key),     SCMP_SYS(request_key),  SCMP_SYS(keyctl),
	SCMP_SYS(init_module), SCMP_SYS(finit_module), SCMP_SYS(delete_module),
	SCMP_SYS(kexec_load),  SCMP_SYS(bpf),	       SCMP_SYS(perf_event_open),
	SCMP_SYS(userfaultfd), SCMP_SYS(syslog),       SCMP_SYS(open_by_handle_at),
	SCMP_SYS(mount),       SCMP_SYS(setns),
};

/* The filter cannot see what these are asked to do. Programs fall back on older calls. */
static const int absent[] = { SCMP_SYS(clone3), SCMP_SYS(io_uring_setup) };

static int add_refusals(scmp_filter_ctx filter)
{
	const struct {
		int call;
		struct scmp_arg_cmp when;
	} uses[] = {
		{ SCMP_SYS(ioctl), INT_IS(1, TIOCSTI) },
		{ SCMP_SYS(ioctl), INT_IS(1, TIOCLINUX) },
		{ SCMP_SYS(socket), INT_IS(0, AF_VSOCK) },
		{ SCMP_SYS(unshare), HAS_FLAG(0, CLONE_NEWUSER) },
		{ SCMP_SYS(clone), HAS_FLAG(CLONE_FLAGS_INDEX, CLONE_NEWUSER) },
		{ SCMP_SYS(prlimit64), INT_IS(0, getpid()) },
	};
	int result = 0;

	for (size_t i = 0; !result && i < ARRAY_SIZE(forbidden); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), forbidden[i], 0);
	for (size_t i = 0; !result && i < ARRAY_SIZE(absent); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), absent[i], 0);
	for (size_t i = 0; !result && i < ARRAY_SIZE(uses); i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), uses[i].call, 1,
					  uses[i].when);
	return result;
}

static int add_renames(scmp_filter_ctx filter)
{
	int result = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(rename), 0);

	if (!result)
		result = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(renameat), 0);
	if (!result)
		result = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(renameat2), 1,
					  SCMP_A5(SCMP_CMP_NE, FILTER_OWN_RENAME, 0));
	return result;
}

/* A call made under any other architecture's rules kills its process. */
static int add_32_bit_programs(scmp_filter_ctx filter)
{
	if (seccomp_arch_native() == SCMP_ARCH_X86_64)
		return seccomp_arch_add(filter, SCMP_ARCH_X86);
	if (seccomp_arch_native() == SCMP_ARCH_AARCH64)
		return seccomp_arch_add(filter, SCMP_ARCH_ARM);
	return 0;
}

static int load(int *listener, bool renames)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? add_32_bit_programs(filter) : -ENOMEM;

	if (!result)
		result = add_refusals(filter);
	if (!result && renames)
		result = add_renames(filter);
	if (!result)
		result = seccomp_load(filter);
	*listener = !result && renames ? seccomp_notify_fd(filter) : -1;
	seccomp_release(filter);
	return result;
}

int filter_load(int *listener, bool renames, struct error *err)
{
	errno = -load(listener, renames);
	return errno ? error_errno(err, "cannot load the seccomp filter") : 0;
}

/* fstat() is one of these calls with AT_EMPTY_PATH, and need not wait. */
static int add_watched_calls(scmp_filter_ctx filter)
{
	int result = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(rt_sigaction), 2,
				      SCMP_A0(SCMP_CMP_EQ, SIGCHLD, 0), SCMP_A1(SCMP_CMP_NE, 0, 0));

	for (const struct watched_call *call = watched_calls; !result && call->name; call++)
		result = seccomp_rule_add(
			filter, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(call->name),
			call->stat_flags ? 1 : 0,
			SCMP_CMP(call->stat_flags, SCMP_CMP_MASKED_EQ, AT_EMPTY_PATH, 0));
	return result;
}

/* From Linux 5.19, no signal interrupts a call that the shim is looking at. */
#define WAIT_KILLABLE (1UL << 5)

/* libseccomp can ask for that only from 2.6, so the program is loaded by hand. */
int filter_load_watch(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
	struct sock_filter code[BPF_MAXINSNS];
	struct sock_fprog program = { .filter = code };
	unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
	ssize_t len = -1;
	long listener;

	if (filter && !add_32_bit_programs(filter) && !add_watched_calls(filter) &&
	    !seccomp_export_bpf(filter, file))
		len = pread(file, code, sizeof(code), 0);
	seccomp_release(filter);
	program.len = MAX(len, 0) / sizeof(*code);
	listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, &program);
	if (listener < 0)
		listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	return (int)listener;
}
