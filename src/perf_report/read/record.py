"""The --record file; doc/record.md is its schema."""

from __future__ import annotations

from ..cluster.check import ClusterCheck, Measurement
from ..model import PLACEMENTS, Cell, Device, Failure, ReportError, Row, Run
from .cluster_record import read_cluster_check
from .facts import TUNING_COLUMNS, check_rows, known_tuning, nccl_version, spread_of, transport_label
from .fields import Fields
from .record_extras import read_soak, read_tuned_size
from .settings import looks_secret

FORMAT = "busbar-record"
VERSION = 1
# In the order of TUNING_COLUMNS.
_TUNING_KEYS = (
    "implementation",
    "algorithm",
    "protocol",
    "kernel_variant",
    "sync",
    "channels",
    "warps",
    "net_chunk_bytes",
)


def read_record(document: Fields, measurements: list[Measurement]) -> Run | ClusterCheck:
    version = document.required("version", document.integer)
    if version != VERSION:
        raise ReportError(f"is a version {version} record, and this perf_report reads version {VERSION}")
    kind = document.required("kind", document.text)
    if kind == "benchmark":
        return _read_benchmark(document)
    if kind == "cluster_check":
        return read_cluster_check(document, _read_common(document), measurements)
    raise ReportError(f"kind should be benchmark or cluster_check, not {kind}")


def _read_common(document: Fields) -> Run:
    settings = document.text_map("settings")
    run = Run(
        backend=document.text("backend"),
        devices=[_read_device(device) for device in document.children("devices")],
        command=document.texts("command"),
        start_time=document.text("start_time"),
        end_time=document.text("end_time"),
        versions=document.text_map("versions"),
        settings={name: value for name, value in settings.items() if not looks_secret(name, value)},
        settings_complete=document.has("settings"),
        notes=document.texts("notes"),
    )
    for key in run.versions.keys() & {"nccl", "nccl_headers"}:
        run.versions[key] = nccl_version(run.versions[key])
    if "busbar" in run.versions:
        run.versions["tool"] = "busbar " + run.versions.pop("busbar")
    run.versions.update({key: value for key in ("image_digest", "launcher") if (value := document.text(key))})

    outcome = document.child("outcome")
    status = outcome.required("status", outcome.text)
    if status == "running":
        run.break_off("the run has not ended, or was killed")
    elif status != "pass" or outcome.integer("exit_code"):
        # Wrong data, the other cause of `fail`, has keys of its own.
        failure = Failure.MISSED_GATE if status == "fail" else Failure.ERROR
        run.fail(failure, outcome.text("message") or f"the outcome is {status}")
    return run


def _read_device(device: Fields) -> Device:
    return Device(
        host=device.text("host") or "",
        group=device.integer("group") or 0,
        pci=device.text("pci") or "",
        model=device.text("model") or "",
    )


def _read_benchmark(document: Fields) -> Run:
    run = _read_common(document)
    run.collective = document.text("collective")
    run.ranks = document.count("ranks")
    run.options = document.text_map("options")
    run.rows = [_read_row(row) for row in document.children("rows")]
    run.average_busbw = document.number("average_busbw")
    _read_transports(document.children("transports"), run)
    for wrong in document.children("wrong_data"):
        place = ", ".join(f"{key} {wrong.text(key)}" for key in ("host", "rank", "size", "index") if wrong.has(key))
        run.fail(Failure.WRONG_DATA, f"wrong data at {place}")
    for place in document.texts("wrong_products"):
        run.fail(Failure.WRONG_DATA, f"wrong data at {place}")
    run.tuned_sizes = [read_tuned_size(size) for size in document.child("tune").children("sizes")]
    run.soak = read_soak(document.child("soak")) if document.has("soak") else None
    if run.soak and run.soak.wrong:
        run.fail(Failure.WRONG_DATA, "wrong data during the soak")
    check_rows(run)
    return run


def _read_transports(transports: list[Fields], run: Run) -> None:
    descriptions = set()
    for transport in transports:
        name, has_gpudirect = transport.text("name"), transport.is_true("gpudirect")
        descriptions.add((name or "unknown") + (" with GPUDirect" if has_gpudirect else ""))
        if name:
            run.transports.add(transport_label(name, has_gpudirect))
    if descriptions:
        # Among the versions, so that a comparison lists a change.
        run.versions["transports"] = ", ".join(sorted(descriptions))


def _read_row(row: Fields) -> Row:
    size = row.required("size", row.count)
    cells = {placement: _read_cell(row.child(placement)) for placement in PLACEMENTS if row.has(placement)}
    if not cells:
        raise ReportError(f"the row of size {size} has neither out_of_place nor in_place")
    chosen = row.child("tuning")
    tuning = known_tuning({column: chosen.text(key) for column, key in zip(TUNING_COLUMNS, _TUNING_KEYS)})
    return Row(
        size, row.count("count"), row.text("type"), row.text("redop") or None, row.integer("root"), cells, tuning
    )


def _read_cell(cell: Fields) -> Cell:
    figures = (cell.number("time_us"), cell.number("algbw"), cell.number("busbw"))
    return Cell(*figures, wrong=cell.count("wrong"), iterations=spread_of(cell.numbers("iterations_us")))
