"""An awscc_ec2_launch_template, in the shape of the aws_launch_template that readers know."""

from typing import Any

from tfcost.plan.model import AttributePath, Resource, Unknown

AWSCC_TEMPLATE = "awscc_ec2_launch_template"
_DATA = "launch_template_data"


class AwsccTemplate(Resource):
    """A plan marks whatever awscc leaves out as unknown, so only the HCL tells what is set during apply."""

    __slots__ = ("_original", "is_guessed")

    def __init__(self, original: Resource, kind: str) -> None:
        super().__init__(original.address, kind, {}, module=original.module, key=original.key)
        self._original = original
        data = original.values.get(_DATA)
        # The plan's expression for the whole object says whether anything in it may wait for apply.
        origin = original.explain((_DATA,))
        may_wait = origin is not None and (origin.maybe_unset or bool(origin.sources))
        written = original.value_from_source((_DATA,)) if may_wait else None
        self.is_guessed = may_wait and not isinstance(written, dict)
        if isinstance(data, dict) or isinstance(written, dict):
            self.values = self._block(data if isinstance(data, dict) else {}, written)
        else:
            self.values = dict.fromkeys(("instance_type", "block_device_mappings"), Unknown(lost=True))

    def _block(self, planned: dict[str, Any], written: Any) -> dict[str, Any]:
        written = written if isinstance(written, dict) else {}
        known = {key: each for key, each in planned.items() if not self._original.may_be_left_out(each)}
        return {key: self._value(each, written.get(key)) for key, each in (written | known).items()}

    def _value(self, planned: Any, written: Any) -> Any:
        if isinstance(planned, dict):
            return [self._block(planned, written)]
        if not isinstance(planned, list):
            return planned
        twins = written if isinstance(written, list) and len(written) == len(planned) else planned
        pairs = zip(planned, twins, strict=True)
        return [self._block(each, twin) if isinstance(each, dict) else each for each, twin in pairs]

    def is_sensitive(self, path: AttributePath) -> bool:
        steps: list[str | int] = [_DATA]
        value = self._original.values.get(_DATA)
        for step in path:
            if isinstance(value, dict) and isinstance(step, str):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int) and step < len(value):
                value = value[step]
            else:
                continue  # the place in a list of one, which awscc has as an object
            steps.append(step)
        return self._original.is_sensitive(tuple(steps))

    def why_unknown(self, value: Any) -> str:
        return self._original.why_unknown(value)
