/* The system calls that reach past the namespaces, or that widen the kernel's attack surface. */
#include <seccomp.h>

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

static int load(int *renames, bool overlay)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? add_32_bit_programs(filter) : -ENOMEM;

	if (!result)
		result = add_refusals(filter);
	if (!result && overlay)
		result = add_renames(filter);
	if (!result)
		result = seccomp_load(filter);
	*renames = !result && overlay ? seccomp_notify_fd(filter) : -1;
	seccomp_release(filter);
	return result;
}

int filter_load(int *renames, bool overlay, struct error *err)
{
	errno = -load(renames, overlay);
	return errno ? error_errno(err, "cannot load the seccomp filter") : 0;
}
