/* The certificate authorities that the user trusts, gathered for the proxy and for a role. */
#pragma once

#include "lib/strbuf.h"
#include "worktree/sandbox/sandbox.h"

/* Whether a variable names authorities in a file that a role might not see, as a company's may be.
 */
bool certificates_are_unusual(void);

/* Appends the system's, those that variables name and those in `files`, as PEM and nothing else. */
void certificates_gather(struct strbuf *pem, const struct strvec *files);

/* Has every kind of client in the sandbox trust these and no others. */
MUST_USE int certificates_install(struct sandbox_spec *spec, const struct strbuf *pem,
				  struct error *err);
