git-agent-publish(1)

# NAME

git-agent-publish - Push a run and open a draft pull request

# SYNOPSIS

*git agent publish* [_options_] [_run_]++
*git agent publish* *--bundle* _file_ [_run_]

# DESCRIPTION

Pushes the review branch of _run_, by default the newest, and its ledger ref.
Both move or neither does. Then it opens a draft pull request on GitHub, GitLab,
Gitea or Forgejo, and prints its URL. The body is the project's template and
*git agent report*. If *commit.gpgSign* is set, the commits are signed first.

If the branch has an open request, the report in it is replaced. If its request
was merged or declined, nothing is pushed. So the command can be repeated after
any failure, or after *git agent resume*. It never overwrites a person's commit,
and it stops if it finds what looks like a key or a token.

The title of an unproven result starts with "Unproven:". Of a run with no result,
only the ledger ref is pushed.

*The ledger ref carries the whole run*: every candidate's commit, the settings,
and what the roles were given and printed. Whoever can fetch from the remote can
read it. As with any branch, commits of yours below the run's base go too.

# OPTIONS

*--topic* _name_
	Keep one branch, agent/_name_, and one request for a job that recurs. A new
	result replaces that of an earlier run, unless it has the same files or a
	person has committed there. A run that needed no change closes the request.

*--remote* _name_
	Where to push. The default is the current branch's remote, else _origin_.

*--upstream* _remote_
	Open the request in this project, of which *--remote* is a fork.

*--branch* _name_
	The review branch's name on the remote. A fetched record could name any
	branch, so this is needed for one that is not under _agent/_.

*--target* _branch_
	The branch to merge into. The default is the one that the run began on, else
	the branch that CI is building, else the project's default branch.

*--label* _name_; *--reviewer* _user_; *--assignee* _user_
	Add these to the request. Each may be repeated, or be a list with commas.
	A label must exist. On GitHub and Gitea, a reviewer may be _org_/_team_.

*--ready*
	Make the request ready for review, and not a draft.

*--signoff*
	Add your _Signed-off-by_ line to the run's commits.

*--forge* github|gitlab|gitea|forgejo
	The kind of server, where neither its name nor the variables below tell.
	The default is the git setting *agent.forge*.

*--no-pr*
	Push, and open no request. A remote that is a local path never gets one.

*--no-ledger*
	Push only the review branch. The request's body still ranks the candidates
	and lists what was refused, but quotes no output and no other change.

*--allow-dirty*
	Publish a run that was started with *--dirty*. Its base is a commit of your
	uncommitted work, untracked files included, which is then published too.

*--allow-secret* _fingerprint_
	Publish a harmless value that looks like a key. The message that stopped you
	gives its fingerprint.

*--bundle* _file_
	Write the run to one file instead, for *git agent fetch*. The reader must
	have the run's base commit.

*--json*
	Print _run_, _branch_, _url_, _created_ and _outcome_ as JSON. The outcome is
	opened, updated, unchanged, closed, merged or declined; pushed if there is no
	request; or none if there is no result.

# TOKENS

Each variable belongs to one server and is sent to no other. A server's variable
may hold a URL or a bare host name.

[[ *Token*
:[ *Its server*
|  GH_TOKEN, GITHUB_TOKEN
:  GITHUB_SERVER_URL, else github.com
|  GH_ENTERPRISE_TOKEN
:  GH_HOST
|  GITLAB_TOKEN
:  GITLAB_HOST, else CI_SERVER_URL, else gitlab.com
|  GITEA_TOKEN
:  GITEA_SERVER_URL
|  FORGEJO_TOKEN
:  FORGEJO_SERVER_URL

Such a token is also used for a push over HTTP. Without one, the token is the one
that git has for the remote: in *http.extraHeader*, in the URL, or from a
credential helper.

# EXIT STATUS

0 for any of those outcomes. 2 for bad usage, a missing token or label, or a key
in what would be pushed. 3 if a person's commit is in the way, or if signing, the
push or the request failed.

# SEE ALSO

*git-agent*(1), *git-agent-fetch*(1), *git-agent-report*(1)
