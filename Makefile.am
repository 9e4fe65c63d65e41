AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir) -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(BSD_CFLAGS) $(CURL_CFLAGS) $(GIT2_CFLAGS) $(JSON_CFLAGS) \
	$(PCRE2_CFLAGS) $(SECCOMP_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
BASE_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral \
	-Wmissing-prototypes -Wstrict-prototypes -Wno-missing-field-initializers -Wvla \
	-fstack-protector-strong $(WERROR)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
AM_DEFAULT_SOURCE_EXT = .c

# libcurl is absent here on purpose: lib/ loads it on first use, because linking it
# would cost every run several milliseconds.
LDADD = libagent.a $(GIT2_LIBS) $(JSON_LIBS) $(PCRE2_LIBS) $(YAML_LIBS) $(ZLIB_LIBS) \
	$(BSD_LIBS) $(CMOCKA_LIBS) -lhttp_parser -ldl -lpthread -lm

bin_PROGRAMS = git-agent/git-agent
pkglibexec_PROGRAMS = git-agent/git-agent-builtin git-agent/git-agent-canary git-agent/git-agent-shim
noinst_LIBRARIES = libagent.a

git_agent_git_agent_SOURCES = \
	git-agent/main.c \
	git-agent/commands/apply.c git-agent/commands/audit.c git-agent/commands/conduct.c \
	git-agent/commands/diff.c git-agent/commands/doctor.c git-agent/commands/drop.c \
	git-agent/commands/fetch.c git-agent/commands/gc.c git-agent/commands/hint.c \
	git-agent/commands/init.c git-agent/commands/list.c git-agent/commands/log.c \
	git-agent/commands/merge.c git-agent/commands/open.c git-agent/commands/policy.c \
	git-agent/commands/publish.c git-agent/commands/report.c git-agent/commands/resume.c \
	git-agent/commands/run.c git-agent/commands/shell.c git-agent/commands/show.c \
	git-agent/commands/trust.c git-agent/commands/verify.c git-agent/commands/worker.c

libagent_a_SOURCES = \
	git-agent/terminal.c \
	git-agent/config/agent-sandbox.c git-agent/config/checkout.c git-agent/config/evolution.c \
	git-agent/config/fields.c git-agent/config/flags.c git-agent/config/grants.c \
	git-agent/config/guard.c git-agent/config/headers.c git-agent/config/keys-read.c \
	git-agent/config/keys-schema.c git-agent/config/keys.c git-agent/config/manifest.c \
	git-agent/config/project.c git-agent/config/settings.c git-agent/config/spending.c \
	git-agent/config/starts.c git-agent/config/table.c git-agent/config/trust.c \
	git-agent/config/typos.c \
	git-agent/diagnose/catalog.c git-agent/diagnose/checklist.c \
	git-agent/diagnose/doctor-cluster.c git-agent/diagnose/doctor.c \
	git-agent/diagnose/fixtures.c git-agent/diagnose/hints.c git-agent/diagnose/manual.c \
	git-agent/diagnose/probes.c git-agent/diagnose/simulation-print.c \
	git-agent/diagnose/simulation.c git-agent/diagnose/verify-grants.c \
	git-agent/diagnose/verify-install.c git-agent/diagnose/verify-scope.c \
	git-agent/diagnose/verify.c git-agent/diagnose/workspace.c \
	git-agent/engine/advise.c git-agent/engine/candidate.c git-agent/engine/decide.c \
	git-agent/engine/engine.c git-agent/engine/entries.c git-agent/engine/evaluate.c \
	git-agent/engine/events.c git-agent/engine/input.c git-agent/engine/job.c \
	git-agent/engine/limits.c git-agent/engine/link.c git-agent/engine/naming.c \
	git-agent/engine/observe.c git-agent/engine/pool.c git-agent/engine/preflight.c \
	git-agent/engine/progress.c git-agent/engine/propose.c git-agent/engine/round.c \
	git-agent/engine/scope.c git-agent/engine/worker.c \
	git-agent/engine/cluster/envelope.c git-agent/engine/cluster/node.c \
	git-agent/engine/cluster/prepare.c git-agent/engine/cluster/relay.c \
	git-agent/engine/cluster/slurm.c git-agent/engine/cluster/transfer.c \
	git-agent/forge/fetch.c git-agent/forge/locate.c git-agent/forge/push.c \
	git-agent/forge/remote.c git-agent/forge/request.c git-agent/forge/token.c \
	git-agent/ledger/audit-settings.c git-agent/ledger/audit.c git-agent/ledger/branch.c \
	git-agent/ledger/files.c git-agent/ledger/fingerprint.c git-agent/ledger/forget.c \
	git-agent/ledger/intact.c git-agent/ledger/journal.c git-agent/ledger/ledger.c \
	git-agent/ledger/live.c git-agent/ledger/logs.c git-agent/ledger/record.c \
	git-agent/ledger/recover.c git-agent/ledger/refs.c git-agent/ledger/report-diff.c \
	git-agent/ledger/report-html.c git-agent/ledger/report-json.c \
	git-agent/ledger/report-markdown.c git-agent/ledger/report.c git-agent/ledger/salvage.c \
	git-agent/ledger/spool.c git-agent/ledger/store.c git-agent/ledger/summary.c \
	git-agent/ledger/transaction.c git-agent/ledger/view-diffstat.c \
	git-agent/ledger/view-ranking.c git-agent/ledger/view.c \
	lib/address.c lib/base64.c lib/channel.c lib/clock.c lib/common.c lib/curl.c lib/error.c \
	lib/file.c lib/http.c lib/json.c lib/mention.c lib/options.c lib/parallel.c \
	lib/path-find.c lib/path.c lib/process.c lib/secrets.c lib/strbuf.c lib/strvec.c \
	lib/text.c lib/units.c lib/url.c lib/yaml.c \
	roles/agent.c roles/answer.c roles/config.c roles/disk.c roles/excerpt.c roles/output.c \
	roles/preset.c roles/prompt.c roles/protocol.c roles/role.c roles/supervise.c \
	roles/builtin/api-chat.c roles/builtin/api-messages.c roles/builtin/api-responses.c \
	roles/builtin/model.c roles/builtin/retry.c roles/builtin/words.c \
	worktree/git/blob.c worktree/git/build.c worktree/git/cache.c worktree/git/capture.c \
	worktree/git/change.c worktree/git/checkout.c worktree/git/commit.c worktree/git/copy.c \
	worktree/git/evict.c worktree/git/folder.c worktree/git/gitdir.c worktree/git/hiding.c \
	worktree/git/host.c worktree/git/include.c worktree/git/index-names.c worktree/git/index.c \
	worktree/git/inspect.c worktree/git/intake-store.c worktree/git/intake.c \
	worktree/git/inventory.c worktree/git/lender.c worktree/git/library.c worktree/git/merge.c \
	worktree/git/names.c worktree/git/objects.c worktree/git/overlay.c worktree/git/packs.c \
	worktree/git/patch-literal.c worktree/git/patch.c worktree/git/paths.c \
	worktree/git/relocate.c worktree/git/replay.c worktree/git/repo.c worktree/git/rules.c \
	worktree/git/salvage.c worktree/git/snapshot.c worktree/git/space.c \
	worktree/git/submodule.c worktree/git/sweeper.c worktree/git/view.c \
	worktree/git/working-check.c worktree/git/working-update.c worktree/git/worktree.c \
	worktree/network/answer.c worktree/network/budget.c worktree/network/dial.c \
	worktree/network/exchange.c worktree/network/fault.c worktree/network/fetches.c \
	worktree/network/gateway.c worktree/network/llm.c worktree/network/meter.c \
	worktree/network/network.c worktree/network/outbound.c worktree/network/proxy.c \
	worktree/network/relay.c worktree/network/reporter.c worktree/network/route.c \
	worktree/network/service.c worktree/network/shape.c worktree/network/usage.c \
	worktree/network/wire.c \
	worktree/policy/commands.c worktree/policy/decision.c worktree/policy/domains.c \
	worktree/policy/globs.c worktree/policy/paths.c worktree/policy/pattern.c \
	worktree/policy/policy.c worktree/policy/rules.c worktree/policy/schema.c \
	worktree/policy/sieve.c worktree/policy/spec.c \
	worktree/sandbox/bubblewrap.c worktree/sandbox/firejail.c worktree/sandbox/job.c \
	worktree/sandbox/layout.c worktree/sandbox/machine.c worktree/sandbox/maven.c \
	worktree/sandbox/memo.c worktree/sandbox/probe.c worktree/sandbox/sandbox.c \
	worktree/sandbox/sockets.c worktree/sandbox/spec.c worktree/sandbox/system.c \
	worktree/sandbox/tally.c worktree/sandbox/terminal.c worktree/sandbox/toolchain.c

git_agent_git_agent_builtin_SOURCES = \
	roles/builtin/main.c roles/builtin/tool-browse.c roles/builtin/tool-fetch.c \
	roles/builtin/tool-files.c roles/builtin/tool-run.c roles/builtin/tool.c \
	roles/builtin/workspace.c

# These two start inside any sandbox, so they are never built with a sanitizer; the shim
# compiles its own few parts of lib/ for that.
git_agent_git_agent_canary_SOURCES = git-agent/diagnose/canary.c
git_agent_git_agent_canary_CFLAGS = $(BASE_CFLAGS)
git_agent_git_agent_canary_LDADD =
git_agent_git_agent_shim_SOURCES = \
	lib/clock.c lib/common.c lib/error.c lib/file.c lib/path.c lib/strbuf.c lib/strvec.c \
	lib/text.c \
	worktree/sandbox/job.c worktree/sandbox/tally.c \
	worktree/sandbox/shim/census.c worktree/sandbox/shim/confine.c \
	worktree/sandbox/shim/filter.c worktree/sandbox/shim/landlock.c \
	worktree/sandbox/shim/main.c worktree/sandbox/shim/mounts.c worktree/sandbox/shim/rename.c
git_agent_git_agent_shim_CFLAGS = $(BASE_CFLAGS)
git_agent_git_agent_shim_LDFLAGS = $(AM_LDFLAGS) $(SHIM_LDFLAGS)
git_agent_git_agent_shim_LDADD = $(SECCOMP_LIBS)

man_MANS = \
	docs/man/git-agent-apply.1 docs/man/git-agent-audit.1 docs/man/git-agent-diff.1 \
	docs/man/git-agent-doctor.1 docs/man/git-agent-drop.1 docs/man/git-agent-fetch.1 \
	docs/man/git-agent-gc.1 docs/man/git-agent-hint.1 docs/man/git-agent-init.1 \
	docs/man/git-agent-list.1 docs/man/git-agent-log.1 docs/man/git-agent-policy.1 \
	docs/man/git-agent-publish.1 docs/man/git-agent-report.1 docs/man/git-agent-resume.1 \
	docs/man/git-agent-run.1 docs/man/git-agent-shell.1 docs/man/git-agent-show.1 \
	docs/man/git-agent-trust.1 docs/man/git-agent-verify.1 docs/man/git-agent.1
EXTRA_DIST = LICENSE $(man_MANS:=.scd)
CLEANFILES = $(man_MANS)

docs/man/%: docs/man/%.scd
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SCDOC) <$< >$@.tmp && mv $@.tmp $@

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
fishconfdir = $(datadir)/fish/vendor_conf.d
bashcompletion_DATA = contrib/completion/git-agent
zshcompletion_DATA = contrib/completion/_git-agent
fishcompletion_DATA = contrib/completion/git-agent.fish
fishconf_DATA = contrib/completion/conf.d/git-agent.fish

check_PROGRAMS = \
	tests/unit/address-test tests/unit/answer-test tests/unit/decide-test \
	tests/unit/fetches-test tests/unit/forge-test tests/unit/gateway-answer-test \
	tests/unit/http-test tests/unit/lib-test tests/unit/live-test tests/unit/llm-test \
	tests/unit/meter-test tests/unit/policy-test tests/unit/retry-test \
	tests/unit/settings-test tests/unit/starts-test tests/unit/url-test tests/unit/yaml-test

.PHONY: bench fuzz test-programs
test-programs: all-am $(check_PROGRAMS)

# `make check T=tests/run.bats` runs only that file.
check-local: test-programs
	@TEST_BUILD='$(abs_top_builddir)' $(srcdir)/tests/run $(T)

# These need --enable-sanitizers; `tests/sanitized fuzz SECONDS` builds and runs them.
fuzzers = $(patsubst $(srcdir)/%.c,%-fuzzer,$(wildcard $(srcdir)/tests/fuzz/*.c))
CLEANFILES += $(fuzzers)
fuzz: $(fuzzers)
tests/fuzz/%-fuzzer: tests/fuzz/%.c libagent.a
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) -Wno-missing-prototypes -fsanitize=fuzzer \
		$(LDFLAGS) -o $@ $< $(LDADD)

bench: all
	PATH="$(abs_builddir)/git-agent:$$PATH" $(srcdir)/contrib/bench/all bench

# Whole folders and every header, less what a build in the source tree leaves among them.
dist-hook:
	cd $(srcdir) && tar -c --exclude='*.o' --exclude=.deps --exclude=.dirstamp \
		--exclude=__pycache__ --exclude='tests/unit/*-test' --exclude='*-fuzzer' \
		--exclude='docs/man/*.[1-9]' $(wildcard_in_source) \
		$$(find git-agent lib roles worktree -name '*.h') | tar -x -C '$(abspath $(distdir))'
wildcard_in_source = $(notdir $(wildcard $(addprefix $(srcdir)/,contrib debian docs examples tests *.md)))
