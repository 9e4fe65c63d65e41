#include "git-agent/engine/cluster/cluster.h"

#include "lib/file.h"

#define PIECE_MAX MIB

static int send_piece(int fd, const struct strbuf *piece, struct error *err)
{
	AUTO(strbuf) frame = {};

	/* The final newline is needed because srun forwards only whole lines. */
	strbuf_addf(&frame, "{\"bytes\":%zu}\n", piece->len);
	strbuf_add(&frame, piece->buf, piece->len);
	strbuf_addch(&frame, '\n');
	return fd_write_all(fd, frame.buf, frame.len, err);
}

static int send_pieces(int fd, int from, struct error *err)
{
	AUTO(strbuf) piece = {};
	ssize_t got;

	for (; (got = fd_read_some(&piece, from)) > 0; strbuf_setlen(&piece, 0))
		if (send_piece(fd, &piece, err) < 0)
			return -1;
	return got < 0 ? error_errno(err, "read failed") : 0;
}

int stream_send(int fd, int from, struct error *err)
{
	lseek(from, 0, SEEK_SET);
	return send_pieces(fd, from, err) < 0 ? -1 : send_piece(fd, &(struct strbuf){}, err);
}

int stream_send_output(int fd, struct process *program, const struct strbuf *input,
		       struct error *err)
{
	AUTO_CLOSE int ours = -1, theirs = -1;

	if (process_pipe(&ours, &theirs, err) < 0)
		return -1;
	program->fd[STDOUT_FILENO] = theirs;
	if (process_begin(program, input, err) < 0)
		return -1;
	close_fd(&theirs);
	if (send_pieces(fd, ours, err) < 0 || process_finish(program, err) < 0)
		return -1;
	return send_piece(fd, &(struct strbuf){}, err);
}

int pack_send(int fd, const struct repo *repo, const struct strbuf *revisions, struct error *err)
{
	AUTO(process) git = {};

	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "pack-objects", "--revs", "--stdout", "--quiet",
		     "--delta-base-offset", NULL);
	if (stream_send_output(fd, &git, revisions, err) < 0)
		return error_prefix(err, "cannot transfer objects");
	return 0;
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
		return error_set(err, "the line broke while data was on its way");
	strbuf_setlen(piece, size);
	return 0;
}

int stream_receive(struct channel *channel, int to, struct error *err)
{
	AUTO(strbuf) piece = {};
	int result = 0;

	do {
		if (receive_piece(&piece, channel, err) < 0)
			return -1;
		result = result ?: fd_write_all(to, piece.buf, piece.len, err);
	} while (piece.len);
	return result;
}

int stream_receive_input(struct channel *channel, struct process *program, struct error *err)
{
	AUTO_CLOSE int ours = -1, theirs = -1;

	if (process_pipe(&theirs, &ours, err) < 0)
		return -1;
	program->fd[STDIN_FILENO] = theirs;
	program->fd[STDOUT_FILENO] = PROCESS_NULL;
	if (process_begin(program, NULL, err) < 0)
		return -1;
	close_fd(&theirs);
	/* If the program has given up, its own words follow. */
	if (stream_receive(channel, ours, err) < 0 && err->errnum != EPIPE)
		return -1;
	error_release(err);
	close_fd(&ours);
	return process_finish(program, err);
}

int pack_receive(struct channel *channel, const struct repo *repo, enum pack_kind kind,
		 struct error *err)
{
	AUTO(process) git = {};

	repo_git_command(&git, repo);
	if (kind == PACK_LARGE)
		strvec_pushl(&git.argv, "index-pack", "--stdin", NULL);
	else
		strvec_pushl(&git.argv, "unpack-objects", "-q",
			     kind == PACK_UNTRUSTED ? "--strict" : NULL, NULL);
	if (stream_receive_input(channel, &git, err) < 0)
		return error_prefix(err, "cannot transfer objects");
	return 0;
}
