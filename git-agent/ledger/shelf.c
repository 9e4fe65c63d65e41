#include "git-agent/ledger/shelf.h"

#include "lib/file.h"
#include "worktree/snapshot/cache.h"

int shelf_put(struct shelf *shelf, struct run *run, size_t index, struct error *err)
{
	AUTO_PTR(json) json = record_candidate_to_json(run->candidates.v[index]);
	const char *text = json_compact(json);

	if ((!shelf->fd && cache_open_unnamed(&shelf->fd, err) < 0) ||
	    fd_write_all(shelf->fd, text, strlen(text), err) < 0)
		return error_prefix(err, "cannot set old candidates aside");
	while (shelf->places_nr <= index)
		*ARRAY_APPEND(shelf->places, shelf->places_nr) = (struct shelf_place){};
	shelf->places[index] = (struct shelf_place){ shelf->size, strlen(text) };
	shelf->size += (off_t)strlen(text);
	record_forget_candidate(run, index);
	return 0;
}

/* Takes `item`. */
static void write_item(FILE *out, size_t index, json_object *item)
{
	fprintf(out, "%s%s", index ? "," : "", json_compact(item));
	json_object_put(item);
}

static bool write_record(FILE *out, const struct shelf *shelf, const struct run *run)
{
	AUTO_PTR(json) head = record_head_to_json(run);
	const char *text;

	json_object_object_del(head, "rounds");
	json_object_object_del(head, "candidates");
	text = json_compact(head);
	fprintf(out, "%.*s,\"rounds\":[", (int)strlen(text) - 1, text);
	for (size_t i = 0; i < run->rounds.nr; i++)
		write_item(out, i, record_round_to_json(run->rounds.v[i]));
	fputs("],\"candidates\":[", out);
	for (size_t i = 0; i < run->candidates.nr; i++) {
		struct shelf_place place =
			i < shelf->places_nr ? shelf->places[i] : (struct shelf_place){};
		AUTO_FREE char *shelved = xcalloc(place.len + 1, 1);

		if (!place.len)
			write_item(out, i, record_candidate_to_json(run->candidates.v[i]));
		else if (pread(shelf->fd, shelved, place.len, place.at) == (ssize_t)place.len)
			fprintf(out, "%s%s", i ? "," : "", shelved);
		else
			return false;
	}
	fputs("]}\n", out);
	return !fflush(out) && !ferror(out);
}

int shelf_store_record(struct oid *blob, size_t *size, const struct shelf *shelf,
		       const struct run *run, struct repo *repo, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) hex = {};
	AUTO_CLOSE int fd = -1;
	FILE *out;
	bool written;

	if (cache_open_unnamed(&fd, err) < 0)
		return -1;
	out = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
	written = out && write_record(out, shelf, run);
	if ((out && fclose(out)) || !written)
		return error_errno(err, "cannot write the record to the cache");
	*size = (size_t)lseek(fd, 0, SEEK_CUR);
	lseek(fd, 0, SEEK_SET);
	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "hash-object", "-w", "--stdin", NULL);
	git.fd[STDIN_FILENO] = fd;
	if (process_run(&git, NULL, &hex, err) < 0)
		return -1;
	strbuf_rtrim(&hex);
	return oid_parse(blob, hex.buf) ? 0 : error_set(err, "'git hash-object' gave no id");
}

void shelf_release(struct shelf *shelf)
{
	if (shelf->fd > 0)
		close(shelf->fd);
	free(shelf->places);
}
