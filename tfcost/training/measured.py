"""Which job a given throughput belongs to: the one that `measured_on` names, or the one on the base."""

from collections.abc import Mapping

from msgspec.structs import replace

from tfcost.base.errors import TfcostError
from tfcost.catalog.models import ModelShape, shape_from_params
from tfcost.config.work import JobKeys
from tfcost.config.workloads import FIGURE_KEYS, Workload
from tfcost.training.allocation import PoolSet
from tfcost.training.history import as_on_base
from tfcost.training.speed import JobSpec, Speed, speed_of

Models = Mapping[str, ModelShape]
_SAME_SIZE = 0.01  # `params: 8B` is Llama-3.1-8B, and a new release of a model is the same job


def shape_of(named: JobKeys, models: Models) -> ModelShape | None:
    """`params` wins over `model`, which is then only a label. So is a name that `models` lacks."""
    if not named.params:
        return models.get(named.model) if named.model else None
    shape = shape_from_params(named.params, named.active_params, named.layers, named.hidden)
    return replace(shape, name=named.model) if named.model else shape


def taken_on(workload: Workload, own: JobSpec, models: Models) -> JobSpec:
    """`own`, but for what `measured_on` says. What only one of the two states is taken to be the same."""
    said = workload.measured_on
    if said is None:
        return own
    shape = own.shape
    if shape and (said.params or said.model not in (None, shape.name, workload.model)):
        other = shape_of(said, models)
        shape = shape if other and same_size(other, shape) else other
    seq_len = int(said.seq_len) if said.seq_len and workload.seq_len not in (None, said.seq_len) else None
    setup = {key: value for key, value in own.setup if getattr(said, key) is None} | workload.setup_unlike(
        said
    )
    if setup.get("precision") == "fp32":  # the estimator lacks it, and any other is quicker
        del setup["precision"]
    return replace(own, shape=shape, method=said.method or own.method, seq_len=seq_len).with_setup(setup)


def same_size(one: ModelShape, other: ModelShape) -> bool:
    sizes = ((one.params, other.params), (one.active_params, other.active_params))
    return all(abs(a - b) <= b * _SAME_SIZE for a, b in sizes)


def speed_as_written(
    workload: Workload, subject: JobSpec, own: JobSpec, models: Models, place: str
) -> Speed | None:
    """`own` is the job that the figure is about, where `measured_on` doesn't say."""
    speed = speed_of(workload, subject, taken_on(workload, own, models), place)
    said = workload.measured_on
    is_other = said and (said.model or said.params) and workload.model not in (None, said.model)
    if speed and is_other and subject.shape is None:
        doubt = (
            "its throughput was taken on another model, and can't be scaled to one of unknown size. Give "
            "`params`, or a new throughput."
        )
        return replace(speed, doubt=doubt)
    return speed


def held_to_base(
    speed: Speed,
    workload: Workload,
    base: Workload,
    home: PoolSet | None,
    subject: JobSpec,
    own: JobSpec,
    models: Models,
) -> Speed:
    """A figure that the base gave still describes the base's job, whatever the change says of it.

    The slower reading counts, since the change's own is the one that holds once it is merged. A measurement
    that the change leaves untouched has only the base's reading.
    """
    if not (speed.given and any(speed.given.typed in key.by_gpu.values() for key in base.figures)):
        return speed
    then = as_on_base(workload, base, home.device if home else None)
    gpus = min(int(base.gpus or home.usual_gpus), home.most_gpus) if home else int(base.gpus or own.gpus)
    try:
        earlier = speed_as_written(then, subject, replace(own, gpus=gpus), models, "")
    except TfcostError:  # the estimator doesn't know the old GPU, or the base's own config is at fault
        earlier = None
    if earlier is None:
        doubt = (
            "its throughput was given for the job before this change, and can't be scaled. Give a new one."
        )
        return replace(speed, doubt=doubt)
    untouched = all(getattr(workload, key) == getattr(base, key) for key in _MEASUREMENT_KEYS)
    is_measurement = untouched and earlier.given and earlier.given.basis == "measured"
    if not (is_measurement or earlier.doubt or earlier.figure.value < speed.figure.value):
        return speed
    return replace(earlier, outlived=then.measured_on if earlier.figure != speed.figure else None)


_MEASUREMENT_KEYS = (*FIGURE_KEYS, "measured_gpus", "measured_on")
