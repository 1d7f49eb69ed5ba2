import runpy
import subprocess
import sys
from pathlib import Path

import pytest

RUN = Path(__file__).parents[1] / "packaging/run.py"


def test_the_first_step_needs_nothing_but_python():
    code = (
        "import contextlib, runpy, shutil, sys\n"
        "shutil.which = lambda name: None\n"
        "with contextlib.suppress(SystemExit): runpy.run_path(sys.argv[1])['install_system_libraries']()"
    )
    assert subprocess.run([sys.executable, "-I", "-S", "-c", code, RUN]).returncode == 0


def test_a_half_made_environment_is_not_used(tmp_path):
    is_usable = runpy.run_path(str(RUN))["is_usable"]
    assert not is_usable(tmp_path)
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", tmp_path])
    assert not is_usable(tmp_path)
    assert is_usable(Path(sys.prefix))


@pytest.mark.parametrize(("capability", "build"), [(6.1, "cu126"), (8.9, "cu126"), (12.0, "cu130")])
def test_the_owner_of_an_nvidia_card_is_told_the_line_for_it_until_it_has_been_run(tmp_path, capability, build):
    cuda_advice = runpy.run_path(str(RUN))["cuda_advice"]
    environment = tmp_path / ".venv"
    line = cuda_advice(environment, capability).splitlines()[-1].strip()
    assert line.startswith(r".venv\Scripts\python -m pip install torch==")
    assert line.endswith(f"+{build} --index-url https://download.pytorch.org/whl/{build}")
    assert not cuda_advice(environment, 0)
    (environment / f"Lib/site-packages/torch-2.14.1+{build}.dist-info").mkdir(parents=True)
    assert not cuda_advice(environment, capability)
