#include "git-agent/engine/cluster/cluster.h"

#include "lib/file.h"

#define PIECE_MAX MIB

/* git with one end piped to us. */
struct piped_git {
	struct process process;
	int pipe;
};

static void piped_git_release(struct piped_git *git)
{
	close_fd(&git->pipe);
	process_release(&git->process);
}

/* Without `input`, the pipe is its stdin; else its stdout. */
static int piped_git_start(struct piped_git *git, const struct strbuf *input, struct error *err)
{
	AUTO_CLOSE int theirs = -1;

	if (process_pipe(input ? &git->pipe : &theirs, input ? &theirs : &git->pipe, err) < 0)
		return -1;
	git->process.fd[input ? STDOUT_FILENO : STDIN_FILENO] = theirs;
	return process_begin(&git->process, input, err);
}

static int piped_git_finish(struct piped_git *git, struct error *err)
{
	close_fd(&git->pipe);
	if (process_finish(&git->process, err) < 0)
		return error_prefix(err, "cannot transfer objects");
	return 0;
}

static int send_piece(int fd, const struct strbuf *piece, struct error *err)
{
	AUTO(strbuf) frame = {};

	/* The final newline is needed because srun forwards only whole lines. */
	strbuf_addf(&frame, "{\"bytes\":%zu}\n", piece->len);
	strbuf_add(&frame, piece->buf, piece->len);
	strbuf_addch(&frame, '\n');
	return fd_write_all(fd, frame.buf, frame.len, err);
}

int pack_send(int fd, const struct repo *repo, const struct strbuf *revisions, struct error *err)
{
	AUTO(piped_git) git = { .pipe = -1 };
	AUTO(strbuf) piece = {};

	repo_git_command(&git.process, repo);
	strvec_pushl(&git.process.argv, "pack-objects", "--revs", "--stdout", "--quiet",
		     "--delta-base-offset", NULL);
	if (piped_git_start(&git, revisions, err) < 0)
		return -1;
	for (; fd_read_some(&piece, git.pipe) > 0; strbuf_setlen(&piece, 0))
		if (send_piece(fd, &piece, err) < 0)
			return -1;
	return piped_git_finish(&git, err) < 0 ? -1 : send_piece(fd, &piece, err);
}

static int receive_piece(struct strbuf *piece, struct channel *channel, struct error *err)
{
	AUTO_PTR(json) header = NULL;
	int64_t size;

	if (channel_receive(&header, channel, err) < 0)
		return -1;
	size = json_get_int(header, "bytes", -1);
	strbuf_setlen(piece, 0);
	if (size < 0 || size > (int64_t)PIECE_MAX || !channel_take(piece, channel, size + 1))
		return error_set(err, "the line broke while objects were on their way");
	strbuf_setlen(piece, size);
	return 0;
}

int pack_receive(struct channel *channel, const struct repo *repo, enum pack_kind kind,
		 struct error *err)
{
	AUTO(piped_git) git = { .pipe = -1, .process.fd[1] = PROCESS_NULL };
	AUTO(strbuf) piece = {};

	repo_git_command(&git.process, repo);
	if (kind == PACK_LARGE)
		strvec_pushl(&git.process.argv, "index-pack", "--stdin", NULL);
	else
		strvec_pushl(&git.process.argv, "unpack-objects", "-q",
			     kind == PACK_UNTRUSTED ? "--strict" : NULL, NULL);
	if (piped_git_start(&git, NULL, err) < 0)
		return -1;
	do {
		if (receive_piece(&piece, channel, err) < 0)
			return -1;
		/* If git has given up, its own words follow. */
		error_ignore(fd_write_all(git.pipe, piece.buf, piece.len, err), err);
	} while (piece.len);
	return piped_git_finish(&git, err);
}
