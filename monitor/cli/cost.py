"""What an hour of watching can cost, for `watch` to say at its start."""

import math

from monitor.config.settings import Config
from monitor.core.policies.gate import RESERVE, GateTrigger
from monitor.core.policies.triggers import CountTrigger, IntervalTrigger, MeasureTrigger
from monitor.core.types import PATCH, SMALL_FRAME

# A generous guess at one call about a camera, in tokens, besides its pictures.
_PROMPT_TOKENS = 1000
_REPLY_TOKENS = 300
_EARLIER_FRAMES = 3


def describe_cost(config: Config, cameras: int) -> list[str]:
    """Nothing if no chat model is asked. With no cameras, it speaks of one that may be turned on."""
    if not config.traits.prompted:
        return []
    model, trigger = config.model, config.trigger_in_force
    each = max(cameras, 1) * config.assessor.calls_per_query
    most = math.ceil(each * _most_queries(config))
    who = "One camera" if cameras < 2 else f"{cameras} cameras"
    line = f"{who} can cost up to {most:,} calls an hour"
    if model.input_price is not None and model.output_price is not None:
        # As many as for a picture of 4 by 3.
        frames = sum(
            0.75 * (side / PATCH) ** 2 for side in (config.video.size, *[SMALL_FRAME] * _EARLIER_FRAMES)
        )
        money = most * model.cost(_PROMPT_TOKENS + round(frames), _REPLY_TOKENS)
        line += f", or about {money:,.2f} at your prices"
    if isinstance(trigger, GateTrigger):
        line += (
            f": a pace of {each * trigger.calls_per_hour:,.0f} and a reserve. A still scene costs far less"
        )
    lines = [f"{line}."]
    if (cap := model.max_calls_per_hour) is not None and cap < most:
        lines.append(
            f"model.max_calls_per_hour allows only {cap:,}. Past that the monitor is blind until the hour has"
            " passed, so lower trigger.calls_per_hour, or raise the cap."
        )
    return lines


def _most_queries(config: Config) -> float:
    """In one camera's busiest hour, with a model that answers at once."""
    frames = 3600 * config.video.fps
    match trigger := config.trigger_in_force:
        case GateTrigger():
            return min(frames, (3600 + RESERVE) / trigger.gap)
        case IntervalTrigger():
            return min(frames, 3600 / trigger.seconds)
        case CountTrigger():
            return frames / trigger.n
        case MeasureTrigger() if trigger.min_gap:
            return min(frames, 3600 / min(trigger.min_gap, trigger.heartbeat))
    return frames
