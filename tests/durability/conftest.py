import pytest

from tests.durability.machine import Machine


@pytest.fixture
async def new_machine(sandbox):
    machines = []

    async def new_machine(**options):
        machines.append(await Machine.boot(sandbox, **options))
        return machines[-1]

    yield new_machine
    for machine in machines:
        await machine.cut_power()
