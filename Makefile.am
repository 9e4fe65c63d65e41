AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir) -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	$(BSD_CFLAGS) $(CURL_CFLAGS) $(EXPAT_CFLAGS) $(GIT2_CFLAGS) $(GNUTLS_CFLAGS) $(HTTP_CFLAGS) \
	$(JSON_CFLAGS) $(PCRE2_CFLAGS) $(SECCOMP_CFLAGS) $(YAML_CFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
BASE_CFLAGS = -std=gnu23 -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral \
	-Wmissing-prototypes -Wstrict-prototypes -Wno-missing-field-initializers -Wvla \
	-fstack-protector-strong $(WERROR)
AM_CFLAGS = $(BASE_CFLAGS) $(SANITIZE)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
AM_DEFAULT_SOURCE_EXT = .c

# libcurl, expat and GnuTLS are absent here on purpose: each is loaded on first use, as linking it
# would cost every run several milliseconds.
LDADD = libagent.a $(GIT2_LIBS) $(JSON_LIBS) $(PCRE2_LIBS) $(YAML_LIBS) $(ZLIB_LIBS) \
	$(BSD_LIBS) $(CMOCKA_LIBS) $(HTTP_LIBS) -ldl -lpthread -lm

bin_PROGRAMS = git-agent/git-agent
pkglibexec_PROGRAMS = git-agent/git-agent-builtin git-agent/git-agent-canary git-agent/git-agent-shim
noinst_LIBRARIES = libagent.a

git_agent_git_agent_SOURCES = \
	git-agent/main.c \
	git-agent/commands/apply.c git-agent/commands/audit.c git-agent/commands/conduct.c \
	git-agent/commands/detach.c git-agent/commands/diff.c git-agent/commands/doctor.c \
	git-agent/commands/drop.c git-agent/commands/fetch.c git-agent/commands/gc.c \
	git-agent/commands/hint.c git-agent/commands/init.c git-agent/commands/list.c \
	git-agent/commands/log.c git-agent/commands/lookup.c git-agent/commands/mcp.c \
	git-agent/commands/open.c git-agent/commands/policy.c git-agent/commands/publish.c \
	git-agent/commands/report.c git-agent/commands/resume.c git-agent/commands/run.c \
	git-agent/commands/shell.c git-agent/commands/show.c git-agent/commands/trust.c \
	git-agent/commands/verify.c git-agent/commands/wait.c git-agent/commands/words.c \
	git-agent/commands/worker.c

libagent_a_SOURCES = \
	git-agent/checks/audit-settings.c git-agent/checks/audit.c git-agent/checks/checklist.c \
	git-agent/checks/doctor-agents.c git-agent/checks/doctor-cluster.c \
	git-agent/checks/doctor.c git-agent/checks/fixtures.c git-agent/checks/probes.c \
	git-agent/checks/simulation-print.c git-agent/checks/simulation-sample.c \
	git-agent/checks/simulation.c git-agent/checks/verify-grants.c \
	git-agent/checks/verify-install.c git-agent/checks/verify-scope.c \
	git-agent/checks/verify.c \
	git-agent/config/agent-sandbox.c git-agent/config/defaults.c git-agent/config/evolution.c \
	git-agent/config/fields.c git-agent/config/flags.c git-agent/config/grants.c \
	git-agent/config/guard.c git-agent/config/headers.c git-agent/config/keys-read.c \
	git-agent/config/keys-schema.c git-agent/config/keys.c git-agent/config/manifest.c \
	git-agent/config/project.c git-agent/config/settings.c git-agent/config/spending.c \
	git-agent/config/starts.c git-agent/config/table.c git-agent/config/trust.c \
	git-agent/config/typos.c git-agent/config/user-files.c \
	git-agent/config/recipes/ci.c git-agent/config/recipes/compiled.c \
	git-agent/config/recipes/javascript.c git-agent/config/recipes/python.c \
	git-agent/engine/briefing.c git-agent/engine/copy.c git-agent/engine/engine.c \
	git-agent/engine/input.c git-agent/engine/limits.c git-agent/engine/news.c \
	git-agent/engine/once.c git-agent/engine/pool.c git-agent/engine/preflight.c \
	git-agent/engine/quiet.c git-agent/engine/sequel.c \
	git-agent/engine/cluster/envelope.c git-agent/engine/cluster/filter.c \
	git-agent/engine/cluster/node.c git-agent/engine/cluster/prepare.c \
	git-agent/engine/cluster/shipping.c git-agent/engine/cluster/slurm.c \
	git-agent/engine/cluster/submit.c \
	git-agent/forge/api.c git-agent/forge/body.c git-agent/forge/comments.c \
	git-agent/forge/fetch.c git-agent/forge/gitea.c git-agent/forge/github.c \
	git-agent/forge/gitlab.c git-agent/forge/leaks.c git-agent/forge/locate.c \
	git-agent/forge/publish.c git-agent/forge/push.c git-agent/forge/remote.c \
	git-agent/forge/request.c git-agent/forge/review.c git-agent/forge/standing.c \
	git-agent/forge/token.c \
	git-agent/hints/catalog.c git-agent/hints/hints.c git-agent/hints/manual.c \
	git-agent/ledger/branch.c git-agent/ledger/files.c git-agent/ledger/forget.c \
	git-agent/ledger/intact.c git-agent/ledger/journal.c git-agent/ledger/ledger.c \
	git-agent/ledger/live.c git-agent/ledger/logs.c git-agent/ledger/recover.c \
	git-agent/ledger/refs.c git-agent/ledger/review.c git-agent/ledger/salvage.c \
	git-agent/ledger/shelf.c git-agent/ledger/spool.c git-agent/ledger/store.c \
	git-agent/ledger/transaction.c \
	git-agent/mcp/protocol.c git-agent/mcp/tools.c \
	git-agent/model/codec.c git-agent/model/findings.c git-agent/model/job.c \
	git-agent/model/names.c git-agent/model/record.c git-agent/model/run.c \
	git-agent/model/score.c git-agent/model/verdict.c \
	git-agent/output/diffstat.c git-agent/output/display.c git-agent/output/evidence.c \
	git-agent/output/progress.c git-agent/output/report-csv.c git-agent/output/report-html.c \
	git-agent/output/report-json.c git-agent/output/report-markdown.c \
	git-agent/output/report.c git-agent/output/summary.c git-agent/output/terminal.c \
	git-agent/output/timeline.c \
	git-agent/search/cascade.c git-agent/search/closing.c git-agent/search/contest.c \
	git-agent/search/course.c git-agent/search/duel.c git-agent/search/merges.c \
	git-agent/search/noise.c git-agent/search/rank.c git-agent/search/search.c \
	git-agent/search/start.c git-agent/search/steady.c git-agent/search/trial.c \
	git-agent/worker/advise.c git-agent/worker/attempt.c git-agent/worker/baseline.c \
	git-agent/worker/breakers.c git-agent/worker/build-edit.c git-agent/worker/checks.c \
	git-agent/worker/convention.c git-agent/worker/conversation.c git-agent/worker/evaluate.c \
	git-agent/worker/fingerprint.c git-agent/worker/inspect.c git-agent/worker/junit.c \
	git-agent/worker/keep.c git-agent/worker/lack.c git-agent/worker/leavings.c \
	git-agent/worker/link.c git-agent/worker/measure.c git-agent/worker/message.c \
	git-agent/worker/monitor.c git-agent/worker/naming.c git-agent/worker/observe.c \
	git-agent/worker/own-build.c git-agent/worker/pass.c git-agent/worker/propose.c \
	git-agent/worker/runner.c git-agent/worker/rust-tests.c git-agent/worker/setup.c \
	git-agent/worker/worker.c \
	lib/address.c lib/base64.c lib/channel.c lib/clock.c lib/common.c lib/credentials.c \
	lib/curl.c lib/dynamic.c lib/error.c lib/excerpt.c lib/file.c lib/http.c lib/json.c \
	lib/match.c lib/mention.c lib/options.c lib/parallel.c lib/path-find.c lib/path.c \
	lib/process.c lib/secrets.c lib/strbuf.c lib/strvec.c lib/text.c lib/toml.c lib/units.c \
	lib/url.c lib/xml.c lib/yaml.c \
	roles/config.c roles/disk.c roles/output.c roles/protocol.c roles/role.c roles/services.c \
	roles/supervise.c roles/troubles.c \
	roles/agents/agent.c roles/agents/answer.c roles/agents/memory.c roles/agents/narration.c \
	roles/agents/preset.c roles/agents/prompt.c \
	roles/builtin/api-chat.c roles/builtin/api-messages.c roles/builtin/api-responses.c \
	roles/builtin/model.c roles/builtin/retry.c roles/builtin/words.c \
	roles/network/azure.c roles/network/backoff.c roles/network/bedrock.c \
	roles/network/budget.c roles/network/certificates.c roles/network/defaults.c \
	roles/network/dial.c roles/network/disguise.c roles/network/exchange.c \
	roles/network/fault.c roles/network/fetches.c roles/network/gateway.c \
	roles/network/guard.c roles/network/guarded.c roles/network/keyring.c roles/network/llm.c \
	roles/network/login.c roles/network/meter.c roles/network/mirror.c roles/network/network.c \
	roles/network/outbound.c roles/network/ports.c roles/network/proxy.c roles/network/relay.c \
	roles/network/remake.c roles/network/reporter.c roles/network/response.c \
	roles/network/route.c roles/network/service.c roles/network/shape.c roles/network/tls.c \
	roles/network/usage.c roles/network/variables.c roles/network/vertex.c \
	roles/network/wire-read.c roles/network/wire.c \
	roles/registries/cargo.c roles/registries/go.c roles/registries/maven.c \
	roles/registries/npm.c roles/registries/python.c roles/registries/registries.c \
	roles/registries/repositories.c roles/registries/settings.c \
	worktree/capture/capture.c worktree/capture/intake-store.c worktree/capture/intake.c \
	worktree/capture/merges.c \
	worktree/policy/commands.c worktree/policy/conventions.c worktree/policy/decision.c \
	worktree/policy/domains.c worktree/policy/files.c worktree/policy/globs.c \
	worktree/policy/pattern.c worktree/policy/policy.c worktree/policy/rules.c \
	worktree/policy/schema.c \
	worktree/repo/blob.c worktree/repo/change.c worktree/repo/checkout.c \
	worktree/repo/commit.c worktree/repo/content.c worktree/repo/dotgit.c \
	worktree/repo/history-names.c worktree/repo/history.c worktree/repo/host.c \
	worktree/repo/index-names.c worktree/repo/index.c worktree/repo/library.c \
	worktree/repo/merge.c worktree/repo/objects.c worktree/repo/oid.c \
	worktree/repo/patch-literal.c worktree/repo/patch-readable.c worktree/repo/patch.c \
	worktree/repo/paths.c worktree/repo/replay.c worktree/repo/repo.c \
	worktree/repo/rule-files.c worktree/repo/seal.c worktree/repo/shown.c \
	worktree/repo/working-check.c worktree/repo/working-update.c \
	worktree/sandbox/backend.c worktree/sandbox/bubblewrap.c worktree/sandbox/firejail.c \
	worktree/sandbox/footprint.c worktree/sandbox/layout.c worktree/sandbox/machine.c \
	worktree/sandbox/maven.c worktree/sandbox/memo.c worktree/sandbox/mise.c \
	worktree/sandbox/orders.c worktree/sandbox/probe.c worktree/sandbox/pty.c \
	worktree/sandbox/python.c worktree/sandbox/sandbox.c worktree/sandbox/sockets.c \
	worktree/sandbox/spec.c worktree/sandbox/system.c worktree/sandbox/tally.c \
	worktree/sandbox/toolchain.c \
	worktree/snapshot/adopt.c worktree/snapshot/build.c worktree/snapshot/cache.c \
	worktree/snapshot/copy.c worktree/snapshot/driver-checkout.c \
	worktree/snapshot/driver-overlay.c worktree/snapshot/evict.c worktree/snapshot/follow.c \
	worktree/snapshot/gitdir.c worktree/snapshot/hiding.c worktree/snapshot/home.c \
	worktree/snapshot/include.c worktree/snapshot/inputs.c worktree/snapshot/inventory.c \
	worktree/snapshot/lender.c worktree/snapshot/neighbours.c worktree/snapshot/notes.c \
	worktree/snapshot/packs.c worktree/snapshot/relocate.c worktree/snapshot/setup.c \
	worktree/snapshot/snapshot.c worktree/snapshot/space.c worktree/snapshot/submodule.c \
	worktree/snapshot/twins.c worktree/snapshot/view.c worktree/snapshot/worktree.c

git_agent_git_agent_builtin_SOURCES = \
	roles/builtin/main.c roles/builtin/tool-browse.c roles/builtin/tool-fetch.c \
	roles/builtin/tool-files.c roles/builtin/tool-run.c roles/builtin/tool.c \
	roles/builtin/workspace.c

# These two start inside any sandbox, so they are never built with a sanitizer; the shim
# compiles its own few parts of lib/ for that.
git_agent_git_agent_canary_SOURCES = git-agent/checks/canary.c
git_agent_git_agent_canary_CFLAGS = $(BASE_CFLAGS)
git_agent_git_agent_canary_LDADD =
git_agent_git_agent_shim_SOURCES = \
	lib/clock.c lib/common.c lib/error.c lib/file.c lib/path.c lib/strbuf.c lib/strvec.c \
	lib/text.c \
	worktree/sandbox/footprint.c worktree/sandbox/orders.c worktree/sandbox/tally.c \
	worktree/sandbox/shim/census.c worktree/sandbox/shim/confine.c \
	worktree/sandbox/shim/filter.c worktree/sandbox/shim/landlock.c \
	worktree/sandbox/shim/main.c worktree/sandbox/shim/mounts.c worktree/sandbox/shim/rename.c \
	worktree/sandbox/shim/watch.c
git_agent_git_agent_shim_CFLAGS = $(BASE_CFLAGS)
git_agent_git_agent_shim_LDFLAGS = $(AM_LDFLAGS) $(SHIM_LDFLAGS)
git_agent_git_agent_shim_LDADD = $(SECCOMP_LIBS)

man_MANS = \
	docs/man/git-agent-apply.1 docs/man/git-agent-audit.1 docs/man/git-agent-diff.1 \
	docs/man/git-agent-doctor.1 docs/man/git-agent-drop.1 docs/man/git-agent-fetch.1 \
	docs/man/git-agent-gc.1 docs/man/git-agent-hint.1 docs/man/git-agent-init.1 \
	docs/man/git-agent-list.1 docs/man/git-agent-log.1 docs/man/git-agent-mcp.1 \
	docs/man/git-agent-open.1 docs/man/git-agent-policy.1 \
	docs/man/git-agent-publish.1 docs/man/git-agent-report.1 docs/man/git-agent-resume.1 \
	docs/man/git-agent-run.1 docs/man/git-agent-shell.1 docs/man/git-agent-show.1 \
	docs/man/git-agent-stop.1 docs/man/git-agent-trust.1 docs/man/git-agent-verify.1 \
	docs/man/git-agent-wait.1 docs/man/git-agent.1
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
	tests/unit/address-test tests/unit/answer-test tests/unit/record-test tests/unit/search-test \
	tests/unit/briefing-test \
	tests/unit/fetches-test tests/unit/forge-test tests/unit/gateway-answer-test \
	tests/unit/guard-test tests/unit/http-test tests/unit/lib-test tests/unit/live-test tests/unit/llm-test \
	tests/unit/leaks-test tests/unit/message-test \
	tests/unit/meter-test tests/unit/policy-test tests/unit/retry-test \
	tests/unit/settings-test tests/unit/starts-test tests/unit/steady-test tests/unit/url-test tests/unit/yaml-test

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
