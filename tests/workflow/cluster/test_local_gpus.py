import os
import subprocess
import sys
from contextlib import ExitStack

JOB = """from kgcap.workflow.cluster.local_gpus import take_gpu
import os
take_gpu()
print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True)
input()
"""


def test_jobs_take_the_gpus_in_turn_and_a_killed_one_frees_its_own(tmp_path):
    with ExitStack() as stack:

        def start():
            variables = os.environ | {"CUDA_VISIBLE_DEVICES": "4,7"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            job = subprocess.Popen([sys.executable, "-c", JOB], cwd=tmp_path, env=variables, **pipes)
            stack.enter_context(job)
            stack.callback(job.kill)
            return job, job.stdout.readline().strip()

        jobs, gpus = zip(*(start() for _ in range(3)), strict=True)
        assert gpus == ("4", "7", "4")
        jobs[1].kill()
        jobs[1].wait()
        assert start()[1] == "7"
