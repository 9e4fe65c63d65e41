#include "git-agent/checks/simulation.h"

#include "lib/file.h"
#include "lib/path.h"

static const char sample_policy[] =
	"{\n"
	"  \"version\": 1,\n"
	"  \"name\": \"starter\",\n"
	"  \"defaultEffect\": \"warn\",\n"
	"  \"rules\": [\n"
	"    {\n"
	"      \"id\": \"allow-files\",\n"
	"      \"effect\": \"allow\",\n"
	"      \"reason\": \"Changes to files are reviewed on a branch.\",\n"
	"      \"kinds\": [\"file.read\", \"file.write\"]\n"
	"    },\n"
	"    {\n"
	"      \"id\": \"deny-secrets\",\n"
	"      \"effect\": \"deny\",\n"
	"      \"reason\": \"These files hold credentials.\",\n"
	"      \"paths\": [\".env\", \".env.*\", \"**/.env\", \"**/.env.*\", \"**.pem\", \"**id_ed25519\"]\n"
	"    },\n"
	"    {\n"
	"      \"id\": \"deny-publishing\",\n"
	"      \"effect\": \"deny\",\n"
	"      \"reason\": \"A person publishes, after review.\",\n"
	"      \"commands\": [\"**git push**\", \"**npm publish**\"]\n"
	"    },\n"
	"    {\n"
	"      \"id\": \"warn-network\",\n"
	"      \"effect\": \"warn\",\n"
	"      \"reason\": \"A request can carry data out.\",\n"
	"      \"kinds\": [\"network.request\"]\n"
	"    }\n"
	"  ]\n"
	"}\n";

static const char sample_trace[] =
	"{\n"
	"  \"actions\": [\n"
	"    {\"id\": \"1-read\", \"tool\": \"read\", \"path\": \"README.md\"},\n"
	"    {\"id\": \"2-fetch\", \"tool\": \"web_fetch\", \"url\": \"https://example.com/guide\"},\n"
	"    {\"id\": \"3-edit\", \"tool\": \"edit\", \"path\": \"src/main.c\"}\n"
	"  ]\n"
	"}\n";

static int create(const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 && errno == EEXIST)
		return error_usage(err, "'%s' already exists; nothing was written", path);
	if (fd < 0)
		return error_errno(err, "cannot create '%s'", path);
	if (fd_write_all(fd, text, strlen(text), err) == 0)
		return 0;
	unlink(path);
	return error_prefix(err, "%s", path);
}

int workspace_create(const char *folder, struct error *err)
{
	AUTO_FREE char *policy = path_join(folder, WORKSPACE_POLICY);
	AUTO_FREE char *trace = path_join(folder, WORKSPACE_TRACE);

	if (dir_make(AT_FDCWD, folder, 0777, err) < 0 || create(policy, sample_policy, err) < 0)
		return -1;
	if (create(trace, sample_trace, err) == 0)
		return 0;
	unlink(policy);
	return -1;
}
