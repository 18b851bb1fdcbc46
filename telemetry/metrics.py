"""Every Prometheus metric, in one list. No label holds a user's id or text."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)

# The worker, for its own partitions. `topic` is turns, feedback or assignments.
EVENTS = Counter("splitjudge_events", "Records read.", ["topic"])
DUPLICATES = Counter(
    "splitjudge_duplicates", "Turns and spans that were already stored.", ["topic"]
)
DEAD_LETTERS = Counter("splitjudge_dead_letters", "Records that became dead letters.", ["topic"])
# `reason` is expired (older than the retention) or erased.
DROPPED = Counter("splitjudge_dropped", "Events left out on purpose.", ["reason"])
GAPS = Counter("splitjudge_offset_gaps", "Gaps in offsets that were checked by reading again.")
LOST = Counter("splitjudge_lost_records", "Records that Kafka deleted unread.", ["topic"])
REPLACED = Counter("splitjudge_replaced_logs", "Partitions found to be another log.", ["topic"])
FULLER_REPEATS = Counter(
    "splitjudge_fuller_repeats", "Repeats of a turn that said more than the one that stands."
)
LEFT_OUT = Counter(
    "splitjudge_left_out_of_totals", "Values past a limit on distinct names.", ["kind"]
)
LAG = Gauge("splitjudge_consumer_lag", "Records not yet stored, as of the last fetch.", ["topic"])
FRESHNESS = Histogram(
    "splitjudge_freshness_seconds",
    "From a batch's oldest Kafka timestamp to its commit.",
    ["topic"],
    buckets=_SECONDS,
)
BATCH_SECONDS = Histogram(
    "splitjudge_batch_seconds", "Time to store one batch.", ["topic"], buckets=_SECONDS
)

# Any role. `task` is the name of a background loop, or ingest.
RETRIES = Counter("splitjudge_retries", "Tries again after an error.", ["task"])
STALLED = Gauge("splitjudge_stalled", "1 while it hangs or keeps failing.", ["task"])
MASK_TIMEOUTS = Counter("splitjudge_mask_timeouts", "Texts masked whole: a pattern took too long.")

# The worker, for the whole system: every worker reports the same value, so take the max.
OUTBOX_DEPTH = Gauge("splitjudge_outbox_depth", "Records waiting to go out to Kafka.")
JUDGE_BACKLOG = Gauge("splitjudge_judge_backlog", "Pending judgments.")
# Of production. Agents and metrics are among the names that have totals, whose number is limited.
AGENT_MEAN = Gauge(
    "splitjudge_agent_mean", "A metric's mean in the last hour.", ["agent", "metric"]
)
AGENT_VALUES = Gauge("splitjudge_agent_values", "The values in that mean.", ["agent", "metric"])
ALERTS_FIRING = Gauge("splitjudge_alerts_firing", "1 while it fires.", ["agent", "metric", "kind"])

# The worker that ran the analysis.
VERDICTS = Counter("splitjudge_verdicts", "Changes of decision.", ["decision"])
ANALYSIS_SECONDS = Histogram(
    "splitjudge_analysis_seconds", "Time to analyse one experiment.", buckets=_SECONDS
)
ANALYSIS_FAILURES = Counter("splitjudge_analysis_failures", "Analyses that ended in an error.")
WEBHOOK_FAILURES = Counter("splitjudge_webhook_failures", "Deliveries that failed.")

# The judge. `status` is scored, not_applicable, failed or skipped.
JUDGMENTS = Counter("splitjudge_judgments", "Judgments finished.", ["evaluator", "status"])
JUDGE_PAUSED = Gauge("splitjudge_judge_paused", "1 while the model cannot be used.")
JUDGE_TOKENS = Counter("splitjudge_judge_tokens", "Tokens spent on judging.")
JUDGE_SPEND = Counter("splitjudge_judge_spend_usd", "Dollars spent on models with a known price.")

# The server. `route` is the path's template; `status` is 2xx, 3xx, 4xx or 5xx.
REQUEST_SECONDS = Histogram(
    "splitjudge_request_seconds", "Time to answer.", ["route", "status"], buckets=_SECONDS
)

# A series must exist at 0 for an alert to see its first increase.
for _topic in ("turns", "feedback", "assignments"):
    EVENTS.labels(_topic)
    DEAD_LETTERS.labels(_topic)
    LOST.labels(_topic)
    REPLACED.labels(_topic)
