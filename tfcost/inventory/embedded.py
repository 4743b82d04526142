"""Documents inside an attribute (YAML text, or a free-form object), read as blocks are."""

from typing import Any

from tfcost.base.errors import TfcostError
from tfcost.config.yaml_text import parse_yaml_stream
from tfcost.inventory.attributes import Block
from tfcost.inventory.reader import ReaderContext
from tfcost.plan.model import AttributePath, Resource

MAX_YAML_CHARACTERS = 1_000_000


class _Embedded(Resource):
    """A document in a resource's text. A key that isn't in it is unset."""

    __slots__ = ("_attribute", "_owner")

    def __init__(self, owner: Resource, attribute: str, values: dict[str, Any]) -> None:
        super().__init__(owner.address, owner.type, values, module=owner.module, key=owner.key)
        self._owner, self._attribute = owner, attribute

    def is_sensitive(self, path: AttributePath) -> bool:
        texts = self._owner.values.get(self._attribute)
        places = range(len(texts) if isinstance(texts, list) else 1)
        return any(self._owner.is_sensitive((self._attribute, n)) for n in places)


def embedded(reading: ReaderContext, attribute: str, values: dict[str, Any]) -> Block:
    return reading.open(_Embedded(reading.resource, attribute, values))


def parse_documents(reading: ReaderContext, attribute: str, text: str) -> list[Any]:
    """Every YAML document in `text`. A fault is never quoted, as the text may hold secrets."""
    if len(text) > MAX_YAML_CHARACTERS:
        raise reading.root.fault(attribute, "is too long to read", fillable=False)
    try:
        return [document.data for document in parse_yaml_stream(text, attribute)]
    except TfcostError:
        raise reading.root.fault(attribute, "is not valid YAML", fillable=False) from None
