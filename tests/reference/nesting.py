"""parent, depth, stack and self: NESTING in pfw-query(1)."""

from reference.events import Event, split

MICROSECOND = 1000


def length(event: Event) -> int:
    return max(event["dur"] or 0, 0)


def end_of(event: Event) -> int:
    return int(event["ts"] + length(event))


def tick_of(outer: Event, inner: Event) -> int:
    """A trace in nanoseconds may come from a clock that counted microseconds."""
    times = (outer["ts"], end_of(outer), inner["ts"], end_of(inner))
    is_coarse = not any(time % MICROSECOND for time in times)
    return int(max(outer["unit"], inner["unit"], MICROSECOND * is_coarse))


def covers(outer: Event, inner: Event) -> bool:
    """Of an event that is running when the inner one starts."""
    if not length(inner):
        return not outer["cat"] == inner["cat"] == "POSIX"
    overrun = end_of(inner) - end_of(outer)
    return overrun <= 0 or overrun == tick_of(outer, inner)


def in_order(events: list[Event]) -> list[Event]:
    """Of two equal intervals the later is the outer."""
    return sorted(events, key=lambda event: (-event["ts"], length(event)))[::-1]


def adopt(parent: Event | None, event: Event) -> None:
    label = event["name"].replace(";", ":")
    event.update(depth=0, stack=label, self=event["dur"])
    if parent:
        event.update(outer=parent, parent=parent["name"], depth=parent["depth"] + 1)
        event["stack"] = f"{parent['stack']};{label}"


def nest_thread(events: list[Event]) -> None:
    running: list[Event] = []
    for event in in_order(events):
        running = [outer for outer in running if outer["clipped_end"] > event["ts"]]
        parent = next((outer for outer in reversed(running) if covers(outer, event)), None)
        adopt(parent, event)
        event.update(clipped_end=end_of(event), covered_to=event["ts"])
        if parent:
            event["clipped_end"] = end = min(end_of(event), parent["clipped_end"])
            parent["self"] -= max(0, end - max(event["ts"], parent["covered_to"]))
            parent["covered_to"] = max(parent["covered_to"], end)
        if length(event):
            # Those that it crosses get no more children.
            running = [*running[: event["depth"]], event]


def threads_of(events: list[Event]) -> list[list[Event]]:
    single = (event for event in events if event["kind"] in ("call", "instant"))
    return list(split(single, lambda e: (e["run_dir"], e["process"], e["tid"])).values())


def launch_key(event: Event) -> tuple[object, ...]:
    return event["run_dir"], event["process"], event["args"].get("correlation")


def nest(events: list[Event]) -> None:
    """GPU work is the child of its launch, and is otherwise apart."""
    launches = {launch_key(e): e for e in events if e["cat"] == "cuda_runtime"}
    is_gpu_work = split(events, lambda event: bool(launches) and event["cat"] == "kernel")
    for thread in threads_of(is_gpu_work.get(False, [])):
        nest_thread(thread)
    for work in is_gpu_work.get(True, []):
        launch = launches.get(launch_key(work))
        adopt(launch, work)
        work["step"] = (launch or work)["step"]


def innermost(events: list[Event], moment: int) -> list[Event]:
    """Of each thread that is in an event then."""
    running = [event for event in events if event["ts"] <= moment < end_of(event)]
    return [in_order(thread)[-1] for thread in threads_of(running)]
