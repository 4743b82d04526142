"""What SageMaker's jobs, endpoints and clusters share: `ml.` instances with storage of their own."""

from decimal import Decimal

from tfcost.clouds.aws.readers.instance_settings import read_type
from tfcost.clouds.aws.readers.volumes import Charges
from tfcost.inventory.attributes import Block
from tfcost.inventory.model import Charge
from tfcost.inventory.pools import Machine
from tfcost.inventory.reader import ReaderContext

_BORROWED = "EBS gp2's rate, as the catalog has none for SageMaker storage"


def ml_storage(size_gib: Decimal | None) -> Charges:
    return (Charge("ML storage", "other", "ebs", "gp2_storage", size_gib, _BORROWED),) if size_gib else ()


def ml_machine(reading: ReaderContext, block: Block, storage: Charges = ()) -> Machine:
    instance_type, no_type = read_type(reading, block)
    return Machine(instance_type, no_type, root=storage)


def read_storage(reading: ReaderContext, block: Block, key: str = "volume_size_in_gb") -> Charges:
    with reading.costs:
        return ml_storage(block.number(key, lenient=True))
    return ()
