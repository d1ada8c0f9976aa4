"""Build exported C for a Cortex-M0, and run it in an emulator.

It needs arm-none-eabi-gcc on the path, and the package unicorn.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from leanfit.core.arrays import Ints

_FLAGS = ["-mcpu=cortex-m0", "-mthumb", "-Os", "-std=c99", "-ffreestanding", "-nostdlib"]
_FLASH, _RETURN, _STACK = 0x8000, 0x1000, 0x2000_1000


class Measured(NamedTuple):
    """The bytes of code and data, and each call's result and count of instructions."""

    flash: int
    results: Ints
    instructions: Ints


def measure(source: str, codes: Ints) -> Measured:
    """Link ``int32_t f(int32_t)`` with any library code that it needs, and call it at each code."""
    import unicorn
    from unicorn import arm_const as arm

    image, entry = _link(source)
    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    machine.mem_map(0, 2**22)
    machine.mem_map(_STACK - 0x1000, 0x1000)
    machine.mem_write(_FLASH, image)
    results, counts = [], []

    def count(*_: object) -> None:
        counts[-1] += 1

    machine.hook_add(unicorn.UC_HOOK_CODE, count)
    for code in codes.tolist():
        counts.append(0)
        machine.reg_write(arm.UC_ARM_REG_R0, code % 2**32)
        machine.reg_write(arm.UC_ARM_REG_SP, _STACK)
        machine.reg_write(arm.UC_ARM_REG_LR, _RETURN | 1)
        machine.emu_start(entry | 1, _RETURN)
        results.append(machine.reg_read(arm.UC_ARM_REG_R0))
    signed = np.array(results, np.uint32).view(np.int32).astype(np.int64)
    return Measured(len(image), signed, np.array(counts))


def _link(source: str) -> tuple[bytes, int]:
    """Return the image of the flash memory, and the address of f."""
    with tempfile.TemporaryDirectory() as folder:
        code, program, image = (Path(folder, name) for name in ("f.c", "f.elf", "f.bin"))
        code.write_text(source, encoding="utf-8")
        linking = [f"-Wl,-e,f,--gc-sections,-Ttext={_FLASH:#x}", "-lgcc"]
        subprocess.run(["arm-none-eabi-gcc", *_FLAGS, code, *linking, "-o", program], check=True)
        subprocess.run(["arm-none-eabi-objcopy", "-O", "binary", program, image], check=True)
        return image.read_bytes(), int.from_bytes(program.read_bytes()[24:28], "little")
