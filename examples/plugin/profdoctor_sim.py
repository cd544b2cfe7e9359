"""A backend and a check for a simulated device, which is there when SIM_HOME is set."""

from pathlib import Path

from profdoctor.extend import Backend, Finding, Inventory, Machine, Snapshot, check, error, unset


def take_stock(machine: Machine) -> Inventory:
    if "SIM_HOME" not in machine.environment:
        return Inventory()
    return Inventory(built=True, hardware=["Simulator"])


SIM = Backend(
    name="sim",
    device="sim",
    activity="CPU",
    inventory=take_stock,
    variables=["SIM_*"],
    probe=Path(__file__).with_name("profdoctor_sim_probe.py"),
    is_kernel=lambda event: event.name.startswith("sim::"),
)


@check("sim.tracing-off")
def tracing_off(seen: Snapshot) -> Finding | None:
    """SIM_QUIET switches the simulator's tracing off.

    Kernels still run, and the trace shows none of them.
    """
    if "SIM_QUIET" not in seen.environment or not seen.failure("sim"):
        return None
    return error([f"SIM_QUIET={seen.environment['SIM_QUIET']}"], [unset("SIM_QUIET")])
