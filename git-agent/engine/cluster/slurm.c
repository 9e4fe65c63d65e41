#include "git-agent/engine/cluster/cluster.h"

#include "lib/path.h"

int slurm_check(struct error *err)
{
	AUTO_FREE char *srun = path_find_program("srun", NULL);

	if (!srun)
		return error_set(err, "Slurm's 'srun' is not on PATH; start the run on a machine "
				      "that can submit jobs, or use --launcher local");
	return 0;
}

/* Without SLURM_JOB_ID, a coordinator that is itself a job still gets nodes of its own. */
static void set_environment(struct process *srun)
{
	static const char *const kept[] = {
		"PATH",		  "HOME",
		"USER",		  "LD_LIBRARY_PATH",
		"SLURM_CONF",	  "SLURM_CONF_SERVER",
		"SLURM_CLUSTERS", "SLURM_ACCOUNT",
		"SLURM_QOS",	  "SLURM_PARTITION",
	};

	srun->clean_env = true;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (getenv(kept[i]))
			strvec_setenv(&srun->env, kept[i], getenv(kept[i]));
}

static void add_resources(struct strvec *argv, json_object *launcher)
{
	static const struct {
		const char *key, *option;
		double unit;
	} amounts[] = {
		{ "cpus", "--cpus-per-task=", 1 },
		{ "memory", "--mem=", MIB },
		{ "gpus", "--gres=gpu:", 1 },
		{ "time", "--time=", 60 },
	};

	if (json_get_string(launcher, "partition"))
		strvec_pushf(argv, "--partition=%s", json_get_string(launcher, "partition"));
	for (size_t i = 0; i < ARRAY_SIZE(amounts); i++) {
		double amount = json_get_number(launcher, amounts[i].key, 0);

		if (amount > 0)
			strvec_pushf(argv, "%s%.0f", amounts[i].option,
				     ceil(amount / amounts[i].unit));
	}
	json_get_strings(argv, launcher, "extra_args");
}

int slurm_command(struct process *srun, struct repo *repo, json_object *launcher, const char *name,
		  struct error *err)
{
	const char *program = repo ? repo_config(repo, "agent.nodeprogram") : NULL;
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	if (!program && !self)
		return error_errno(err, "cannot find this program; set agent.nodeProgram");
	set_environment(srun);
	strvec_pushl(&srun->argv, "srun", "--nodes=1", "--ntasks=1", "--export=NONE", "--chdir=/",
		     "--mpi=none", NULL);
	strvec_pushf(&srun->argv, "--job-name=git-agent-%s", name);
	add_resources(&srun->argv, launcher);
	strvec_push(&srun->argv, program ? program : self);
	return 0;
}

void slurm_describe_place(json_object *place)
{
	json_set_string(place, "node", getenv("SLURMD_NODENAME"));
	json_set_string(place, "job", getenv("SLURM_JOB_ID"));
}
