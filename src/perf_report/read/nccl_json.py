"""The -J file of busbar and of nccl-tests."""

from __future__ import annotations

import re

from ..model import PLACEMENTS, Cell, Device, Failure, ReportError, Row, Run
from .facts import TUNING_COLUMNS, backend_of, check_rows, collective_name, known_tuning, nccl_version, spread_of
from .fields import Fields
from .settings import is_reportable_setting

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
_TUNING_KEYS = {"impl": "implementation", "sync": "syncStrategy"}
_DEVICE_KERNEL = re.compile(r" (?:-D ?|--device_implementation[ =])(\d+)")
# What busbar gives as the error while it runs.
_STILL_RUNNING = "the run has not ended"


def read_nccl_json(document: Fields) -> Run:
    config = document.child("config")
    devices = config.children("devices")
    command = document.texts("args")
    variables = (entry.partition("=") for entry in document.texts("env"))
    run = Run(
        collective=collective_name(command[0]) if command else None,
        ranks=_rank_count(config, devices),
        devices=[_read_device(device) for device in sorted(devices, key=lambda device: device.count("rank") or 0)],
        start_time=document.text("start_time"),
        end_time=document.text("end_time"),
        options={option: value for option, key in _OPTIONS.items() if (value := config.text(key))},
        settings={name: value for name, _, value in variables if is_reportable_setting(name, value)},
        settings_complete=document.has("env"),
        rows=[_read_row(result) for result in document.children("results")],
    )
    run.backend = backend_of(run.models)
    if version := document.text("nccl_version"):
        run.versions["nccl"] = nccl_version(version)
    if kernel := _DEVICE_KERNEL.search(" ".join(command)):
        run.options["device_kernel"] = kernel[1]
    if "--compute-load" in command:
        run.options["compute_load"] = "1"
    _read_outcome(document, run)
    check_rows(run)
    return run


def _read_device(device: Fields) -> Device:
    return Device(
        host=device.text("hostname") or "",
        group=device.integer("group") or 0,
        pci=device.text("device_hex") or "",
        model=device.text("device_info") or "",
    )


def _rank_count(config: Fields, devices: list[Fields]) -> int | None:
    """nccl-tests lists one device for each process, and busbar lists them all."""
    if not devices:
        return None
    group = [device for device in devices if device.integer("group") == devices[0].integer("group")]
    processes = {(device.text("hostname"), device.integer("pid")) for device in group}
    return max(len(group), len(processes) * (config.count("nthreads") or 1) * (config.count("ngpus") or 1))


def _read_outcome(document: Fields, run: Run) -> None:
    # Up to 2.17.8 nccl-tests misspells the word, in both keys.
    bandwidth = "bandwidith" if document.has("average_bus_bandwidith") else "bandwidth"
    average, bounds = document.child(f"average_bus_{bandwidth}"), document.child("out_of_bounds")
    run.average_busbw = average.number(bandwidth)

    errors = [error.strip() for error in document.texts("errors") if error.strip()]
    for error in errors:
        if error == _STILL_RUNNING:
            run.break_off(error)
        else:
            run.fail(Failure.ERROR, error)
    # After an error busbar sets each `okay` to false, though nothing was wrong or slow.
    if bounds.count("count") or (not errors and bounds.text("okay") not in (None, "true")):
        run.fail(Failure.WRONG_DATA, "out_of_bounds reports wrong data")
    ran_to_its_end = not errors or bounds.is_true("okay")
    if ran_to_its_end and average.text("okay") not in (None, "true", "unchecked"):
        run.fail(Failure.MISSED_GATE, "missed the minimum bandwidth")
    if not run.problems and not (bounds.has("okay") and average.names()):
        run.break_off("the file has no closing summary")


def _read_row(result: Fields) -> Row:
    size = result.required("size", result.count)
    cells = {placement: _read_cell(result, placement) for placement in PLACEMENTS if result.has(placement)}
    if not cells:
        raise ReportError(f"the result for size {size} has neither out_of_place nor in_place")
    root = result.integer("root") if (result.text("root") or "").strip() else None
    chosen = result.child("tuning")
    tuning = known_tuning({name: chosen.text(_TUNING_KEYS.get(name, name)) for name in TUNING_COLUMNS})
    return Row(size, result.count("count"), result.text("type"), result.text("redop") or None, root, cells, tuning)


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
