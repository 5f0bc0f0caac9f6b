"""Keeps the libraries under kgcap from reporting to their makers, or fetching what nobody asked for."""

import os
import sys

SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",  # onnxruntime's uploader and its device id
    "HF_HUB_DISABLE_TELEMETRY": "1",  # the hub client's reports, and its look-up of coding agents
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",  # reports on each transfer
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # transformers would ask the hub to convert a model
    "USE_HUB_KERNELS": "NO",  # transformers would download compiled code
}


def turn_off() -> None:
    """For this process and those that it starts. A variable that the user has set stays as it is."""
    ours = {name: value for name, value in SWITCHES.items() if not os.environ.get(name)}
    os.environ.update(ours)
    # These two read their variable as they load, which a user's program may have made them do already.
    if "HF_HUB_DISABLE_TELEMETRY" in ours and (constants := sys.modules.get("huggingface_hub.constants")):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True
    if "ORT_DISABLE_TELEMETRY" in ours and (runtime := sys.modules.get("onnxruntime")):
        runtime.disable_telemetry_events()
