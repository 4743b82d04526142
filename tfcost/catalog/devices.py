"""Accelerators: their peak speed, memory and bandwidth."""

import re
from functools import cache, lru_cache

import msgspec
from msgspec import Struct

from tfcost.base import bundled
from tfcost.base.errors import TfcostError, did_you_mean


class Device(Struct, frozen=True, kw_only=True):
    name: str
    peak_16bit_tflops: float
    peak_fp8_tflops: float | None = None
    memory_gib: float
    bandwidth_gb_s: float
    tdp_w: float | None = None
    bf16: bool = True
    fast_link: bool = True  # the devices of a node have a link of their own, and don't share PCIe
    cuda: bool = True
    aliases: tuple[str, ...] = ()
    source: str = ""
    note: str = ""

    @property
    def flash_attention(self) -> bool:
        """It arrived with the same generation of cards as bf16."""
        return self.bf16


class _DeviceFile(Struct):
    devices: list[Device]


@cache
def _devices() -> list[Device]:
    return msgspec.json.decode((bundled.CATALOG / "devices.json").read_bytes(), type=_DeviceFile).devices


@cache
def _by_spelling() -> dict[str, Device]:
    return {_spelling(name): device for device in _devices() for name in (device.name, *device.aliases)}


def _spelling(name: str) -> str:
    """What is left of a name without its maker, socket and punctuation: NVIDIA A100-SXM4-80GB is a10080."""
    bare = re.sub(
        r"nvidia|tesla|aws|sxm\d?(?!\d)|hbm\de?|(?<=\d) ?g(?:i?b)?\b(?<!t4g)(?<!a10g)", "", name.lower()
    )
    return re.sub(r"[^a-z0-9]", "", bare)


def device_names() -> list[str]:
    return [device.name for device in _devices()]


@lru_cache(maxsize=256)
def find_device(name: str) -> Device | None:
    if exact := next((each for each in _devices() if each.name == name), None):
        return exact
    known, spelling = _by_spelling(), _spelling(name[:100])
    with_own_memory = (d for d in _devices() if spelling == f"{_spelling(d.name)}{d.memory_gib:.0f}")
    return known.get(spelling) or next(with_own_memory, None)


def require_device(name: str, place: str) -> Device:
    if device := find_device(name):
        return device
    raise TfcostError(
        f"tfcost has no speed or memory figures for the GPU '{name[:80]}'",
        fix=f"{did_you_mean(name, device_names())} The known ones are {', '.join(device_names())}.".lstrip(),
        place=place,
    )
