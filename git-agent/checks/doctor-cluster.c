#include "git-agent/checks/doctor.h"

#include <paths.h>

#include "git-agent/checks/checklist.h"
#include "git-agent/engine/cluster/cluster.h"
#include "lib/text.h"

#define QUEUE_SECONDS "30"
#define EVIDENCE_MAX (2 * KIB)
#define VERSION_LEAD "git agent version "

/* Like a worker, the node's doctor gets our PATH and keeps its cache on the node's own disk. */
static const char node_script[] =
	"export PATH=\"$1\" XDG_CACHE_HOME; mkdir -p \"$2\" && XDG_CACHE_HOME=$(mktemp -d -p \"$2\") "
	"|| exit; shift 2; \"$0\" --version && \"$0\" doctor --json \"$@\"; "
	"rm -rf \"$XDG_CACHE_HOME\"";

struct visit {
	struct process srun;
	struct strbuf out, errors;
};

static void visit_release(struct visit *visit)
{
	process_release(&visit->srun);
	strbuf_release(&visit->out);
	strbuf_release(&visit->errors);
}

static int visit_node(struct visit *visit, const struct cluster_request *request, struct error *err)
{
	const char *cache = request->repo ? repo_config(request->repo, "agent.nodecache") : NULL;
	const char *path = getenv("PATH");
	struct strvec *argv = &visit->srun.argv;
	AUTO_FREE char *program = NULL;

	if (slurm_check(err) < 0 ||
	    slurm_command(&visit->srun, request->repo, request->launcher, "doctor", err) < 0)
		return -1;
	program = argv->v[--argv->nr];
	strvec_pushl(argv, "/bin/sh", "-c", node_script, program, path ? path : _PATH_DEFPATH,
		     cache ? cache : "/var/tmp", NULL);
	if (request->sandbox)
		strvec_pushl(argv, "--sandbox", request->sandbox, NULL);
	strvec_setenv(&visit->srun.env, "SLURM_IMMEDIATE", QUEUE_SECONDS);
	return process_capture(&visit->srun, NULL, &visit->out, &visit->errors, err);
}

static void add_evidence(json_object *item, const char *command, const char *output)
{
	json_set_string(item, "command", command);
	json_set_string(item, "output", text_tail(output, EVIDENCE_MAX));
}

static void add_node_checks(json_object *checklist, const char *text, const char *errors)
{
	AUTO_PTR(json) report = NULL;
	AUTO(error) err = {};

	if (json_parse(&report, text, strlen(text), &err) < 0 || !json_get_array(report, "checks"))
		add_evidence(checklist_add(checklist, "node", CHECK_FAIL, "cluster-job",
					   "the node could not run its probes"),
			     "git agent doctor --json", errors);
	json_for_each(item, json_get(report, "checks")) {
		AUTO_FREE char *id = xasprintf("node/%s", json_get_text(item, "id"));

		if (json_get_object(item, "") && !text_equal(id, "node/cluster") &&
		    !text_equal(id, "node/node-version"))
			json_set_string(json_append(checklist, json_object_get(item)), "id", id);
	}
}

static void judge_node(json_object *checklist, const char *said, const char *errors)
{
	AUTO_FREE char *line = xstrndup(said, strcspn(said, "\n"));
	bool same = !strcmp(line, VERSION_LEAD PACKAGE_VERSION);

	add_evidence(checklist_add(checklist, "node-version", same ? CHECK_PASS : CHECK_FAIL,
				   "node-version", "the node %s this machine's version, %s",
				   same ? "has" : "does not have", PACKAGE_VERSION),
		     "git agent --version", line);
	if (same)
		add_node_checks(checklist, said + strlen(line), errors);
}

/* The command line as far as the script, which would drown it. */
static char *describe(const struct strvec *argv)
{
	struct strbuf line = {};

	for (size_t i = 0; i < argv->nr && strcmp(argv->v[i], "/bin/sh") != 0; i++) {
		text_add_shell_word(&line, argv->v[i]);
		strbuf_addch(&line, ' ');
	}
	strbuf_addstr(&line, line.len ? "..." : "");
	return strbuf_detach(&line);
}

void doctor_examine_cluster(json_object *checklist, const struct cluster_request *request)
{
	AUTO(visit) visit = {};
	AUTO(error) err = {};
	AUTO_FREE char *command = NULL;
	const char *said;
	json_object *item;

	if (request && visit_node(&visit, request, &err) < 0)
		strbuf_addstr(&visit.errors, err.message);
	said = strstr(strbuf_str(&visit.out), VERSION_LEAD);
	if (!request)
		item = checklist_add(checklist, "cluster", CHECK_SKIP, "cluster-job",
				     "no cluster is in use; --cluster tries one");
	else
		item = checklist_add(checklist, "cluster", said ? CHECK_PASS : CHECK_FAIL,
				     "cluster-job", "Slurm %s git agent on a node",
				     said ? "starts" : "does not start");
	command = describe(&visit.srun.argv);
	add_evidence(item, command, strbuf_str(&visit.errors));
	if (said)
		judge_node(checklist, said, strbuf_str(&visit.errors));
	else {
		add_evidence(checklist_add(checklist, "node-version", CHECK_SKIP, "node-version",
					   "no node was asked for its version"),
			     "", "");
	}
}
