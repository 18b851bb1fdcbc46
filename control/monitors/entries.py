"""Checks the entries under `monitors` as they are applied."""

from ...schemas.config.monitors import MonitorSpec
from ...schemas.errors import Refusal
from ...schemas.metrics import LIVE_METRICS, family, is_check_or_plugin
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import read_own_metrics
from ...sinks.database import Connection


async def save_monitor(db: Connection, actor: str, spec: MonitorSpec) -> list[str]:
    """Call it once the entry is noted as applied, from where it is read. Gives warnings."""
    name, warnings = f"{spec.agent}/{spec.metric}", []
    is_known = family(spec.metric) in LIVE_METRICS or is_check_or_plugin(spec.metric)
    if not (is_known or spec.metric in await read_own_metrics(db)):
        unknown = f"{spec.metric} is no live metric, and is not declared under `metrics`"
        if spec.enabled and not spec.has_bound:
            raise Refusal(f"monitors ({name}): {unknown}, which would say which way is better")
        warnings.append(f"the monitor {name}: {unknown}; is it spelt as it is reported?")
    if "window" in spec.model_fields_set and not spec.has_bound:
        warnings.append(f"the monitor {name} has no bound, so its window is not used")
    shown = spec.model_dump(mode="json", exclude={"agent", "metric"}, exclude_defaults=True)
    await log_change(db, actor, "set_monitor", name, **shown)
    return warnings
