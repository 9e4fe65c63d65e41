#include "roles/network/reporter.h"

#include "lib/channel.h"
#include "lib/parallel.h"
#include "lib/text.h"
#include "lib/url.h"

#define TOOL "web_fetch"
#define KIND "network.request"
#define RECORDED_URL_MAX 1024

static void send_locked(struct reporter *reporter, const char *key, json_object *value)
{
	AUTO_PTR(json) message = json_object_new_object();
	AUTO(error) err = {};

	json_set(message, key, value);
	/* If the supervisor is gone, the main thread sees that too and exits. */
	error_ignore(channel_send(reporter->fd, message, &err), &err);
}

void reporter_send(struct reporter *reporter, const char *key, json_object *value)
{
	HOLD(&reporter->lock);

	send_locked(reporter, key, value);
}

void reporter_judge(struct decision *out, struct reporter *reporter, const char *url)
{
	reporter_judge_by(out, reporter, reporter->policy, url);
}

void reporter_judge_by(struct decision *out, struct reporter *reporter, const struct policy *policy,
		       const char *url)
{
	HOLD(&reporter->lock);

	policy_judge(out, policy, &(struct action){ .tool = TOOL, .kind = KIND, .url = url });
}

static json_object *new_action(const char *url, const struct decision *decision)
{
	AUTO_FREE char *shown = text_one_line(url, RECORDED_URL_MAX);

	return policy_action_to_json(&(struct action){ .tool = TOOL, .kind = KIND, .url = shown },
				     decision);
}

static void count(json_object *counted, const char *text, const struct decision *decision)
{
	AUTO(url) url = {};
	AUTO_FREE char *origin = url_parse(&url, text)
					 ? xasprintf("%s://%s/", url.scheme, url.authority)
					 : xstrdup("");
	json_object *action = json_object_object_get(counted, origin), *metadata;
	bool full = !action && json_object_object_length(counted) >= REPORTER_HOSTS_MAX;

	if (full)
		action = json_object_object_get(counted, "others");
	if (!action) {
		action = json_set(counted, full ? "others" : origin, new_action(origin, decision));
		metadata = json_set(action, "metadata", json_object_new_object());
		if (full)
			json_set_bool(metadata, "and_other_hosts", true);
	}
	metadata = json_get(action, "metadata");
	json_set_int(metadata, "requests", json_get_int(metadata, "requests", 0) + 1);
}

void reporter_action(struct reporter *reporter, const char *url, const struct decision *decision)
{
	struct hits *tally = &reporter->tallies[decision->effect];
	HOLD(&reporter->lock);

	if (tally->sent < REPORTER_ACTIONS_MAX) {
		tally->sent++;
		send_locked(reporter, "action", new_action(url, decision));
		return;
	}
	if (!tally->counted)
		tally->counted = json_object_new_object();
	count(tally->counted, url, decision);
}

static void flush_tally(struct reporter *reporter, struct hits *tally)
{
	AUTO_PTR(json) counted = steal(tally->counted);

	if (!counted)
		return;
	json_object_object_foreach(counted, origin, action) {
		(void)origin;
		send_locked(reporter, "action", json_object_get(action));
	}
}

void reporter_close(struct reporter *reporter)
{
	/* Never unlocked, so that the exit cannot cut another thread's message in two. */
	pthread_mutex_lock(&reporter->lock);
	for (size_t i = 0; i < ARRAY_SIZE(reporter->tallies); i++)
		flush_tally(reporter, &reporter->tallies[i]);
}
