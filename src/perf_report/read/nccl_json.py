"""The -J file of busbar and of nccl-tests."""

from __future__ import annotations

from ..model import PLACEMENTS, Cell, ReportError, Row, Run, Status
from .facts import backend_of, check_rows, collective_name, is_reportable_setting, nccl_version, spread_of
from .fields import Fields

_ALGBW_ROUNDING = 0.5e-6
# Named as in the record file.
_OPTIONS = {
    "threads": "nthreads",
    "gpus": "ngpus",
    "warmup": "warmup_iters",
    "iterations": "iterations",
    "aggregated": "aggregated_iterations",
    "checks": "validation",
    "graph_launches": "graph",
    "blocking_collectives": "blocking_collectives",
}


def read_nccl_json(document: Fields) -> Run:
    config = document.child("config")
    devices = config.children("devices")
    variables = (entry.partition("=") for entry in document.texts("env"))
    run = Run(
        collective=collective_name("".join(document.texts("args")[:1])),
        ranks=_rank_count(config, devices),
        models={model for device in devices if (model := device.text("device_info"))},
        hosts={host for device in devices if (host := device.text("hostname"))},
        options={option: value for option, key in _OPTIONS.items() if (value := config.text(key))},
        settings={name: value for name, _, value in variables if is_reportable_setting(name)},
        settings_complete=document.has("env"),
        rows=[_read_row(result) for result in document.children("results")],
        average_busbw=document.child("average_bus_bandwidth").number("bandwidth"),
    )
    run.backend = backend_of(run.models)
    if version := document.text("nccl_version"):
        run.versions["nccl"] = nccl_version(version)
    _read_outcome(document, run)
    check_rows(run)
    return run


def _rank_count(config: Fields, devices: list[Fields]) -> int | None:
    """nccl-tests lists one device for each process, and busbar lists them all."""
    if not devices:
        return None
    group = [device for device in devices if device.integer("group") == devices[0].integer("group")]
    processes = {(device.text("hostname"), device.integer("pid")) for device in group}
    return max(len(group), len(processes) * (config.count("nthreads") or 1) * (config.count("ngpus") or 1))


def _read_outcome(document: Fields, run: Run) -> None:
    for error in document.texts("errors"):
        if error.strip():
            run.flag(Status.FAILED, error.strip())
    bounds = document.child("out_of_bounds")
    if bounds.count("count") or bounds.text("okay") not in (None, "true"):
        run.flag(Status.FAILED, "out_of_bounds reports wrong data")
    if document.child("average_bus_bandwidth").text("okay") not in (None, "true", "unchecked"):
        run.flag(Status.FAILED, "missed the minimum bandwidth")
    if not run.problems and not (bounds.has("okay") and document.has("average_bus_bandwidth")):
        run.flag(Status.TRUNCATED, "the file has no closing summary")


def _read_row(result: Fields) -> Row:
    size = result.required("size", result.count)
    cells = {placement: _read_cell(result, placement) for placement in PLACEMENTS if result.has(placement)}
    if not cells:
        raise ReportError(f"the result for size {size} has neither out_of_place nor in_place")
    root = result.integer("root") if (result.text("root") or "").strip() else None
    return Row(size, result.count("count"), result.text("type"), result.text("redop") or None, root, cells)


def _read_cell(result: Fields, placement: str) -> Cell:
    cell, iterations = result.child(placement), result.child(f"{placement}_per_iter")
    return Cell(
        time_us=cell.number("time"),
        algbw=cell.number("alg_bw"),
        busbw=cell.number("bus_bw"),
        wrong=None if cell.text("nwrong") == "nan" else cell.count("nwrong"),
        cpu_time_us=cell.number("cpu_time"),
        iterations=spread_of(iterations.numbers("times_us")[iterations.count("skipped_iterations") :]),
        algbw_rounding=_ALGBW_ROUNDING,
    )
